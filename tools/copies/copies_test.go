package copies_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/internal/tooltest"
	"github.com/cairn/cairn/tools/snapshot"
)

const listing = `find . | sort | xargs ls -ld | cut -c1-10; find . -type f | sort | xargs grep -H ''`

func TestACopyIsUsedAgainWhateverWasDoneInIt(t *testing.T) {
	setup := "mkdir -p a/b empty; echo 1 > a/b/文件; echo 2 > run; chmod +x run; ln -s run link; echo '*.local' > .gitignore; echo 3 > x.local"
	bothWays(t, setup, func(t *testing.T, p *project) {
		equal(t, p.inCopy(listing), p.user(listing))
		trial := p.pass(p.now(), "rm -r a link; echo x > a; mkdir -p link/deep; chmod -R a-w link; echo 9 > run; echo 9 > x.local; touch y.local; rmdir empty")
		equal(t, fmt.Sprint(trial.Wrote), "[a a/b/文件 link run]")
		p.user("echo 4 > a/new")
		equal(t, p.inCopy(listing), p.user(listing))
	})
}

func TestALinkInACopyLeadsIntoTheCopyOnlyIfTheOriginalLeadsIntoTheProject(t *testing.T) {
	bothWays(t, `echo out > ../outside; echo in > f; ln -s ../outside up; ln -s "$(pwd -P)/f" absolute`, func(t *testing.T, p *project) {
		equal(t, p.inCopy("echo changed > absolute; cat up f"), "out\nchanged")
		equal(t, p.user("cat f"), "in")
	})
}

func TestWorkspacePackagesAreTheCopys(t *testing.T) {
	setup := `mkdir -p node_modules/dep node_modules/@my packages/ui; (cd node_modules/dep; ` + large + `)
		ln -s ../../packages/ui node_modules/@my/ui; echo old > packages/ui/index.js`
	bothWays(t, setup, func(t *testing.T, p *project) {
		equal(t, p.inCopy("test -e node_modules/dep/510; echo new > packages/ui/index.js; cat node_modules/@my/ui/index.js"), "new")
	})
}

func TestElsewhereABuildIsColdAndPythonIsPointedAtTheCopy(t *testing.T) {
	p := elsewhere(t, `mkdir -p target .venv/lib/python3.12/site-packages src; echo target/ > .gitignore; (cd target; `+large+`)
		echo "$(pwd -P)/src" > .venv/lib/python3.12/site-packages/editable.pth`)
	p.inCopy(`test ! -e target; test "$PYTHONPATH" = "$PWD/src"`)
}

func TestInPlaceLargeFoldersAreWarmAndWhatIsWrittenThereIsThrownAway(t *testing.T) {
	p := inPlace(t, "mkdir -p app/build; echo build/ > .gitignore; echo 1 > app/gone; cd app/build; "+large)
	old := p.now()
	p.user("echo 2 > app/later; touch later")
	for _, script := range []string{"echo x > app/build/1; touch app/build/new", "rm -r app/build; mkdir app/build", "rm -r app", "mv app/build/1 one; rm -r app; mkdir app", ":"} {
		seen := p.pass(old, "pwd -P; ls . app; ls app/build | wc -l; cat app/build/1; "+script).Output
		equal(t, strings.Fields(seen), []string{p.root, ".:", "app", "app:", "build", "gone", "510"})
	}
	equal(t, p.user("ls app/build | wc -l; cat app/build/1"), "510")
}

func TestInPlaceOnlyFilesThatDifferFromTheProjectsAreNewerThanItsBuild(t *testing.T) {
	p := inPlace(t, "echo built > .gitignore; echo 1 > same; echo 1 > edited; touch -t 202001010000 same edited built")
	before := p.now()
	p.user("echo 2 > edited; touch -t 202101010000 edited; touch -t 202201010000 built")
	const stale = "find same edited -newer built"
	for range 2 {
		equal(t, p.pass(before, stale).Output, "edited")
		equal(t, p.inCopy(stale), "")
	}
}

func TestTheRealFolderCannotBeWrittenEvenWithoutTheSandbox(t *testing.T) {
	if err := tools.CheckSandbox(); err != nil {
		t.Skip(err)
	}
	bothWays(t, "echo big > .gitignore; head -c 17000000 /dev/zero > big; mkdir -p node_modules/dep; cd node_modules/dep; "+large, func(_ *testing.T, p *project) {
		p.NoSandbox, p.Config.Env = true, []string{"REAL=" + p.root}
		p.inCopy(`test -s big; for f in "$REAL/new" node_modules/dep/1 big; do echo x > "$f" || true; done`)
		p.user("test ! -e new; test ! -s node_modules/dep/1; test $(wc -c < big) = 17000000")
	})
}

func TestGitInACopyLeavesTheUsersAlone(t *testing.T) {
	for name, setup := range map[string]string{
		"repository":   "git init -q; echo 1 > f;" + commitAll,
		"subfolder":    "echo 1 > f; cd ..; mkdir beside; touch beside/file top; git init -q;" + commitAll,
		"working tree": "mkdir ../main; cd ../main; git init -q; echo 1 > f;" + commitAll + "; git worktree add -q ../project",
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, setup, func(t *testing.T, p *project) {
				const state = "git status --porcelain -b; git for-each-ref; git stash list; git worktree list"
				before := p.user("echo 2 > f; git -c user.name=x -c user.email=x@example.invalid stash -q; echo 3 > f; git add f; echo 4 > f;" + state)
				equal(t, p.inCopy("git status --short .; git stash list; git log --format=%s"), "MM f\nx")
				p.inCopy("git checkout -qb other; " + commitAll + "; git tag mine")
				equal(t, p.user(state), before)
			})
		})
	}
}

func TestFileToolsAndCommandsSeeOneCopy(t *testing.T) {
	p := inPlace(t, "echo old > f; mkdir node_modules; cd node_modules; "+large+"; echo dependency > 1")
	in := must(p.Copies.Take(t.Context(), p.now()))
	kit := must(tools.New(tools.Config{Root: p.root, Copy: in}))
	defer kit.Close()
	call := func(name string, args map[string]any) string {
		for _, tool := range kit.Tools() {
			if tool.Name == name {
				return must(tool.Run(t.Context(), tooltest.Call(name, args).Args)).Output
			}
		}
		return ""
	}
	call("bash", map[string]any{"command": "cat f; until grep new f; do sleep 0.02; done; cat node_modules/1", "background": true})
	call("job", map[string]any{"id": 1, "until": "old"})
	call("edit", map[string]any{"path": p.root + "/f", "oldString": "old", "newString": "new"})
	equal(t, strings.Fields(call("job", map[string]any{"id": 1, "wait": 20}))[:2], []string{"new", "dependency"})
	call("bash", map[string]any{"command": "echo installed > node_modules/2"})
	read := call("read", map[string]any{"path": "node_modules/1"}) + call("read", map[string]any{"path": "node_modules/2"})
	equal(t, strings.Contains(read, "dependency") && strings.Contains(read, "installed"), true)
	equal(t, p.user("cat f node_modules/2"), "old")
}

func TestNoPathOfTheCopyReachesTheProject(t *testing.T) {
	p := elsewhere(t, "")
	in := must(p.Copies.Take(t.Context(), p.now()))
	journal := in.Journal("child")
	made := func(script string) []snapshot.Change {
		entry := must(journal.Record(t.Context(), snapshot.Call{Anywhere: true}, func() { p.user("cd '" + in.Root + "'; " + script) }))
		return must(journal.Changes([]int{entry.Index}))
	}
	for _, c := range must(in.ForProject(made(`ln -s "$PWD/f" link; printf %s "$PWD/f" > text`))) {
		equal(t, string(must(p.journal.Files().Read(c.After))), p.root+"/f")
	}
	_, err := in.ForProject(made(`printf '%s\0' "$PWD" > binary`))
	equal(t, strings.HasPrefix(fmt.Sprint(err), "binary cannot be merged"), true)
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
	n := 0
	take := func() { must(p.Copies.Take(b.Context(), p.now())).Release() }
	timed("git worktree add", func() { p.user("git worktree add -q --detach ../tree") }, func() { p.user("git worktree remove ../tree") })
	timed("first copy", take, p.Copies.Close)
	timed("git status", func() { p.user("git status --porcelain") }, func() {})
	take()
	take()
	timed("later copy", take, func() { n++; must(0, os.WriteFile(p.root+"/net/http/cookie.go", fmt.Append(nil, n), 0o644)) })
}
