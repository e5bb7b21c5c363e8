package files

import (
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestWindowsPathsAreFoundWhereWSLMountsThem(t *testing.T) {
	drive := t.TempDir()
	mounts := `D:\134 ` + drive + " 9p rw,aname=drvfs 0 0\n"
	for written, want := range map[string]string{
		`d:\代码\a.py`: drive + "/代码/a.py", `D:/a`: drive + "/a", `\\?\D:\a`: drive + "/a", `\\wsl$\ubuntu\home\a`: "/home/a",
		"/home/a": "/home/a", "a:b": "a:b", `Q:\a`: "", `\\wsl$\Debian\a`: "", `\\server\share\a`: "",
	} {
		got, err := fromWindows(written, "Ubuntu", mounts)
		tooltest.Equal(t, got, want)
		tooltest.Equal(t, err != nil, want == "")
	}
}
