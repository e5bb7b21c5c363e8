package cli_test

import (
	"os/exec"
	"strings"
	"testing"
)

func (r *rig) sh(script string) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.project, r.env
	return r.finish(0, cmd).stdout
}

func (r *rig) wantOutput(script, want string) {
	r.t.Helper()
	if got := r.sh(script); got != want {
		r.t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

// repository has a file of nine lines in a first commit.
func repository(t *testing.T) *rig {
	r := newRig(t)
	r.put("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	r.sh("git init -q; seq 9 > f; git add .; git commit -qm start")
	return r
}

func (r *rig) twoSteps() {
	r.script(plan("#1 改第一行: grep -q one f", "Change the last: grep -q nine f"), edit("f", "1", "one"), complete(1), edit("f", "9", "nine"), complete(2))
	r.auto(0)
}

const changedLines = " -U0 --format= | grep '^[+-][^+-]' | tr -d '\r\n'"

func TestTheUsersChangesInTheSameFileStayOutAndAsTheyWere(t *testing.T) {
	r := repository(t)
	r.sh("perl -pi -e s/3/staged/ f; git add f; perl -pi -e s/5/unstaged/ f")
	r.twoSteps()
	r.sh("perl -pi -e s/7/later/ f")
	before := r.get("f")
	holds(t, r.cairn(0, "commit", "--dry-run").stdout, "改第一行", "f +1 -1")
	r.wantOutput("git log --format=%s", "start\n")
	r.cairn(0, "commit")
	r.wantOutput("git log --format='%s|%an|%(trailers:key=Cairn-Proof,valueonly,separator=)'", "Change the last|Test|proved\n#1 改第一行|Test|proved\nstart|Test|\n")
	r.wantOutput("git show HEAD~1"+changedLines, "-1+one")
	r.wantOutput("git show HEAD"+changedLines, "-9+nine")
	r.wantOutput("git diff --cached"+changedLines, "-3+staged")
	r.wantOutput("git diff"+changedLines, "-5+unstaged-7+later")
	r.wantFile("f", before)
	holds(t, r.cairn(0, "commit").stdout, "No completed step")
}

func TestAHookThatRefusesLeavesAllAsItWas(t *testing.T) {
	r := repository(t)
	r.twoSteps()
	r.put(".git/hooks/pre-commit", "#!/bin/sh\nif git diff --cached | grep -q +nine; then echo no nines; exit 1; fi\n")
	holds(t, r.cairn(1, "commit").stderr, "step 2 was not committed", "no nines")
	r.wantOutput("git rev-list --count HEAD; git status --porcelain", "2\n M f\n")
	r.sh("rm .git/hooks/pre-commit")
	r.cairn(0, "commit")
	r.wantOutput("git rev-list --count HEAD; git status --porcelain", "3\n")
}

func TestAStepThatBuildsOnTheUsersUncommittedLineIsRefused(t *testing.T) {
	r := repository(t)
	r.sh("perl -pi -e 's/9/9 mine/' f")
	r.twoSteps()
	holds(t, r.cairn(1, "commit").stderr, "step 2 cannot be committed", "f builds on changes that are in no commit")
	r.wantOutput("git rev-list --count HEAD", "2\n")
}

func TestAFirstCommitFromASubfolderHasEveryKindOfChange(t *testing.T) {
	r := newRig(t)
	r.put("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	r.put(".gitignore", "*.local\n")
	r.sh("git init -q; mkdir sub")
	r.project += "/sub"
	r.script(write("早", "before the plan\n"), plan("make: test -e run\ntest -e link", "look", "remove: test ! -e 早"),
		write("a.local", ""), bash(`printf '\0' > run; chmod +x run; ln -s run link`), complete(1), complete(2), bash("rm 早"), complete(3))
	r.auto(0)
	holds(t, r.cairn(0, "commit").stderr, "a.local is ignored", "Step 2 has no change")
	r.wantOutput("git -c core.quotePath=false ls-tree --format='%(objectmode) %(path)' HEAD~1", "120000 link\n100755 run\n100644 早\n")
	r.wantOutput("git log -1 --format='%(trailers:key=Cairn-Check,unfold,separator=)' HEAD~1; git status --porcelain .", "Cairn-Check: test -e run test -e link\n")
}

func TestACommitThatWasResetIsMadeAgainAndOneThatWasAmendedIsNot(t *testing.T) {
	r := repository(t)
	r.twoSteps()
	r.cairn(0, "commit")
	r.sh("git commit -q --amend -m mine")
	holds(t, r.cairn(0, "commit").stdout, "No completed step")
	r.sh("git reset -q HEAD~2")
	if made := r.cairn(0, "commit").stdout; strings.Count(made, "\n") != 2 {
		t.Error(made)
	}
}

func TestCommitSaysWhyItCannot(t *testing.T) {
	r := repository(t)
	r.twoSteps()
	r.sh("git rev-parse HEAD > .git/MERGE_HEAD")
	holds(t, r.cairn(1, "commit").stderr, "a merge is going on")
	r.sh("rm .git/MERGE_HEAD; touch .git/index.lock")
	holds(t, r.cairn(1, "commit").stderr, "index.lock")
	r.sh("rm -rf .git")
	holds(t, r.cairn(1, "commit").stderr, "no git repository")
}

func TestNoSecretOfAPromptOrACheckGetsIntoAMessage(t *testing.T) {
	r := repository(t)
	r.put(".env", "DB_PASSWORD=heron!77-heron\n")
	r.script(edit("f", "1", "one"))
	r.auto(0, "--check", "TOKEN=ghp_heron0123456789abcdefghij grep -q one f", "-p", "Sign in with heron!77-heron")
	r.sh(`printf '#!/bin/sh\nrm "$0"; cat .env; exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`)
	holds(t, r.cairn(1, "commit", "--no-model").stderr, "DB_PASSWORD=[secret:")
	r.cairn(0, "commit", "--no-model")
	holds(t, r.sh("git log -1"), "Sign in with [secret:", "TOKEN=[secret:", "!heron")
}

func TestCommitWithMoreWordsIsStillAPrompt(t *testing.T) {
	holds(t, newRig(t).cairn(2, "commit", "my", "changes").stderr, "needs a terminal")
}
