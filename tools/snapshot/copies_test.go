package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const commitAll = "git add -A; git -c gc.auto=0 -c user.name=x -c user.email=x@example.invalid commit -qm x"

func (p *project) lender() *Copies { return p.Copies(filepath.Join(p.state, "copies")) }

func (p *project) now() Tree { return must(p.Snapshot(context.Background())) }

// inCopy runs a script in a copy, and returns what it printed.
func (p *project) inCopy(c *Copy, script string) string {
	p.t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = c.Root, append(os.Environ(), c.Env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestACopyIsUsedAgainWhateverWasDoneInIt(t *testing.T) {
	p := newProject(t, "mkdir -p a/b empty; echo 1 > a/b/文件; echo 2 > run; chmod +x run; ln -s run link; echo '*.local' > .gitignore; echo 3 > x.local")
	copies := p.lender()
	defer copies.Close()
	first := must(copies.Take(t.Context(), p.now()))
	equal(t, contents(first.Root), contents(p.root))
	p.inCopy(first, "rm -r a link; echo x > a; mkdir -p link/deep; chmod -R a-w link; echo 9 > run; echo 9 > x.local; touch y.local; rmdir empty")
	first.Release()
	p.user("echo 4 > a/new")
	second := must(copies.Take(t.Context(), p.now()))
	equal(t, second.Root, first.Root)
	equal(t, contents(second.Root), contents(p.root))
}

func TestALinkInACopyLeadsIntoTheCopyOnlyIfTheOriginalLeadsIntoTheProject(t *testing.T) {
	p := newProject(t, `echo out > ../outside; echo in > f; ln -s ../outside up; ln -s "$(pwd -P)/f" absolute`)
	copies := p.lender()
	defer copies.Close()
	equal(t, p.inCopy(must(copies.Take(t.Context(), p.now())), "echo changed > absolute; cat up f"), "out\nchanged")
	equal(t, string(must(os.ReadFile(p.root+"/f"))), "in\n")
}

func TestLargeDependenciesAreLinkedAndWorkspacePackagesAreTheCopys(t *testing.T) {
	p := newProject(t, `mkdir -p node_modules/dep node_modules/@my packages/ui target .venv/lib/python3.12/site-packages src
		printf 'target/\n' > .gitignore; (cd node_modules/dep; touch $(seq 600)); (cd target; touch $(seq 600))
		ln -s ../../packages/ui node_modules/@my/ui; echo old > packages/ui/index.js; touch src/m.py
		echo "$(pwd -P)/src" > .venv/lib/python3.12/site-packages/editable.pth`)
	copies := p.lender()
	defer copies.Close()
	c := must(copies.Take(t.Context(), p.now()))
	equal(t, p.inCopy(c, "test -e node_modules/dep/600; test ! -e target; echo new > packages/ui/index.js; cat node_modules/@my/ui/index.js; echo $PYTHONPATH"),
		"new\n"+c.Root+"/src")
}

func TestGitInACopyLeavesTheUsersAlone(t *testing.T) {
	for name, setup := range map[string]string{
		"repository":   "git init -q; echo 1 > f;" + commitAll,
		"subfolder":    "echo 1 > f; cd ..; echo state > .gitignore; git init -q;" + commitAll,
		"working tree": "mkdir ../main; cd ../main; git init -q; echo 1 > f;" + commitAll + "; git worktree add -q ../project",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, setup)
			const state = "(git status --porcelain -b; git for-each-ref; git stash list; git worktree list) > "
			p.user("echo 2 > f; git -c user.name=x -c user.email=x@example.invalid stash -q; echo 3 > f; git add f; echo 4 > f;" + state + p.state + ".before || true")
			copies := p.lender()
			defer copies.Close()
			c := must(copies.Take(t.Context(), p.now()))
			equal(t, p.inCopy(c, "git status --short .; git stash list; git log --format=%s"), "MM f\nx")
			p.inCopy(c, "git checkout -qb other; "+commitAll+"; git tag mine")
			p.user(state + p.state + ".after; grep -v state. " + p.state + ".before > " + p.state + ".same; grep -v state. " + p.state + ".after | cmp - " + p.state + ".same")
		})
	}
}

func changeTo(changes []Change, path string) Change {
	if i := slices.IndexFunc(changes, func(c Change) bool { return c.Path == path }); i >= 0 {
		return changes[i]
	}
	return Change{}
}

// Each writer has lines of its own in shared files, and now and then takes another's. git says which merges conflict.
func TestMergesAreTheirStepsInOrderAndRewindGivesBackTheUsersTree(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		p := openProject(rt, t.TempDir())
		defer p.Close()
		const files, lines = 2, 9
		type cell struct{ file, line int }
		render := func(root string, cells map[cell]string) {
			for file := range files {
				text := ""
				for line := range lines {
					text += fmt.Sprintf("%d%s\r\n", line, cells[cell{file, line}])
				}
				check(os.WriteFile(filepath.Join(root, fmt.Sprint(file)), []byte(text), 0o644))
			}
		}
		cells := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) cell {
			return cell{rapid.IntRange(0, files-1).Draw(t, "file"), rapid.IntRange(0, lines-1).Draw(t, "line")}
		}), 0, 2)
		edits := func(who string) map[cell]string {
			made := map[cell]string{}
			for _, c := range cells.Draw(rt, who) {
				made[c] = who
			}
			return made
		}
		render(p.root, nil)
		copies, base := p.lender(), p.now()
		defer copies.Close()
		want := edits("user")
		render(p.root, want)
		users := contents(p.root)
		for step := range rapid.IntRange(1, 4).Draw(rt, "steps") {
			c, made := must(copies.Take(rt.Context(), base)), edits(fmt.Sprint("step", step))
			journal := c.Journal("child")
			before := must(journal.Snapshot(rt.Context()))
			render(c.Root, made)
			own := fmt.Sprint("new/", step)
			check(errors.Join(os.Mkdir(c.Root+"/new", 0o755), os.WriteFile(c.Root+"/"+own, nil, 0o644)))
			changes := must(journal.Snapshot(rt.Context())).Since(before).Changes
			c.Release()
			collides := false
			for file := range files {
				old, mine, theirs := changeTo(changes, fmt.Sprint(file)), p.root+fmt.Sprint("/", file), p.state+".theirs"
				check(errors.Join(os.WriteFile(p.state+".base", must(p.store.Read(old.Before)), 0o600), os.WriteFile(theirs, must(p.store.Read(old.After)), 0o600)))
				collides = collides || old.OfFile() && exec.Command("git", "merge-file", "-p", mine, p.state+".base", theirs).Run() != nil
			}
			untouched := contents(p.root)
			rebased, err := p.Rebase(changes)
			if err == nil {
				_, err = p.Apply(rt.Context(), rebased, func(int) error { return nil })
			}
			if equal(rt, errors.As(err, new(*MergeError)), collides); collides {
				p.want(untouched)
				continue
			}
			maps.Copy(want, made)
			expected := contents(p.root)
			render(p.root, want)
			p.want(expected)
			must(os.Stat(p.root + "/" + own))
		}
		must(p.restore(0, false))
		p.want(users)
	})
}

// BenchmarkCopyGoTree copies Go's own source, and times git there for comparison.
func BenchmarkCopyGoTree(b *testing.B) {
	root := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	p := newProject(b, fmt.Sprintf("cp -RL '%s/src/.' .; chmod -R u+w .; sleep 2; git init -q; %s; git status", root, commitAll))
	p.now()
	timed := func(name string, work, clearUp func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work()
				b.StopTimer()
				clearUp()
				b.StartTimer()
			}
		})
	}
	copies, n := p.lender(), 0
	defer copies.Close()
	take := func() { must(copies.Take(b.Context(), p.now())).Release() }
	timed("git worktree add", func() { p.user("git worktree add -q --detach ../tree") }, func() { p.user("git worktree remove ../tree") })
	timed("first copy", take, copies.Close)
	timed("git status", func() { check(exec.Command("git", "-C", p.root, "status", "--porcelain").Run()) }, func() {})
	take()
	take()
	timed("later copy", take, func() { n++; check(os.WriteFile(p.root+"/net/http/cookie.go", fmt.Append(nil, n), 0o644)) })
}
