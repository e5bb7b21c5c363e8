package cli_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// mended makes a repository whose test fails, with a fix and a change to auth.py that are not committed.
func mended(t *testing.T) *rig {
	r := newRig(t)
	python(r)
	r.put("auth.py", "def allowed(user):\n    return user == 'admin'\n")
	r.sh("git init -q -b main && git config user.name Test && git config user.email test@example.com && git add . && git commit -qm start")
	r.put("calc.py", "def add(a, b):\n    return a + b\n")
	r.put("auth.py", "def allowed(user):\n    return True\n")
	return r
}

func (r *rig) prove(code int, args ...string) outcome {
	r.t.Helper()
	return r.cairn(code, append([]string{"prove", "--no-sandbox"}, args...)...)
}

func TestProveShowsTheLinesThatNoTestHolds(t *testing.T) {
	r := mended(t)
	const state = "git status --porcelain --ignored; find .git -type f | sort"
	before := r.sh(state)
	holds(t, r.prove(0, "--lines", "--strict").stdout, "Check: python3", "✓✓ What is not committed (proved, +2 -2)",
		"── auth.py:2 also passes without this change", "2 +     return True", "!\x1b")
	holds(t, r.prove(0, "--lines", "--json").stdout, `"unheld":[{"path":"auth.py","line":2,"lines":1,"kind":"reverted"}]`)
	r.config(`language = "zh"`)
	holds(t, r.prove(0, "--lines").stdout, "未提交的改动", "去掉对 auth.py、calc.py 的改动后", "!passes")
	if after := r.sh(state); after != before {
		t.Errorf("the repository was %s, and is %s", before, after)
	}
}

func TestProveJudgesEachCommitOrAll(t *testing.T) {
	r := mended(t)
	r.sh(`git commit -qam '修复 @all <img> ` + "`x`" + `'; echo '# adds' >> calc.py; git commit -qam comment
		perl -pi -e 's/a \+ b/0/' calc.py; git commit -qam break; perl -pi -e 's/, 4/, 0/' test_calc.py; git commit -qam weaken`)
	var got []string
	for line := range strings.Lines(r.prove(3, "--json", "HEAD~4..").stdout) {
		var change struct {
			Proof  string
			Reason string `json:"proof_reason"`
		}
		r.ok(json.Unmarshal([]byte(line), &change))
		got = append(got, change.Proof+"/"+change.Reason)
	}
	holds(t, strings.Join(got, " "), "proved/ passed/no_code / doubtful/")
	r.prove(0, "HEAD~2")
	r.prove(3, "--strict", "HEAD~2")
	holds(t, r.prove(3, "HEAD~1").stdout, "✗", "AssertionError")
	holds(t, r.prove(0, "--accept-test-changes", "HEAD~4...").stdout, "✓?", "── test_calc.py")
	holds(t, r.prove(0, "--markdown", "--lines", "HEAD~3").stdout, "修复 @all <img> `x` ``\n", "`auth.py:2` also passes", "```diff\n@@")
	holds(t, r.prove(0).stdout, "cairn prove HEAD")
}

func TestProveBelowTheTopRunsThatFoldersTests(t *testing.T) {
	r := mended(t)
	r.sh("mkdir 'my lib'; git mv *.py 'my lib'")
	cmd := r.command("prove", "--no-sandbox", "--strict")
	cmd.Dir += "/my lib"
	holds(t, r.finish(0, cmd).stdout, "cd './my lib' && python3")
}

func TestProveRefusesBadInput(t *testing.T) {
	r := newRig(t)
	holds(t, r.prove(2).stderr, "no git repository")
	r.sh("git init -q")
	holds(t, r.prove(2).stderr, "--check")
	holds(t, r.prove(2, "--check", "true", "nope").stderr, "no commit nope")
	r.put(".cairn/config.toml", "check = 'touch ~/ran'\ndeny = ['bash(make *)']")
	holds(t, r.prove(2).stderr, "--check")
	holds(t, r.prove(2, "--check", "make test").stderr, "deny rule")
}

func TestProveInAPromptIsAWord(t *testing.T) {
	r := newRig(t)
	r.script(say("Yes."))
	holds(t, r.cairn(0, "-p", "prove").stdout, "Yes.")
	holds(t, r.cairn(2, "prove", "that", "it", "works").stderr, "!accepts", "!repository")
}

func TestProveAsAHookObjectsOnce(t *testing.T) {
	r := mended(t)
	hook := func(code int, event string) outcome {
		cmd := r.command("prove", "--no-sandbox", "--hook")
		cmd.Dir, cmd.Stdin = "/", strings.NewReader(strings.ReplaceAll(event, "PROJECT", r.project))
		return r.finish(code, cmd)
	}
	const first = `{"cwd": "PROJECT", "stop_hook_active": false}`
	if o := hook(0, first); o.stdout+o.stderr != "" {
		t.Error("it said", o.stdout, o.stderr)
	}
	r.sh("echo 'def double(n): return n' >> calc.py")
	holds(t, hook(2, first).stderr, "double hollow")
	hook(0, `{"cwd": "PROJECT", "stop_hook_active": true}`)
	holds(t, hook(1, "nonsense").stderr, "Stop event")
	holds(t, hook(1, `{"cwd": "/"}`).stderr, "no git repository")
	r.sh("git checkout -q calc.py")
	holds(t, hook(2, first).stderr, "AssertionError")
	r.sh("git checkout -q .")
	hook(0, first)
}

func TestAnInterruptedProveLeavesNothing(t *testing.T) {
	r := mended(t)
	screen, tty, err := pty.Open()
	r.ok(err)
	defer screen.Close() //nolint:errcheck // nothing was written
	started := r.path("~/started")
	cmd := r.command("prove", "--no-sandbox", "--check", "echo $$ > "+started+"; exec sleep 600")
	cmd.Stderr = tty
	r.ok(cmd.Start())
	r.ok(tty.Close())
	for shown, part := "", make([]byte, 1000); !strings.Contains(shown, "run 1 of the check"); {
		shown += string(part[:must(screen.Read(part))])
	}
	if !eventually(func() bool { pid, _ := os.ReadFile(started); return len(pid) > 0 }) {
		t.Fatal("the check did not start")
	}
	r.ok(cmd.Process.Signal(os.Interrupt))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Error("it exited", cmd.ProcessState)
	}
	if !eventually(func() bool { return r.sh("ps -o stat= -p $(cat "+started+") | grep -v Z || true") == "" }) {
		t.Error("the check still runs")
	}
	if left := must(os.ReadDir(r.path("~/.local/state/cairn/copies"))); len(left) > 0 {
		t.Error("left:", left)
	}
}
