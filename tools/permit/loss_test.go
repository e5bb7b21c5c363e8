package permit

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/internal/tooltest"
	"github.com/cairn/cairn/tools/snapshot"
)

func newRecorded(t *testing.T, root, setup string, config Config) gated {
	cmd := exec.Command("sh", "-ec", setup)
	cmd.Dir = root
	tooltest.Must(t, cmd.Run())
	config.NoSandbox = true
	g := newGated(t, root, config)
	journal := snapshot.Open(t.TempDir(), root, "one")
	t.Cleanup(journal.Close)
	g.gate.UseJournal(journal)
	return g
}

const workedIn = `git init -q; printf '.env\ndata/\ndist/\n' > .gitignore; mkdir data dist src; touch .env .env.example data/small dist/a src/a.py
	git add -A; git -c user.name=x -c user.email=x@example.invalid commit -qm x; `

func TestAnOrdinaryDayInAutoAsksNothing(t *testing.T) {
	g := newRecorded(t, tooltest.Tree(t, nil), workedIn, Config{Mode: Auto})
	for _, command := range []string{"cp .env.example .env", "git clean -fdx", "git reset --hard", "rm -rf data dist src node_modules", `rm -rf "$dir"`,
		"find . -name '*.pyc' -delete", "find . -name __pycache__ -exec rm -rf {} +", "rm -f .git/index.lock", "sed -i s/a/b/ src/a.py", "mv src lib",
		"git push -u origin fix-d", "git push --dry-run -f", "git branch -d done", "git stash && git stash pop", "git commit --amend -m 'rm -rf .git'",
		"git checkout -b other", "git tag v1", "git fetch origin pull/1/head:fix", "git fetch -f git@example.invalid:a/b",
		"make > /tmp/out 2>/dev/null", "rm -rf *"} {
		g.expect("run", "bash", sh(command))
	}
}

func TestWhatARewindCannotBringBackAsksInEveryMode(t *testing.T) {
	root := tooltest.Tree(t, nil)
	setup := workedIn + "git init -q nested; truncate -s 17M large data/large; (echo first; yes | head -c 17000000) > long; echo 1 > src/a.py; git add src"
	g := newRecorded(t, root, setup, Config{Allow: []string{"bash", "edit"}})
	for _, mode := range []Mode{Ask, Edits, Auto} {
		tooltest.Must(t, g.gate.SetMode(mode))
		for _, command := range []string{"rm -rf .git && git init", "rm -rf nested", "cd data && rm large", "rm -r data", "cp .env large", "echo > large",
			"git clean -qfdx", "git -C nested clean -fdx && git clean -f", "find . -name 'l*' -delete", "find . -delete", "ls | xargs rm", "rm -rf ..", "bash -c 'rm .git/HEAD'",
			"git push --force", "git push -fu origin main", "git push origin +main", "git push origin :old", "git -c a=b branch -D old", "git stash clear",
			"git stash drop", "git reset --hard", "git reset --hard HEAD~1", "git checkout -f", "git reflog expire --all",
			"mv .git .git.old", "git fetch origin +main:main", "git fetch -f origin main:old", "rm -r /usr/share"} {
			g.expect("ask", "bash", sh(command))
		}
		g.expect("run", "bash", sh("rm data/small; mv large renamed"))
		g.expect("ask", "edit", edit("long", "first", "x"))
	}
	tooltest.Must(t, g.gate.SetAllow([]string{"bash(git push --force-with-lease *)", "bash(rm large)"}))
	g.expect("run", "bash", sh("git push --force-with-lease origin main; rm large"))
}

func TestAVersionThatIsOnlyStagedIsNotDroppedUnasked(t *testing.T) {
	setup := workedIn + "git branch old; echo 1 > src/a.py; echo 2 > whole; git add -A; echo 2 >> src/a.py"
	g := newRecorded(t, tooltest.Tree(t, nil), setup, Config{Mode: Auto})
	for _, command := range []string{"git reset", "git reset HEAD src", "cd src && git restore -SW a.py", "git restore --staged .", "git checkout HEAD -- src/a.py",
		"git rm -f src/a.py", "git read-tree --empty", "git checkout -B old", "git switch -C old"} {
		g.expect("ask", "bash", sh(command))
	}
	for _, command := range []string{"git reset whole", "git reset --soft HEAD", "git restore --staged whole", "git restore src/a.py",
		"git checkout -- src/a.py whole", "git checkout -B new", "git checkout -b new old", "git checkout old"} {
		g.expect("run", "bash", sh(command))
	}
}

func TestInTheHomeFolderAutoAsksAsEditsDoes(t *testing.T) {
	root := tooltest.Tree(t, nil)
	t.Setenv("HOME", root)
	g := newRecorded(t, root, "", Config{Mode: Auto, Allow: []string{"bash(make *)"}})
	g.expect("ask", "bash", sh("python3 tidy.py"))
	g.expect("run", "bash", sh("ls; make"))
}

func TestADenyRuleForEditsCoversCommandsThatNameTheFile(t *testing.T) {
	g := newRecorded(t, tooltest.Tree(t, nil), "touch a.lock", Config{Mode: Auto, Deny: []string{"edit(**/*.lock)"}})
	g.expect("deny", "bash", sh("sed -i s/a/b/ a.lock"))
	g.expect("run", "bash", sh("sed s/a/b/ a.lock; cp a.lock b"))
	tooltest.Equal(t, g.gate.ForbidsChange("python3 x.py")(g.gate.project.Root+"/a.lock"), true)
	tooltest.Equal(t, g.gate.ForbidsChange("git switch main") == nil, true)
}

func TestACheckoutThatChangesAHookAsksAndAPlainAliasStays(t *testing.T) {
	if err := tools.CheckSandbox(); err != nil {
		t.Skip(err)
	}
	root := tooltest.Tree(t, tree{"hooks/pre-commit": "one"})
	newRecorded(t, root, workedIn+`git branch same; git checkout -qb other; echo two > hooks/pre-commit
		git -c user.name=x -c user.email=x@example.invalid commit -qam two; git checkout -q -; git config core.hooksPath hooks`, Config{})
	g := newGated(t, root, Config{Mode: Auto})
	g.expect("ask", "bash", sh("git checkout other"))
	g.expect("run", "bash", sh("git checkout same; git checkout -b new"))
	for alias, stays := range map[string]bool{"status -s": true, "!make": false, "rebase -x make": false} {
		g.Run("bash", sh("git config alias.st '"+alias+"'"))
		config, err := os.ReadFile(root + "/.git/config")
		tooltest.Must(t, err)
		tooltest.Equal(t, strings.Contains(string(config), "st = "+alias), stays)
	}
}
