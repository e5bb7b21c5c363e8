package program

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestOnlyWhatCommandsCannotReplaceIsStarted(t *testing.T) {
	base := tooltest.Tree(t, nil)
	tooltest.Sh(t, base, `mkdir -p project/bin temp linked
		for f in project/bin/sh project/bin/mine temp/sh temp/server; do echo 'exit 1' > $f; chmod +x $f; done
		ln -s ../project/bin/mine linked/alias; ln -s /bin/sh project/bin/hop; ln -s ../project/bin/hop linked/hop`)
	AddProject(base + "/project")
	system := os.Getenv("PATH")
	t.Setenv("PATH", base+"/project/bin::bin:"+base+"/linked:"+base+"/temp:"+system)

	tooltest.Must(t, Command(t.Context(), "sh", "-c", "exit 0").Run())
	for _, name := range []string{"mine", "alias", "hop", base + "/project/bin/sh"} {
		if err := Command(t.Context(), name).Run(); err == nil || !strings.Contains(err.Error(), "is in the project") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	server, err := Find("server")
	tooltest.Must(t, err)
	tooltest.Equal(t, slices.Contains(Fallbacks(), server), true)
	_, err = Find("no-such-program")
	tooltest.Equal(t, errors.Is(err, exec.ErrNotFound), true)
	tooltest.Equal(t, strings.Contains(Path(), base+"/project") || strings.HasPrefix(Path(), base), false)
}
