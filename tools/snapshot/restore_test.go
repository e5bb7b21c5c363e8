package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheUsersWorkIsAConflictAndForceCanBeUndone(t *testing.T) {
	for name, c := range map[string]struct{ setup, cairn, user, more, conflicts, after string }{
		"changed since":         {"echo 0 > a", "echo 1 > a", "echo mine > a", "", "[a]", "[a]"},
		"changed between":       {"echo 0 > a", "echo 1 > a", "echo mine >> a", "echo 2 >> a", "[a]", "[a]"},
		"made again":            {"echo 0 > a", "rm a", "echo mine > a", "", "[a]", "[a]"},
		"folder in the way":     {"echo 0 > a", "rm a; mkdir a", "echo mine > a/u", "", "[a/u]", "[a]"},
		"file in the way":       {"mkdir d; echo 0 > d/a", "rm d/a", "rmdir d; echo mine > d", "", "[d]", "[d d/a]"},
		"parent became a link":  {"mkdir d ../out; echo 0 > d/a", "echo 1 > d/a", "mv d/a ../out; rmdir d; ln -s ../out d", "", "[d d/a]", "[d d/a]"},
		"added to a new folder": {"", "mkdir -p d/e; touch d/e/a", "touch d/u", "", "[]", "[d d/u]"},
		"undone by hand":        {"echo 0 > a", "echo 1 > a", "echo 0 > a", "", "[]", "[a]"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.setup)
			p.command(c.cairn)
			p.user(c.user + "; mkdir -p ../out")
			p.command(c.more)
			mine, outside, position := contents(p.root), contents(p.root+"/../out"), p.Len()
			preview := must(p.Preview(0))
			equal(t, preview.Conflicts, c.conflicts)
			if len(preview.Conflicts) > 0 {
				if _, err := p.restore(0, false); !errors.Is(err, ErrConflict) || p.Len() != position {
					t.Fatalf("got %v", err)
				}
			}
			p.want(mine)
			equal(t, must(p.restore(0, true)), preview)
			p.wantPaths(strings.Fields(strings.Trim(c.after, "[]"))...)
			equal(t, contents(p.root+"/../out"), outside)
			must(p.restore(position, false))
			p.want(mine)
		})
	}
}

func TestWhatForceOverwroteIsNoConflictAgain(t *testing.T) {
	p := newProject(t, "")
	p.edit("a", "1")
	p.edit("a", "2")
	p.user("echo mine > a")
	must(p.restore(1, true))
	must(p.restore(0, false))
	p.wantPaths()
}

func TestEditsAnywhereComeBack(t *testing.T) {
	p := newProject(t, `echo '*.env' > .gitignore; echo 0 | tee a.env real ../outside > one; chmod 640 real
		ln -s real link; ln -s made dangling; ln one two; ln -s project ../alias`)
	p.Journal = Open(p.state, p.root+"/../alias", "one")
	before := contents(p.root)
	for _, path := range []string{"a.env", "dangling", "one", "x/y/z", "../outside"} {
		p.edit(path, "new")
	}
	equal(t, p.edit("../alias/link", "new\n").Paths, []string{"real"})
	must(p.restore(0, false))
	p.want(before)
	equal(t, string(must(os.ReadFile(p.root+"/../outside"))), "0\n")
}

func TestAHardLinkMadeByACommandIsNotWrittenThrough(t *testing.T) {
	p := newProject(t, "echo a > a; echo b > b; mkdir d; echo c > d/c")
	before := contents(p.root)
	p.command("ln -f a b; rm d/c; chmod 500 d")
	must(p.restore(0, false))
	p.want(before)
}

func TestAMissingCopyChangesNothing(t *testing.T) {
	p := newProject(t, "echo a > a; echo b > b")
	p.command("echo x | tee a > b")
	check(os.Remove(p.store.path(objectID("blob", []byte("b\n")))))
	before := contents(p.root)
	if _, err := p.restore(0, true); err == nil {
		t.Error("no error")
	}
	p.want(before)
}

// mutate makes a random change under root, on so few names that they collide. One that the system refuses is none.
func mutate(t *rapid.T, root string, names ...string) {
	draw := func() string {
		return filepath.Join(append([]string{root}, rapid.SliceOfN(rapid.SampledFrom(names), 1, 3).Draw(t, "path")...)...)
	}
	path := draw()
	switch rapid.SampledFrom([]string{"write", "write", "mkdir", "delete", "rename", "chmod", "symlink"}).Draw(t, "action") {
	case "write":
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, []byte(rapid.SampledFrom([]string{"", "1\n", "2\r\n", "\x00\xff"}).Draw(t, "content")), 0o644)
	case "mkdir":
		_ = os.MkdirAll(path, 0o750)
	case "delete":
		_ = os.RemoveAll(path)
	case "rename":
		_ = os.Rename(path, draw())
	case "chmod":
		_ = os.Chmod(path, rapid.SampledFrom([]os.FileMode{0o700, 0o755, 0o770}).Draw(t, "mode"))
	case "symlink":
		_ = os.Symlink(rapid.SampledFrom(names).Draw(t, "target"), path)
	}
}

func TestRewindGivesThatTreePlusTheUsersFiles(t *testing.T) {
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p := openProject(t, must(os.MkdirTemp(base, "")))
		for range 4 {
			mutate(t, p.root, "a", "b")
		}
		var trees []map[string]string
		var positions []int
		for range rapid.IntRange(1, 5).Draw(t, "steps") {
			trees, positions = append(trees, contents(p.root)), append(positions, p.Len())
			switch rapid.SampledFrom([]string{"command", "command", "edit", "user", "rewind", "restart"}).Draw(t, "step") {
			case "command":
				must(p.Record(context.Background(), Call{Anywhere: true}, func() { mutate(t, p.root, "a", "b"); mutate(t, p.root, "a", "b") }))
			case "edit":
				if path := p.root + rapid.SampledFrom([]string{"/a", "/a/b", "/b/a/a"}).Draw(t, "path"); !loops(path) {
					must(p.Record(context.Background(), Call{Paths: []string{path}}, func() {
						_, _ = os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("edit"), 0o600)
					}))
				}
			case "user":
				mutate(t, p.root, "u", "v")
			case "rewind":
				must(p.restore(rapid.SampledFrom(positions).Draw(t, "to"), false))
			case "restart":
				p.restart()
			}
		}
		last, end, step := contents(p.root), p.Len(), rapid.IntRange(0, len(trees)-1).Draw(t, "to")
		want, users := trees[step], maps.Clone(last)
		maps.DeleteFunc(want, func(path, _ string) bool { return path[0] >= 'u' })
		maps.DeleteFunc(users, func(path, _ string) bool { return path[0] < 'u' })
		maps.Copy(want, users)
		must(p.restore(positions[step], false))
		p.want(want)
		must(p.restore(end, false))
		p.want(last)
	})
}

func loops(path string) bool {
	_, err := resolve(path)
	return err != nil
}

func TestARewindAmongTheUsersChangesLosesNothing(t *testing.T) {
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p := openProject(t, must(os.MkdirTemp(base, "")))
		for range rapid.IntRange(1, 4).Draw(t, "steps") {
			mutate(t, p.root, "a", "b")
			must(p.Record(context.Background(), Call{Anywhere: true}, func() { mutate(t, p.root, "a", "b"); mutate(t, p.root, "a", "b") }))
			mutate(t, p.root, "a", "b")
		}
		mine := filepath.Join(p.root, filepath.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 1, 3).Draw(t, "mine")...))
		_ = os.WriteFile(mine, []byte("precious"), 0o600)
		last, end, position := contents(p.root), p.Len(), rapid.IntRange(0, p.Len()).Draw(t, "to")
		if _, err := p.restore(position, false); errors.Is(err, ErrConflict) {
			p.want(last)
			must(p.restore(position, true))
		} else if has := func(tree map[string]string) bool { return strings.Contains(fmt.Sprint(tree), "precious") }; err != nil || has(last) != has(contents(p.root)) {
			t.Fatalf("%v: %q became %q", err, last, contents(p.root))
		}
		must(p.restore(end, false))
		p.want(last)
	})
}
