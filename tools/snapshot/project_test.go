package snapshot

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Property tests repeat themselves unless -rapid.seed says otherwise.
var _ = flag.Set("rapid.seed", "1")

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// project is a folder, its state folder, and one conversation's journal.
type project struct {
	*Journal
	t           rapid.TB
	root, state string
}

func newProject(t testing.TB, setup string) *project {
	p := openProject(t, t.TempDir())
	t.Cleanup(func() { p.Close() })
	p.user(setup)
	return p
}

func openProject(t rapid.TB, base string) *project {
	p := &project{t: t, root: filepath.Join(base, "project"), state: filepath.Join(base, "state")}
	check(os.MkdirAll(p.root, 0o755))
	p.Journal = Open(p.state, p.root, "one")
	return p
}

// restart stands for a new process.
func (p *project) restart() {
	p.Close()
	p.Journal = Open(p.state, p.root, p.conversation)
}

func (p *project) user(script string) {
	p.t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = p.root
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v: %s", script, err, out)
	}
}

func (p *project) command(script string) Entry {
	return must(p.Record(context.Background(), Call{Anywhere: true}, func() { p.user(script) }))
}

func (p *project) edit(path, content string) Entry {
	path = name(path).under(p.root)
	return must(p.Record(context.Background(), Call{Paths: []string{path}}, func() {
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, []byte(content), 0o644))
	}))
}

// contents describes everything under root, read without the package's help.
func contents(root string) map[string]string {
	all := map[string]string{}
	check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		info := must(entry.Info())
		text := info.Mode().String()
		if info.Mode().IsRegular() && info.Size() < 1<<20 {
			text += " " + string(must(os.ReadFile(path)))
		} else if info.Mode()&fs.ModeSymlink != 0 {
			text = "-> " + must(os.Readlink(path))
		}
		all[must(filepath.Rel(root, path))] = text
		return nil
	}))
	return all
}

func (p *project) want(want map[string]string) {
	p.t.Helper()
	if got := contents(p.root); !maps.Equal(got, want) {
		p.t.Fatalf("got  %q\nwant %q", got, want)
	}
}

func (p *project) wantPaths(want ...string) {
	p.t.Helper()
	equal(p.t, slices.Sorted(maps.Keys(contents(p.root))), want)
}

func equal(t rapid.TB, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func (p *project) restore(position int, force bool) (Plan, error) {
	return p.Restore(context.Background(), position, RestoreOptions{Force: force})
}

func (p *project) diff(indexes []int) (string, []File, error) {
	changes, err := p.Changes(indexes)
	if err != nil {
		return "", nil, err
	}
	return p.Files().Show(changes)
}
