package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/tools"
)

// team has the model send lead's replies, and for a subagent whose prompt holds JOB-name, those of jobs[name].
func (r *rig) team(lead []reply, jobs map[string][]reply) {
	r.respond(func(req request) reply {
		replies, round := lead, len(req.texts("assistant"))
		for name, job := range jobs {
			if strings.Contains(req.texts("user")[0], "JOB-"+name) {
				replies = job
			}
		}
		if round < len(replies) {
			return replies[round]
		}
		return say("Done.")
	})
}

func handOut(names ...string) (all reply) {
	for i, name := range names {
		all = together(all, call("task", "prompt", "JOB-"+name, "step", i+1))
	}
	return all
}

// after is a command that waits until another has passed.
func after(condition, command string) reply {
	return bash("until " + condition + "; do sleep 0.02; done; " + command)
}

// userDoes runs a command in the real project once a condition holds there, and then makes ~/done. No copy can see that folder.
func (r *rig) userDoes(condition, command string) {
	cmd := exec.CommandContext(r.t.Context(), "sh", "-c", "until "+condition+"; do sleep 0.02; done; "+command+"; touch ~/done")
	cmd.Dir, cmd.Env = r.project, []string{"HOME=" + r.path("~/"), "PATH=" + os.Getenv("PATH")}
	r.ok(cmd.Start())
	r.t.Cleanup(func() { _ = cmd.Wait() })
}

func (r *rig) toolResults() string { return strings.Join(r.last().texts("tool"), "\n") }

func TestStepsWorkAtOnceAndEachIsOneEntry(t *testing.T) {
	r := newRig(t)
	r.put("f", "1\n\n2\n3\n")
	r.userDoes("grep -q one f", "echo user >> f")
	r.team([]reply{plan("a: grep -q one f", "b: grep -q two f"), handOut("a", "b")}, map[string][]reply{
		"a": {bash("touch ~/a"), after("test -e ~/b", "echo one > a"), edit("f", "1", "one")},
		"b": {bash("touch ~/b"), after("test -e ~/done", ":"), edit("f", "2", "two")},
	})
	o := r.auto(0, "--json")
	o.wantProofs("proved,proved")
	r.wantFile("f", "one\n\ntwo\n3\nuser\n")
	holds(t, r.cairn(0, "diff", "2").stdout, "+two", "!+one", "!+user")
	for _, usage := range o.events("usage") {
		if usage["step"] == 2.0 {
			return
		}
	}
	t.Error("no tokens were charged to step 2")
}

func TestARewindToAMergedStepKeepsThoseMergedBeforeAndDoesNotMergeAgain(t *testing.T) {
	r := newRig(t)
	r.userDoes("test -e b", ":")
	r.team([]reply{plan("a: test -e a", "b: test -e b"), handOut("a", "b")},
		map[string][]reply{"a": {after("test -e ~/done", "touch a")}, "b": {write("b", "")}})
	r.auto(0)
	r.cairn(0, "rewind", "1")
	r.script()
	steps := r.auto(3, "--continue", "--json").steps()
	r.wantFile("a", missing)
	r.wantFile("b", "")
	holds(t, steps[0], "in_progress", "!delegated")
}

func TestAStepThatBreaksOnTheMergedProjectNeverReachesTheProject(t *testing.T) {
	r := newRig(t)
	r.userDoes("test -e a", ":")
	r.team([]reply{plan("a: test -e a", "b: test -e b && test ! -e a"), handOut("a", "b")},
		map[string][]reply{"a": {after("test -e ~/b", "touch a")}, "b": {bash("touch ~/b"), after("test -e ~/done", "echo mine > b")}})
	r.auto(3, "--json").wantProofs("proved,")
	r.wantFile("b", missing)
	holds(t, r.toolResults(), "not on the merged project", "+mine")
}

func TestARetryStartsFromTheNewBaseAndKnowsTheLastTry(t *testing.T) {
	r := newRig(t)
	r.put("f", "old\n")
	r.userDoes("test -e ~/begun", "echo user > f")
	r.team([]reply{plan("a: grep -q mine f"), handOut("a"), handOut("b")},
		map[string][]reply{"a": {bash("echo mine > f; touch ~/begun; until test -e ~/done; do sleep 0.02; done")}, "b": {bash("echo mine >> f")}})
	r.auto(0, "--json").wantProofs("proved")
	r.wantFile("f", "user\nmine\n")
	holds(t, r.toolResults(), "a conflict in f")
	holds(t, r.sent()[5].texts("user"), "An earlier try", "+mine")
}

func TestASubagentIsSentBackWhileItsCheckFails(t *testing.T) {
	r := newRig(t)
	r.team([]reply{plan("a: test -e a"), handOut("a")}, map[string][]reply{"a": {say("All done."), write("a", "")}})
	r.auto(0, "--json").wantProofs("proved")
	holds(t, r.sent()[3].texts("user"), "your step's check `test -e a` fails")
}

func TestASubagentThatWeakensItsOwnFailedTestIsDoubted(t *testing.T) {
	r := newRig(t)
	python(r)
	r.ok(os.Remove(r.path("test_calc.py")))
	r.team([]reply{plan("a: " + unittest), handOut("a")}, map[string][]reply{"a": {write("test_calc.py", pythonTest), say("Done."), weaken}})
	r.auto(3, "--json").wantProofs("doubtful")
}

func TestACopyKeepsCallsOutOfTheProjectAndUnderItsRulesAndHooks(t *testing.T) {
	r := newRig(t)
	if err := tools.CheckSandbox(); err != nil {
		t.Skip(err)
	}
	r.put("secret", "hush")
	r.put(".gitignore", "node_modules/\n")
	for n := range 600 {
		r.put(fmt.Sprintf("node_modules/dep/%d.js", n), "dependency")
	}
	r.config("deny = ['read(secret)']\n[[hooks]]\nevent = 'PostToolUse'\nmatch = 'write'\ncommand = 'echo hooked >> a'\n")
	r.team([]reply{plan("a: grep -q hooked a"), handOut("a")}, map[string][]reply{"a": {
		write(r.path("leak"), ""), bash("touch " + r.path("leak")), bash("rm -f leak"), bash("echo leak > node_modules/dep/1.js"), write("node_modules/dep/2.js", "leak"),
		call("read", "path", "secret"), bash("ln -s " + r.path("secret") + " link"), call("read", "path", "link"), bash("rm link; mktemp"),
		call("read", "path", "node_modules/dep/3.js"), write("a", ""),
	}})
	r.cairn(0, "--mode", "auto", "--json", "-p", "Go.").wantProofs("proved")
	r.wantFile("leak", missing)
	r.wantFile("node_modules/dep/1.js", "dependency")
	r.wantFile("node_modules/dep/2.js", "dependency")
	sent := r.sent()
	holds(t, sent[len(sent)-2].texts("tool"), "is shared with the user's own folder", "dependency", "!mktemp:", "!hush")
}

func TestNewIgnoredFilesAreMergedAndDependenciesAreNamed(t *testing.T) {
	r := newRig(t)
	r.put(".gitignore", "*.local\n")
	r.put("old.local", "")
	r.team([]reply{plan("a: date > stamp; test -e a"), handOut("a")}, map[string][]reply{"a": {write("a.local", "x"), bash("touch a b.local; echo x > old.local; mkdir node_modules")}})
	r.auto(0)
	r.wantFile("a.local", "x")
	r.wantFile("b.local", "")
	holds(t, r.toolResults(), "Left out, being ignored: node_modules, old.local.")
}

func TestAKillAfterAMergeLosesNothing(t *testing.T) {
	r := newRig(t)
	check := `test -e a && { test ! -e .mypy_cache || test -e ~/killed || { touch ~/checking; sleep 60; }; }`
	r.put(".mypy_cache/only-in-the-project", "")
	r.team([]reply{plan("a: "+check, "b: test -e b"), handOut("a", "b")},
		map[string][]reply{"a": {after("test -e ~/b", "touch a")}, "b": {bash("touch ~/b"), after("test -e ~/checking", "touch b")}})
	cmd := r.command("--mode", "auto", "--no-sandbox", "-p", "Go.")
	r.ok(cmd.Start())
	delivered := func() bool {
		logs, _ := filepath.Glob(r.path("~/.local/state/cairn/*/*/*.jsonl"))
		return slices.ContainsFunc(logs, func(log string) bool { return strings.Contains(string(must(os.ReadFile(log))), `{"step":2,"child"`) })
	}
	if !eventually(delivered) {
		t.Fatal("step 2 never passed")
	}
	r.ok(cmd.Process.Signal(syscall.SIGKILL))
	_ = cmd.Wait()
	r.put("~/killed", "")
	r.wantFile("b", missing)
	r.script()
	r.auto(0, "--continue", "--json").wantProofs("proved,proved")
	holds(t, r.cairn(0, "diff", "1").stdout, "b/a", "!b/b")
	if left := must(os.ReadDir(r.path("~/.local/state/cairn/copies"))); len(left) > 0 {
		t.Error("left:", left)
	}
}

// attempts has each attempt do the next of works, and then answer.
func (r *rig) attempts(works ...reply) {
	r.respond(func(req request) (next reply) {
		if len(req.texts("assistant")) > 0 || len(works) == 0 {
			return say("Done.")
		}
		next, works = works[0], works[1:]
		return next
	})
}

func TestTheBestAttemptIsMergedAndAllAreCounted(t *testing.T) {
	r := newRig(t)
	python(r)
	r.config("parallel = 1")
	r.attempts(weaken, noise, mend, bash("touch ~/late"))
	o := r.auto(0, "--json", "--strict", "--attempts", "4", "--check", unittest)
	holds(t, o.events("done")[0], "proof:proved")
	r.wantFile("test_calc.py", pythonTest)
	r.wantFile("calc.py", "def add(a, b):\n    return a + b\n")
	r.wantFile("~/late", missing)
	if counted, sent := len(o.events("usage")), len(r.sent()); counted != sent {
		t.Errorf("%d of %d requests are counted", counted, sent)
	}
}

func TestAttemptsThatWaitStartInOrder(t *testing.T) {
	r := newRig(t)
	r.config("parallel = 1")
	r.attempts(write("a", "1"), write("a", "2"), write("a", "3"), write("a", "4"), write("a", "5"), write("a", "6"))
	holds(t, r.auto(0, "--attempts", "8", "--check", "grep -q 6 a").stderr, "Attempt 6 of 8 is merged")
}

func TestIfNoAttemptPassesEachCanBeRead(t *testing.T) {
	r := newRig(t)
	r.attempts(write("a", "one\n"), write("a", "two\n"))
	answer := r.auto(3, "--attempts", "2", "--check", "false").stdout
	r.wantFile("a", missing)
	var diffs string
	for _, part := range strings.Split(answer, "(cairn show ")[1:] {
		id, _, _ := strings.Cut(part, ")")
		diffs += r.cairn(0, "diff", "--resume", id).stdout
		holds(t, r.cairn(0, "show", id).stdout, "Do the task.")
		holds(t, r.cairn(1, "rewind", "--resume", id, "p1").stderr, "worked in a copy")
	}
	holds(t, diffs, "+one", "+two")
	holds(t, r.cairn(2, "--attempts", "2", "-p", "Go.").stderr, "--attempts needs --check")
}

func TestAttemptsThatCannotReachTheModelAreAnError(t *testing.T) {
	r := newRig(t)
	r.respond(func(request) reply { return reply{status: 401, text: "bad key"} })
	holds(t, r.auto(1, "--attempts", "2", "--check", "true").stderr, "bad key")
}
