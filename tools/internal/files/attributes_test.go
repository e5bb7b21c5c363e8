package files

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestAChangeKeepsExtendedAttributes(t *testing.T) {
	path := tooltest.Tree(t, map[string]string{"f": "old"}) + "/f"
	if err := unix.Setxattr(path, "user.colour", []byte("grey"), 0); err != nil {
		t.Skip("the temp folder has no extended attributes:", err)
	}
	c, err := BeginChange(path, Said{})
	tooltest.Must(t, err)
	tooltest.Must(t, c.Set("new"))
	tooltest.Must(t, c.Apply())
	kept := make([]byte, len("grey"))
	_, err = unix.Getxattr(path, "user.colour", kept)
	tooltest.Must(t, err)
	tooltest.Equal(t, tooltest.Get(path)+" "+string(kept), "new grey")
}
