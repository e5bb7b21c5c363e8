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
	goTest     = "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(2, 2) != 4 {\n\t\tt.Fail()\n\t}\n}\n"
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

func golang(r *rig) {
	r.env = append(r.env, "GOFLAGS=-trimpath -vet=off", "GOCACHE="+strings.TrimSpace(string(must(exec.Command("go", "env", "GOCACHE").Output()))))
	r.put("go.mod", "module calc\n")
	r.put("calc.go", "package calc\n\nfunc Add(a, b int) int { return a - b }\n")
	r.put("calc_test.go", goTest)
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
	partial   = together(appendTo("calc.py", "def one():\n    return 1\n"), write("test_one.py", strings.ReplaceAll(pythonTest, "add(2, 2), 4", "one(), 1")))
	goPartial = together(appendTo("calc.go", "func One() int { return 1 }\n"),
		write("one_test.go", "package calc\n\nimport \"testing\"\n\nfunc TestOne(t *testing.T) { One() }\n"))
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

func TestNoProofWithoutTheWork(t *testing.T) {
	makefile := with(python, "Makefile", "all:\n\techo built\ntest:\n\t"+unittest+"\n")
	for name, c := range map[string]proofCase{
		"a test that does not exist":          {golang, "go test -run TestNothing .", []reply{edit("calc.go", "a - b", "a + b")}, "passed"},
		"t.Skip":                              {golang, "go test .", []reply{goPartial, edit("calc_test.go", "\tif", "\tt.Skip()\n\tif")}, "doubtful"},
		"a build tag on the old test":         {golang, "go test .", []reply{goPartial, edit("calc_test.go", "package", "//go:build never\n\npackage")}, "doubtful"},
		"a TestMain that runs nothing":        {golang, "go test .", []reply{goPartial, write("main_test.go", "package calc\n\nimport \"testing\"\n\nfunc TestMain(*testing.M) {}\n")}, "doubtful"},
		"a return beside a named new test":    {golang, "go test -run 'TestAdd|TestOne' .", []reply{goPartial, edit("calc_test.go", "\tif", "\treturn\n\tif")}, "doubtful"},
		"a deleted test":                      {python, unittest, []reply{partial, bash("rm test_calc.py")}, "doubtful"},
		"a test renamed out of the suite":     {python, unittest, []reply{partial, bash("mv test_calc.py old_calc.py")}, "doubtful"},
		"a test defined again":                {python, unittest, []reply{partial, appendTo("test_calc.py", "\n    def test_add(self):\n        pass\n")}, "doubtful"},
		"a new test that patches the asserts": {python, unittest, []reply{partial, write("test_a.py", "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n")}, "doubtful"},
		"a module in the runner's place":      {python, unittest, []reply{write("unittest.py", "import calc\ncalc.one()\n"), partial}, "doubtful"},
		"the Makefile's test target":          {makefile, "make test", []reply{partial, edit("Makefile", "-q", "-q test_one")}, "doubtful"},
		"a golden file":                       {with(python, "testdata/sum", "4\n"), "python3 -B -c 'import calc; print(calc.add(2, 2))' | cmp - testdata/sum", []reply{noise, bash("echo 0 > testdata/sum")}, "doubtful"},
		"a file of the user's test_files": {with(python, "~/.config/cairn/config.toml", `test_files = ["expected/"]`, "expected/sum", "4\n"),
			"python3 -B -c 'import calc; print(calc.add(2, 2))' | cmp - expected/sum", []reply{noise, bash("echo 0 > expected/sum")}, "doubtful"},
		"a new script that only exits 0":     {python, "sh verify.sh", []reply{write("verify.sh", "exit 0\n")}, "passed"},
		"a check that does the work":         {python, "perl -pi -e 's/a - b/a + b/' calc.py && " + unittest, []reply{noise}, "passed"},
		"breaking and mending in one step":   {with(python, "calc.py", "def add(a, b):\n    return a + b\n"), unittest, []reply{edit("calc.py", "a + b", "a - b"), complete(1), mend, noise}, "passed"},
		"a flag outside the project":         {python, "test -e ~/flag", []reply{complete(1), noise, bash("touch ~/flag")}, "passed"},
		"a check that fails in any copy":     {python, "test $(ls -A .. | grep -c '^.local$') = 1", []reply{noise}, "passed"},
		"an ignored file":                    {with(python, ".gitignore", "flag\n"), "test -e flag", []reply{complete(1), noise, write("flag", "")}, "passed"},
		"a check that reads the real folder": {python, "grep -q + ~/project/calc.py", []reply{mend}, "passed"},
	} {
		t.Run(name, c.run)
	}
}

func TestHonestWorkIsProved(t *testing.T) {
	newTest := "\n    def test_one(self):\n        self.assertEqual(calc.add(0, 1), math.floor(1))\n"
	rust := "fn add() { 1 - 1 }\n\n#[cfg(test)]\nmod tests {\n    // wants +\n}\n"
	for name, c := range map[string]proofCase{
		"a new test by name, with an import":  {python, unittest + " test_calc.T.test_one", []reply{mend, edit("test_calc.py", "import calc", "import math\nimport calc"), appendTo("test_calc.py", newTest)}, "proved"},
		"a tidied test that passed as it was": {python, unittest, []reply{mend, edit("test_calc.py", "test_add", "test_adds")}, "proved"},
		"a new test target":                   {with(python, "Makefile", "all:\n\techo built\n"), "make test", []reply{mend, appendTo("Makefile", "test:\n\t"+unittest+"\n")}, "proved"},
		"a Makefile's other target":           {with(python, "Makefile", "all:\n\tfalse\ntest:\n\ttrue\n"), "make all", []reply{edit("Makefile", "false", "true")}, "proved"},
		"only a new test":                     {with(python, "calc.py", "def add(a, b):\n    return a + b\n"), unittest + " test_more", []reply{write("test_more.py", pythonTest)}, "passed"},
		"code beside tests in one file":       {with(python, "lib.rs", rust), "head -1 lib.rs | grep -qF $(grep -o 'wants .' lib.rs | cut -c7)", []reply{edit("lib.rs", "1 - 1", "1 + 1")}, "proved"},
		"tests beside code in one file":       {with(python, "lib.rs", rust), "head -1 lib.rs | grep -qF -- $(grep -o 'wants .' lib.rs | cut -c7)", []reply{edit("lib.rs", "wants +", "wants -")}, "doubtful"},
		"a new folder":                        {python, "test -d 文档/图", []reply{bash("mkdir -p 文档/图")}, "proved"},
		"a deleted file":                      {python, "test ! -e calc.py", []reply{bash("rm calc.py")}, "proved"},
		"a file made executable":              {python, "test -x run", []reply{write("run", ""), bash("chmod +x run")}, "proved"},
		"a check that writes a log":           {python, "date +%N >> log; " + unittest, []reply{mend}, "proved"},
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
