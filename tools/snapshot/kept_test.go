package snapshot

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const ignoring = "printf '.env\ndata/\n*.log\ntarget/\n' > .gitignore; echo key > .env; mkdir -p data/raw target; echo 1 > data/raw/a; touch target/built; "

func TestIgnoredFilesComeBackButAreNoWork(t *testing.T) {
	for _, script := range []string{"echo other > .env", "rm data/raw/a", "rm -r data .env", "mv data/raw data/old; echo 2 > data/new", "mv .env plain", "git init -q; git clean -fdxq -e target -e .gitignore; rm -rf .git"} {
		p := newProject(t, ignoring)
		before := contents(p.root)
		entry := p.command(script)
		equal(t, len(entry.Ignored) > 0 && len(entry.Skipped) == 0, true)
		equal(t, slices.DeleteFunc(Paths(must(p.Changes([]int{0}))), func(path string) bool { return path == "plain" }), []string{})
		after := contents(p.root)
		p.restart()
		equal(t, must(p.restore(0, false)).Whole(), true)
		p.want(before)
		must(p.restore(1, false))
		p.want(after)
	}
}

func TestATreeDoesNotSeeIntoWhatIsIgnored(t *testing.T) {
	p := newProject(t, ignoring)
	before := p.now()
	p.command("echo other > .env; rm data/raw/a")
	equal(t, p.now().Version(), before.Version())
	equal(t, p.now().Since(before), Difference{})
}

func TestAnIgnoredFileThatHasChangedSinceStaysAndStopsNothing(t *testing.T) {
	p := newProject(t, ignoring)
	p.command("echo 1 > server.log; touch work")
	p.user("echo 2 >> server.log")
	plan := must(p.restore(0, false))
	equal(t, fmt.Sprint(plan.Unsure, plan.Whole(), plan.Files), "[server.log] false [{work 0 0}]")
}

func TestWhatIsBeyondTheLimitsIsKnownBeforehand(t *testing.T) {
	p := newProject(t, ignoring+fmt.Sprintf("git init -q; git init -q data/clone; truncate -s 17M large data/large; mkdir many.log; cd many.log; touch $(seq %d)", maxKeptInFolder))
	unsaved := strings.ReplaceAll(fmt.Sprint(must(p.Unsaved(t.Context()))), must(p.project())+"/", "")
	equal(t, unsaved, "[.git large data/clone/.git data/large many.log]")
	equal(t, p.command("rm -rf data/large many.log/1 .git").Skipped, []string{".git", "data/large", "many.log"})
}

func TestWhatChangesBesideABackgroundCommandComesBackByForce(t *testing.T) {
	p := newProject(t, "echo 1 > gone; echo 1 > changed; echo 1 > edited")
	before, running := contents(p.root), true
	must(p.Record(t.Context(), Call{Anywhere: true, Background: func() bool { return running }}, func() {}))
	p.edit("edited", "2")
	p.user("rm gone; echo 2 > changed")
	running = false
	check(p.CatchUp(t.Context()))
	p.user("touch later")
	check(p.CatchUp(t.Context()))
	equal(t, Paths(must(p.Changes(p.Standing()))), []string{"edited"})
	equal(t, must(p.Preview(0)).Unsure, []string{"changed"})
	p.user("rm later")
	must(p.restore(0, true))
	p.want(before)
}

func TestAForbiddenChangeDoesNotStand(t *testing.T) {
	p := newProject(t, "echo b.lock > .gitignore; echo 1 > a.lock; echo 1 > b.lock; echo 1 > free")
	call := Call{Anywhere: true, Forbidden: func(path string) bool { return strings.HasSuffix(path, ".lock") }}
	entry := must(p.Record(t.Context(), call, func() { p.user("echo 2 | tee a.lock b.lock c.lock free") }))
	equal(t, must(p.TakeBackForbidden(t.Context(), call, entry)).Paths, []string{"a.lock", "b.lock", "c.lock"})
	p.user(`test "$(cat *.lock free | xargs)" = "1 1 2"`)
}

func TestOnlyWorkThatWasCommittedIsCalledSo(t *testing.T) {
	p := newProject(t, "git init -q; echo old > lost; "+commitAll+"; echo mine > lost")
	script := "git reset -q --hard; echo new > made; " + commitAll
	must(p.Record(t.Context(), Call{Anywhere: true, Command: script}, func() { p.user(script) }))
	equal(t, must(p.Preview(0)).Committed, []string{"made"})
}

func TestARestoreSaysThatItLeavesHeadElsewhere(t *testing.T) {
	p := newProject(t, "git init -q; touch a; "+commitAll+"; git branch old; touch b; "+commitAll)
	p.run("touch c; " + commitAll)
	equal(t, must(p.Preview(0)).Whole(), true)
	p.run("git checkout -q old")
	equal(t, strings.HasPrefix(fmt.Sprint(must(p.Preview(0)).Skipped), "[(git's HEAD, which was at "), true)
}

func TestARestoreKeepsAFilesAttributes(t *testing.T) {
	p := newProject(t, "echo 1 > f")
	if err := unix.Setxattr(p.root+"/f", "user.mark", []byte("x"), 0); err != nil {
		t.Skip(err)
	}
	p.command("echo 2 > f")
	must(p.restore(0, false))
	equal(t, fmt.Sprint(must(unix.Getxattr(p.root+"/f", "user.mark", nil)), " ", string(must(os.ReadFile(p.root+"/f")))), "1 1\n")
}
