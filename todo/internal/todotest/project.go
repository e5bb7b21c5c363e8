// Package todotest gives the tests of todo's packages a real project, with a journal of its changes.
package todotest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/snapshot"
)

// Main runs a package's tests with none of the user's git settings.
func Main(m *testing.M) {
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.com"} {
		_ = os.Setenv(name, value) // the names are sound
	}
	os.Exit(m.Run())
}

// Project is a folder that goes when the test ends.
type Project struct {
	T           testing.TB
	Root, State string
	Journal     *snapshot.Journal
}

// New makes a project by running a shell script in an empty folder.
func New(t testing.TB, script string) *Project {
	t.Helper()
	base := Must(filepath.EvalSymlinks(t.TempDir()))
	p := &Project{T: t, Root: base + "/project", State: base + "/state"}
	Check(os.Mkdir(p.Root, 0o755))
	p.Sh(script)
	p.Journal = snapshot.Open(p.State, p.Root, "one")
	t.Cleanup(p.Journal.Close)
	return p
}

// Sh runs a script as the user would, with no record of it, and returns what it prints.
func (p *Project) Sh(script string) string {
	p.T.Helper()
	cmd := exec.Command("sh", "-ec", script)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = p.Root, &stderr
	out, err := cmd.Output()
	if err != nil {
		p.T.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return string(out)
}

// Want fails the test unless a script prints what is wanted.
func (p *Project) Want(script, want string) {
	p.T.Helper()
	if got := p.Sh(script); got != want {
		p.T.Errorf("%s printed %q, want %q", script, got, want)
	}
}

// Record runs a script as the model would.
func (p *Project) Record(script string) snapshot.Entry {
	p.T.Helper()
	return Must(p.Journal.Record(context.Background(), snapshot.Call{Anywhere: true}, func() { p.Sh(script) }))
}

// Change is Record, and returns what the script changed.
func (p *Project) Change(script string) []snapshot.Change {
	p.T.Helper()
	if entry := p.Record(script); entry.Index >= 0 {
		return Must(p.Journal.Changes([]int{entry.Index}))
	}
	return nil
}

// Tree returns the project as it is now.
func (p *Project) Tree() snapshot.Tree { return Must(p.Journal.Snapshot(context.Background())) }

// Check panics at an error, which no test expects.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Must is Check for a function that also returns a value.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Equal fails the test unless the two are deeply equal.
func Equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// Holds fails the test unless text has each of the parts.
func Holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
