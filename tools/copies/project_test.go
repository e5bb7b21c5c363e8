package copies_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/copies"
	"github.com/cairn/cairn/tools/snapshot"
)

const (
	commitAll = "git add -A; git -c gc.auto=0 -c user.name=x -c user.email=x@example.invalid commit -qm x"
	// large makes the working folder too large to be copied.
	large = "touch $(seq 510)"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type project struct {
	tools.Trials
	t       testing.TB
	root    string
	journal *snapshot.Journal
}

func newProject(t testing.TB, setup string) *project {
	base := must(filepath.EvalSymlinks(t.TempDir()))
	p := &project{t: t, root: base + "/top/project"}
	must(0, os.MkdirAll(p.root, 0o755))
	p.user(setup)
	p.journal = snapshot.Open(base+"/state", p.root, "one")
	p.Trials = tools.Trials{Copies: copies.New(p.journal, base+"/state, and: copies"), Config: tools.Config{Root: p.root}}
	t.Cleanup(func() { p.Copies.Close(); p.journal.Close() })
	return p
}

func inPlace(t testing.TB, setup string) *project {
	p := newProject(t, setup)
	if err := p.Copies.CheckInPlace(); err != nil {
		t.Skip(err)
	}
	return p
}

func elsewhere(t testing.TB, setup string) *project {
	p := newProject(t, setup)
	p.Copies.ForbidNamespaces()
	return p
}

// bothWays runs a test with copies at the project's path, and without.
func bothWays(t *testing.T, setup string, test func(*testing.T, *project)) {
	t.Run("in place", func(t *testing.T) { test(t, inPlace(t, setup)) })
	t.Run("elsewhere", func(t *testing.T) { test(t, elsewhere(t, setup)) })
}

func (p *project) user(script string) string {
	p.t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = p.root
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) now() snapshot.Tree { return must(p.journal.Snapshot(context.Background())) }

// pass runs a script in a copy of tree, where it must succeed.
func (p *project) pass(tree snapshot.Tree, script string) tools.Trial {
	p.t.Helper()
	trial, err := p.Try(context.Background(), "set -e; "+script, tree)
	if err != nil || !trial.Passed {
		p.t.Fatalf("%s: %v: %s", script, err, trial.Output)
	}
	return trial
}

func (p *project) inCopy(script string) string {
	p.t.Helper()
	return p.pass(p.now(), script).Output
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}
