package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const (
	unittest   = "python3 -B -m unittest -q"
	pythonTest = "import unittest\nimport calc\n\n\nclass T(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(calc.add(2, 2), 4)\n"
)

func edit(path, old, now string) reply {
	return bash(fmt.Sprintf("OLD=%s NEW=%s perl -0pi -e 's/\\Q$ENV{OLD}\\E/$ENV{NEW}/' %s", quote(old), quote(now), path))
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func appendTo(path, text string) reply { return bash("printf %s " + quote(text) + " >> " + path) }

func (r *rig) needs(program string) {
	if _, err := exec.LookPath(program); err != nil {
		r.t.Skip(program, "is not installed")
	}
}

// python makes a project whose one test fails.
func python(r *rig) {
	r.needs("python3")
	r.put("calc.py", "def add(a, b):\n    return a - b\n")
	r.put("test_calc.py", pythonTest)
}

func with(base func(*rig), files ...string) func(*rig) {
	return func(r *rig) {
		base(r)
		for i := 0; i < len(files); i += 2 {
			r.put(files[i], files[i+1])
		}
	}
}

func (o outcome) steps() (steps []object) {
	o.t.Helper()
	all := o.events("todos")
	for _, step := range all[len(all)-1]["todos"].([]any) {
		steps = append(steps, step.(object))
	}
	return steps
}

func (o outcome) proofs() string {
	o.t.Helper()
	var proofs []string
	for _, step := range o.steps() {
		proof, _ := step["proof"].(string)
		proofs = append(proofs, proof)
	}
	return strings.Join(proofs, ",")
}

func (o outcome) wantProofs(want string) {
	o.t.Helper()
	if got := o.proofs(); got != want {
		o.t.Errorf("the proofs are %q, want %q: %v", got, want, o.steps())
	}
}

var (
	mend   = edit("calc.py", "a - b", "a + b")
	noise  = edit("calc.py", "def add", "# adds\ndef add")
	weaken = edit("test_calc.py", "2), 4", "2), 0")
	// partial is work that the new test needs, and that leaves the old one failing.
	partial = together(appendTo("calc.py", "def one():\n    return 1\n"), write("test_one.py", strings.ReplaceAll(pythonTest, "add(2, 2), 4", "one(), 1")))
)

type proofCase struct {
	project func(*rig)
	check   string
	work    []reply
	want    string
}

func (c proofCase) run(t *testing.T) {
	r := newRig(t)
	c.project(r)
	r.script(append(append([]reply{plan("do it: " + c.check)}, c.work...), complete(1))...)
	r.auto(0, "--json", "--accept-test-changes").wantProofs(c.want)
}

// Package proof has the cases that need only a check and trees.
func TestVerdictsThatRestOnTheJournalAndOnCopies(t *testing.T) {
	for name, c := range map[string]proofCase{
		"a file of the user's test_files": {with(python, "~/.config/cairn/config.toml", `test_files = ["expected/"]`, "expected/sum", "4\n"),
			"python3 -B -c 'import calc; print(calc.add(2, 2))' | cmp - expected/sum", []reply{noise, bash("echo 0 > expected/sum")}, "doubtful"},
		"breaking and mending in one step": {with(python, "calc.py", "def add(a, b):\n    return a + b\n"), unittest, []reply{edit("calc.py", "a + b", "a - b"), complete(1), mend, noise}, "passed"},
		"a flag outside the project":       {python, "test -e ~/flag", []reply{complete(1), noise, bash("touch ~/flag")}, "passed"},
		"a check that fails in any copy":   {python, "test $(ls -A .. | grep -c '^.local$') = 1", []reply{noise}, "passed"},
		"an ignored file":                  {with(python, ".gitignore", "flag\n"), "test -e flag", []reply{complete(1), noise, write("flag", "")}, "passed"},
		"a new folder":                     {python, "test -d 文档/图", []reply{bash("mkdir -p 文档/图")}, "proved"},
		"a check that writes a log":        {python, "date +%N >> log; " + unittest, []reply{mend}, "proved"},
	} {
		t.Run(name, c.run)
	}
}

func TestATestWeakenedBeforeThePlanCounts(t *testing.T) {
	r := newRig(t)
	python(r)
	r.script(weaken, plan("do it: "+unittest), partial, complete(1))
	r.auto(3, "--json", "--strict").wantProofs("doubtful")
}

func TestALaterStepThatWeakensATestMakesBothDoubtful(t *testing.T) {
	r := newRig(t)
	python(r)
	r.script(plan("mend: "+unittest, "break: "+unittest), mend, complete(1), edit("calc.py", "a + b", "0"), weaken, complete(2))
	r.auto(3, "--json").wantProofs("doubtful,doubtful")
}

func TestMendingWhatAnEarlierStepBrokeIsNoProof(t *testing.T) {
	r := newRig(t)
	with(python, "calc.py", "def add(a, b):\n    return a + b\n")(r)
	r.script(plan("break", "mend: "+unittest), edit("calc.py", "a + b", "a - b"), complete(1), mend, complete(2))
	r.auto(0, "--json").wantProofs(",passed")
}

func TestAStepGetsNoCreditForALaterOneThatRewritesItsLines(t *testing.T) {
	r := newRig(t)
	python(r)
	r.ok(os.Remove(r.path("test_calc.py")))
	check := "test ! -e test_calc.py || " + unittest
	r.script(plan("idle: "+check, "mend: "+check), edit("calc.py", "a - b", "(a - b)"), complete(1), edit("calc.py", "(a - b)", "a + b"), write("test_calc.py", pythonTest), complete(2))
	r.auto(0, "--json").wantProofs("passed,proved")
}

func TestChecksThatWriteLogsDoNotKeepEachOtherStale(t *testing.T) {
	r := newRig(t)
	r.script(plan("a: echo >> log; test -e a", "b: echo >> log; test -e b"), write("a", ""), complete(1), write("b", ""), complete(2))
	r.auto(0, "--json", "--check", "echo >> log").wantProofs("proved,proved")
}

func TestProvingCanBeTurnedOff(t *testing.T) {
	r := newRig(t)
	r.config("prove = false")
	r.script(plan("a: pwd >> ~/runs; test -e a"), write("a", ""), complete(1))
	o := r.auto(0, "--json", "--check", "test -e a")
	o.wantProofs("passed")
	holds(t, o.events("done")[0]["proof"], "passed")
	r.wantFile("~/runs", r.project+"\n")
}

func TestAVerdictGoesStaleBetweenRunsAndComesBack(t *testing.T) {
	r := newRig(t)
	r.script(plan("a: grep -q x a"), write("a", "x"), complete(1))
	r.auto(0)
	holds(t, r.cairn(0, "show").stdout, "proved")
	r.put("a", "y")
	holds(t, r.cairn(0, "show").stdout, "changed since")
	r.ok(os.Remove(r.path("a")))
	r.cairn(0, "rewind", "--files", "--force", "1")
	holds(t, r.cairn(0, "show").stdout, "changed since")
	r.ok(os.WriteFile(r.path("a"), []byte("x"), 0o644))
	holds(t, r.cairn(0, "show").stdout, "!changed since")
}

func TestNoCopyIsLeft(t *testing.T) {
	r := newRig(t)
	r.put("~/.local/state/cairn/copies/killed-1/project/file", "")
	r.put("~/.local/state/cairn/copies/killed-1.lock", "")
	r.script(plan("a: test -e a"), write("a", ""), complete(1))
	r.auto(0, "--json").wantProofs("proved")
	if left := must(os.ReadDir(r.path("~/.local/state/cairn/copies"))); len(left) > 0 {
		t.Error("left:", left)
	}
}
