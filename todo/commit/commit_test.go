package commit

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/internal/todotest"
)

func TestMain(m *testing.M) { todotest.Main(m) }

var (
	holds = todotest.Holds
	equal = todotest.Equal[string]
)

type repo struct {
	*todotest.Project
	request Request
}

const nineLines = "git init -q -b main; seq 9 > f; git add .; git commit -qm start"

func newRepo(t testing.TB, script string) *repo {
	p := todotest.New(t, script)
	return &repo{p, Request{Project: p.Root, Files: p.Journal.Files()}}
}

// work records a script as the work of a step, which need not be completed.
func (r *repo) work(step int, script string) {
	work := Work{Step: step}
	if entry := r.Record(script); entry.Index >= 0 {
		work.Changes, work.Unrecorded = todotest.Must(r.Journal.Changes([]int{entry.Index})), entry.Skipped
	}
	r.request.Work = append(r.request.Work, work)
}

// steps completes a step for each script.
func (r *repo) steps(scripts ...string) {
	for _, script := range scripts {
		id := len(r.request.Steps) + 1
		r.request.Steps = append(r.request.Steps, todo.Step{ID: id, Content: fmt.Sprint("s", id), Check: "true", Proof: todo.Proved})
		r.work(id, script)
	}
}

func (r *repo) prepare() *Series { return todotest.Must(Prepare(context.Background(), r.request)) }

// commit returns all that the user is told.
func (r *repo) commit() string { return told(r.prepare()) }

func told(s *Series) string {
	made, err := s.Make(context.Background())
	text := fmt.Sprint(s.Notes)
	for _, one := range made {
		text += fmt.Sprint(one.Notes)
	}
	if err != nil {
		text += "\nerror: " + err.Error()
	}
	return text
}

// log has each commit after the first as its subject and its changed lines.
func (r *repo) log() string {
	var commits []string
	for _, hash := range strings.Fields(r.Sh("git rev-list --reverse --min-parents=1 HEAD")) {
		commits = append(commits, r.Sh("git show -s --format=%s "+hash+" | tr '\n' ' '; git show "+hash+changedLines))
	}
	return strings.Join(commits, "; ")
}

const changedLines = " -U0 --format= | { grep '^[+-][^+-]' || true; } | tr -d '\r\n'"

func sed(script string) string { return "perl -pi -e '" + script + "' f" }

func TestWhatIsLeftIsDividedAmongTheSteps(t *testing.T) {
	const one, nine = "s/^1$/one/", "s/^9$/nine/"
	for name, c := range map[string]struct {
		before      string
		steps       []string
		after       string
		log, left   string
		toldOf      string
		unverifieds int
	}{
		"two in one file":        {steps: []string{sed(one), sed(nine)}, log: "s1 -1+one; s2 -9+nine"},
		"one line twice":         {steps: []string{sed(one), sed("s/one/uno/")}, log: "s1 -1+one; s2 -one+uno"},
		"beside the user's":      {before: sed("s/3/early/"), steps: []string{sed(one), sed(nine)}, after: sed("s/7/late/"), log: "s1 -1+one; s2 -9+nine", left: "-3+early-7+late", toldOf: "no completed step, which stay out: f"},
		"the user adds next to":  {steps: []string{sed(nine)}, after: "echo mine >> f", log: "s1 -9+nine", left: "+mine"},
		"the user adds to a new": {steps: []string{"echo x > g"}, after: "echo mine >> g", log: "s1 +x", left: "+mine"},
		"all by hand":            {steps: []string{sed(one), sed("s/one/uno/")}, after: "git commit -qam mine", log: "mine -1+uno"},
		"by hand and changed":    {steps: []string{sed(one), sed(nine)}, after: sed("s/one/mine/") + "; git commit -qam mine", log: "mine -1+mine-9+nine"},
		"a later hunk by hand":   {steps: []string{sed(one), sed(nine)}, after: "cp f ../f;" + sed("s/one/1/") + "; git commit -qam mine; cp ../f f", log: "mine -9+nine; s1 -1+one"},
		"half a step by hand":    {steps: []string{sed(one + ";" + nine)}, after: "cp f ../f;" + sed("s/one/1/") + "; git commit -qam mine; cp ../f f", log: "mine -9+nine; s1 -1+one"},
		"checked out":            {steps: []string{sed(one), "echo x > g"}, after: "git checkout -q f", log: "s2 +x"},
		"committed and reverted": {steps: []string{sed(one)}, after: "git commit -qam mine; git revert --no-edit HEAD", log: `mine -1+one; Revert "mine" -one+1`},
		"stashed and back":       {steps: []string{sed(one)}, after: "git stash -q; echo 10 >> f; git commit -qam mine; git stash pop -q", log: "mine +10; s1 -1+one"},
		"a new file deleted":     {steps: []string{sed(one) + "; echo KEY > key"}, after: "rm key", log: "s1 -1+one", toldOf: "its work in key has been undone", unverifieds: 1},
		"a new line deleted":     {steps: []string{sed(`s/^1$/one\nKEY/`)}, after: sed(`s/KEY\n//`), log: "s1 -1+one", toldOf: "undone", unverifieds: 1},
		"one hunk taken back":    {steps: []string{sed(one + ";" + nine)}, after: sed("s/one/1/"), log: "s1 -9+nine", toldOf: "undone", unverifieds: 1},
		"its file deleted":       {steps: []string{sed(one) + "; echo x > g"}, after: "rm f", log: "s1 +x", left: "-1-2-3-4-5-6-7-8-9", unverifieds: 1},
		"its line rewritten":     {steps: []string{sed(one), sed("s/9/KEY/")}, after: sed("s/KEY/env/"), log: "s1 -1+one", left: "-9+env", toldOf: "step 2 cannot be committed: its lines in f have been changed"},
		"on the user's line":     {before: sed("s/9/9 mine/"), steps: []string{sed(one), sed("s/9/nine/")}, log: "s1 -1+one", left: "-9+nine mine", toldOf: "f builds on changes that are in no commit"},
		"in the user's function": {before: "echo mine >> f", steps: []string{"echo orphan >> f"}, left: "+mine+orphan", toldOf: "builds on"},
		"in the user's new file": {before: "seq 9 > g", steps: []string{"echo x >> g"}, toldOf: "g builds on"},
		"made and removed":       {steps: []string{sed(one) + "; echo x > g", "rm g"}, log: "s1 -1+one+x; s2 -x"},
		"needed only for a time": {before: sed("s/5/mine/"), steps: []string{sed(one + ";" + nine), sed("s/one/1/;s/nine/nueve/")}, log: "s1 -1+one-9+nine; s2 -one+1-nine+nueve", left: "-5+mine"},
		"nothing but that":       {steps: []string{sed(one), sed("s/one/1/")}},
		"no change":              {steps: []string{"true"}, toldOf: "Step 1 has no change"},
		"a binary file":          {steps: []string{`printf '\0a' > b`, `printf '\0b' > b`}, log: "s1 ; s2 "},
		"a file for a folder":    {steps: []string{"rm f; mkdir f; echo x > f/g", "rm -r f; ln -s . f"}, log: "s1 -1-2-3-4-5-6-7-8-9+x; s2 +.-x"},
		"ignored":                {before: "echo a > .git/info/exclude", steps: []string{"echo x > a"}, toldOf: "a is ignored"},
		"a new file of secrets":  {steps: []string{sed(one) + "; echo KEY=x > .env"}, log: "s1 -1+one", toldOf: ".env may hold secrets"},
		"too large":              {steps: []string{sed(one) + "; head -c 17000000 /dev/zero > big"}, log: "s1 -1+one", toldOf: "big is over 16 MB"},
		"another repository":     {before: "git init -q sub", steps: []string{"echo x > sub/g"}, toldOf: "sub/g belongs to another repository"},
		"skip-worktree":          {before: "git update-index --skip-worktree f", steps: []string{sed(one)}, toldOf: "f is marked skip-worktree"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, nineLines+"\n"+c.before)
			r.steps(c.steps...)
			r.Sh(c.after)
			before := r.Tree().Version()
			holds(t, r.commit(), c.toldOf)
			r.commit() // finds nothing more
			equal(t, r.log(), c.log)
			r.Want("git diff HEAD"+changedLines, c.left)
			r.Want("git diff --cached --name-only", "")
			todotest.Equal(t, strings.Count(r.Sh("git log"), "unverified"), c.unverifieds)
			todotest.Equal(t, r.Tree().Version(), before)
		})
	}
}

func TestWhatIsStagedStaysStaged(t *testing.T) {
	r := newRepo(t, nineLines+";"+sed("s/3/staged/")+"; git add f;"+sed("s/5/unstaged/"))
	r.steps(sed("s/1/one/"), sed("s/9/nine/"))
	r.commit()
	r.Want("git diff --cached"+changedLines, "-3+staged")
	r.Want("git diff"+changedLines, "-5+unstaged")

	r = newRepo(t, nineLines)
	r.steps(sed("s/1/one/"), sed("s/one/uno/"))
	r.Sh("git add f")
	r.steps(sed("s/uno/eins/"))
	r.commit()
	equal(t, r.log(), "s1 -1+one; s2 -one+uno; s3 -uno+eins")
	r.Want("git status --porcelain", "")
}

func TestAnOpenStepStaysOutAndWorkOutOfOrderGoesInAsItWasDone(t *testing.T) {
	r := newRepo(t, nineLines)
	r.steps(sed("s/1/one/"), sed("s/one/uno/"))
	r.work(1, sed("s/uno/eins/"))
	r.work(3, sed("s/9/open/"))
	r.commit()
	equal(t, r.log(), "s1 -1+one; s2 -one+uno; s1 -uno+eins")
	r.Want("git diff"+changedLines, "-9+open")
}

func TestFilesAreCommittedAsGitStoresThem(t *testing.T) {
	const crlf = `perl -pi -e 's/$/\r/' f; git commit -qam crlf --amend;`
	for name, setup := range map[string]string{
		"converted":          "git config core.autocrlf true; rm f; git checkout -q f",
		"committed as CRLF":  crlf + "git config core.autocrlf true",
		"left as they stand": crlf,
		"UTF-16":             "echo 'f working-tree-encoding=UTF-16LE' > .git/info/attributes; rm f; git checkout -q f",
		"SHA-256":            "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm start",
		"a split index":      "git update-index --split-index",
		"without modes":      "chmod +x f; git commit -qam x --amend; git config core.fileMode false; chmod -x f",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, nineLines+";"+setup)
			r.steps(sed("s/1/a/"), sed("s/9/z/"))
			r.Sh(sed("s/5/m/"))
			r.commit()
			equal(t, r.log(), "s1 -1+a; s2 -9+z")
			r.Want("git diff HEAD"+changedLines+"; git diff --summary HEAD~2 HEAD", "-5+m")
		})
	}
}

func (r *repo) hook(name, script string) {
	r.Sh("cat > .git/hooks/" + name + " <<'END'\n#!/bin/sh\n" + script + "\nEND\nchmod +x .git/hooks/" + name)
}

func TestAHookCommitsItsOwnChangesAndNoneOfTheUsers(t *testing.T) {
	for name, c := range map[string]struct{ hook, log, toldOf string }{
		"stages all":    {"git add -A", "s1 -1+one; s2 -one+uno", "changes to f, notes that are not this step's"},
		"formats":       {sed("s/^3$/three/") + "; git add f", "s1 -1+one-3+three; s2 -one+uno", "A hook changed f"},
		"adds a file":   {"echo x >> stamp; git add stamp", "s1 -1+one+x; s2 -one+uno+x", "A hook changed stamp"},
		"refuses later": {"if git diff --cached | grep -q +uno; then echo no Spanish; exit 1; fi", "s1 -1+one", "no Spanish"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, nineLines+"; echo mine >> f; echo mine > notes")
			r.hook("pre-commit", c.hook)
			r.steps(sed("s/1/one/"), sed("s/one/uno/"))
			holds(t, r.commit(), c.toldOf)
			equal(t, r.log(), c.log)
			r.Want("git status --porcelain", " M f\n?? notes\n")
		})
	}
}

func TestConflictsThatAStashingHookLeavesAreNamed(t *testing.T) {
	r := newRepo(t, nineLines)
	r.hook("pre-commit", "git stash -q --keep-index; git stash pop -q; true")
	r.steps(sed("s/1/one/"), sed("s/one/uno/"))
	holds(t, r.commit(), "has left conflicts in f.")
	r.Want("git show stash:f | head -1", "uno\n")
}

func TestTheMessageHooksRunOnTheUsersBranch(t *testing.T) {
	r := newRepo(t, nineLines)
	r.hook("commit-msg", `git branch --show-current > "$1"`)
	r.hook("post-commit", "git log -1 --format=%s > ../last")
	r.steps(sed("s/1/one/"))
	r.commit()
	r.Want("cat ../last; git reflog -1 --format=%gs", "main\ncommit: main\n")
}

func TestWhatTheUserDoesDuringACommitStays(t *testing.T) {
	for name, c := range map[string]struct{ user, toldOf, script, want string }{
		"commits": {"echo x > g; git add g; git commit -qm mine g", "the branch has moved", "git ls-tree --name-only HEAD; git status --porcelain", "f\ng\n M f\n"},
		"stages":  {sed("s/5/mine/") + "; git add f", "f has been staged meanwhile", "git diff --cached" + changedLines, "-1+one-5+mine"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, nineLines)
			r.hook("commit-msg", `rm "$0"; unset GIT_INDEX_FILE;`+c.user)
			r.steps(sed("s/1/one/"))
			holds(t, r.commit(), c.toldOf)
			r.Want(c.script, c.want)
			r.commit()
			holds(t, r.log(), "s1 -1+one")
		})
	}
}

func TestOnlyWhatWasShownIsCommitted(t *testing.T) {
	r := newRepo(t, nineLines)
	r.steps(sed("s/1/one/") + "; echo KEY > key")
	shown := r.prepare()
	r.Sh("rm key")
	holds(t, told(shown), "have changed meanwhile")
	equal(t, r.log(), "")

	shown = r.prepare()
	r.Sh("echo x > g; git add g; git commit -qm mine g")
	told(shown)
	equal(t, r.log(), "mine +x; s1 -1+one")
}

func TestOfTwoAtOnceOneWaits(t *testing.T) {
	r := newRepo(t, nineLines)
	r.steps("echo a > a", "echo b > b", "echo c > c")
	var both sync.WaitGroup
	for _, series := range []*Series{r.prepare(), r.prepare()} {
		both.Go(func() { equal(t, strings.Trim(told(series), "[]"), "") })
	}
	both.Wait()
	equal(t, r.log(), "s1 +a; s2 +b; s3 +c")
	r.Want("git status --porcelain", "")
}

func TestARepositoryThatCannotTakeACommitSaysWhy(t *testing.T) {
	for script, want := range map[string]string{
		"git rev-parse HEAD > .git/MERGE_HEAD": "a merge is going on",
		"git update-ref CHERRY_PICK_HEAD HEAD": "a cherry-pick is going on",
		"rm -rf .git":                          "no git repository",
		`printf '100644 %s 1\tg\n' $(git rev-parse HEAD:f) | git update-index --index-info`: "the index has conflicts",
	} {
		r := newRepo(t, nineLines)
		r.steps(sed("s/1/one/"))
		r.Sh(script)
		_, err := Prepare(t.Context(), r.request)
		holds(t, fmt.Sprint(err), want)
	}
	r := newRepo(t, nineLines+"; touch .git/index.lock")
	r.steps(sed("s/1/one/"))
	holds(t, r.commit(), "index.lock")
	equal(t, r.log(), "")
}

func TestAPreviewWritesNothingToTheRepository(t *testing.T) {
	r := newRepo(t, nineLines+"; git config core.autocrlf true; rm f; git checkout -q f")
	r.steps(sed("s/1/one/"))
	const listing = "find .git -type f | sort | xargs cksum"
	before := r.Sh(listing)
	holds(t, r.prepare().Commits[0].Diff, "+one\n")
	r.Want(listing, before)
}
