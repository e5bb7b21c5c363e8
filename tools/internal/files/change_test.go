package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestASaveWhileTheCopyIsWrittenIsNotOverwritten(t *testing.T) {
	for _, name := range []string{"existing", "new"} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			tooltest.Put(t, filepath.Join(folder, "existing"), "old")
			change, err := BeginChange(filepath.Join(folder, name), Said{})
			if err != nil {
				t.Fatal(err)
			}
			change.After = []byte("the model's")
			tooltest.Put(t, change.Path, "the user's")
			if err := change.replace(nil); err == nil || !strings.Contains(err.Error(), "changed just now") {
				t.Errorf("got %v", err)
			}
			if saved, err := os.ReadFile(change.Path); string(saved) != "the user's" {
				t.Errorf("the file holds %q, %v", saved, err)
			}
		})
	}
}
