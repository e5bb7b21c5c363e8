package cli_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func (r *rig) ids() (ids []string) {
	for line := range strings.Lines(r.cairn(0, "list").stdout) {
		ids = append(ids, strings.Fields(line)[0])
	}
	return ids
}

func TestContinueForkShowAndDelete(t *testing.T) {
	r := newRig(t)
	r.put("a", "old")
	r.script(call("read", "path", "a"), say("``` The heron."))
	r.auto(0)
	first := r.ids()[0]

	r.script(write("a", "new"))
	r.auto(0, "--resume", first, "--fork", "-p", "Only in the copy.")
	r.wantFile("a", "new") // the record of files read came along
	holds(t, r.cairn(0, "show").stdout, "## Prompt p2", "Only in the copy.", "The heron.", "**write**")
	holds(t, r.cairn(0, "show", first).stdout, "The heron.", "!Only in the copy.")

	r.cairn(0, "delete", first)
	if ids := r.ids(); len(ids) != 1 || ids[0] == first {
		t.Errorf("left %v", ids)
	}
	r.ok(filepath.WalkDir(r.path("~/.local/state/cairn"), func(path string, entry fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".jsonl") && must(entry.Info()).Mode().Perm() != 0o600 {
			t.Errorf("%s is not private", path)
		}
		return err
	}))
}

func TestASecondProcessIsOfferedAFork(t *testing.T) {
	r := newRig(t)
	s := r.open("Hello.").see("Done.", idle)
	holds(t, r.auto(1, "--continue").stderr, "in use", "--fork")
	r.auto(0, "--continue", "--fork")
	s.quit().see("cairn --resume " + r.ids()[1])
}

func twoSteps(r *rig) {
	r.put("说明 一.txt", "old\r\n")
	r.script(plan("one", "two"), write("first", "1\n"), together(complete(1), bash("rm '说明 一.txt'; echo 2 > second")), complete(2))
	r.auto(0)
}

func TestRewindTakesBackFilesChatAndPlan(t *testing.T) {
	r := newRig(t)
	twoSteps(r)
	holds(t, r.cairn(0, "diff", "2").stdout, "说明 一.txt", "+2", "!first")
	holds(t, r.cairn(0, "diff", "p1").stdout, "first", "second")
	holds(t, r.cairn(2, "rewind", "9").stderr, "has not reached step 9")
	holds(t, r.cairn(0, "rewind", "2", "--dry-run").stdout, "second", "!first")
	r.wantFile("second", "2\n")

	r.put("second", "mine")
	holds(t, r.cairn(1, "rewind", "2").stderr, "second", "--force")
	r.wantFile("说明 一.txt", missing)
	r.cairn(0, "rewind", "2", "--force")
	r.wantFile("说明 一.txt", "old\r\n")
	r.wantFile("first", "1\n")
	holds(t, r.cairn(0, "show").stdout, "1. [completed] one\n2. [in_progress] two", "rewound to before this call")

	r.cairn(0, "rewind", "--undo")
	r.wantFile("second", "mine")
	holds(t, r.cairn(0, "show").stdout, "2. [completed] two", "!rewound")
	holds(t, r.cairn(1, "rewind", "--undo").stderr, "no rewind to undo")
}

func TestRewindingOneHalfAtATime(t *testing.T) {
	r := newRig(t)
	twoSteps(r)
	r.cairn(0, "rewind", "2", "--chat")
	r.wantFile("second", "2\n")
	r.script(complete(2))
	r.auto(0, "--continue")
	holds(t, r.cairn(1, "rewind", "--undo").stderr, "has gone on since", "--force")

	r.cairn(0, "rewind", "p1", "--files")
	if entries := must(os.ReadDir(r.project)); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
	r.auto(0, "--continue")
	holds(t, r.last().texts("user"), "put the files back as they were before prompt p1")
}

func TestThePlanAndTheRequestSurviveASmallWindow(t *testing.T) {
	r := newRig(t)
	replies := []reply{plan("Find the egret: test -d .")}
	for _, digit := range "123456789" {
		replies = append(replies, bash("yes 第"+string(digit)+"行汉字 | head -2000"))
	}
	r.script(append(replies, complete(1))...)
	holds(t, r.auto(0, "--context", "8000", "--json", "-p", "Never touch the heron.").events("compact"), "before:")
	holds(t, r.last().body, "Never touch the heron.", "Find the egret", "test -d .")
	if shown := r.cairn(0, "show").stdout; strings.Count(shown, "第1行汉字") < 100 {
		t.Error("the stored history was cut")
	}
}

func TestEachStepInProgressHasItsPoint(t *testing.T) {
	r := newRig(t)
	r.script(plan("one", "two", "three"), write("a", "1"), call("todo_update", "id", 2, "status", "in_progress"), write("b", "2"),
		complete(3), complete(2), complete(1))
	r.auto(0)
	holds(t, r.cairn(1, "rewind", "3").stderr, "never in progress")
	r.cairn(0, "rewind", "2")
	r.wantFile("a", "1")
	r.wantFile("b", missing)
}

func TestAStepBeginsAfterTheCheckOfTheOneBefore(t *testing.T) {
	r := newRig(t)
	r.script(plan("one: true", "two"), call("todo_write", "todos", []object{{"content": "one", "status": "completed"}, {"content": "two", "status": "in_progress"}}), complete(2))
	r.auto(0)
	r.cairn(0, "rewind", "2")
	holds(t, r.cairn(0, "show").stdout, "1. [completed] one (model's check: true)\n2. [in_progress] two", "!rewound")
}

func TestAResumedStepKeepsTheTimeOfItsCheck(t *testing.T) {
	r := newRig(t)
	r.script(plan("slow: sleep 1", "quick"), complete(1), complete(2))
	r.auto(0)
	s := r.open("--continue").see("passed", "claimed")
	if !regexp.MustCompile(`passed no change +[1-9]`).MatchString(s.String()) {
		t.Error(s)
	}
}

func TestAnAddedFolderIsCheckedAgainAndRewound(t *testing.T) {
	r := newRig(t)
	r.put("~/lib/a", "old")
	r.script(plan("one: test -e ../lib/a"), complete(1), bash("rm ../lib/a"))
	holds(t, r.auto(3, "--add-dir", "../lib").stderr, "failing")
	r.cairn(0, "rewind", "p1")
	r.wantFile("~/lib/a", "old")
}

func TestChecksRunAgainAfterABackgroundCommand(t *testing.T) {
	r := newRig(t)
	r.put("a", "")
	r.script(plan("one: test -e a"), complete(1), call("bash", "command", "sleep 0.2; rm a", "background", true), call("job", "id", 1, "wait", 30))
	holds(t, r.auto(3).stderr, "failing")
}

func TestWhatNoSnapshotSawIsStated(t *testing.T) {
	r := newRig(t)
	r.env = append(r.env, "PATH="+t.TempDir())
	r.script(plan("one"), write("heron.txt", "1"), complete(1))
	holds(t, r.auto(0).stderr, "git is not on the PATH", "changes not recorded", "!no file changed")
	holds(t, r.cairn(0, "diff", "1").stderr, "Left out", "heron.txt")
	holds(t, r.cairn(0, "rewind", "1").stdout, "Left out", "heron.txt")

	r.script(plan("one"), write("egret.txt", "1"), complete(1))
	r.open("--mode", "edits", "go").see("claimed unrecorded", idle).send("/diff 1").see("Left out of the snapshots", "egret.txt")
}
