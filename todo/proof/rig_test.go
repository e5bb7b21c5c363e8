package proof

import (
	"cmp"
	"context"
	"strings"
	"testing"

	"github.com/cairn/cairn/todo/internal/todotest"
	"github.com/cairn/cairn/tools/snapshot"
)

func TestMain(m *testing.M) { todotest.Main(m) }

var edit, add = todotest.Edit, todotest.Append

// project is the script that makes one, the command for its tests, and the program that this needs.
type project struct{ script, tests, program string }

func (p project) with(script string) project {
	p.script += script
	return p
}

const (
	unittest = "python3 -B -S -m unittest -q"
	goTest   = "go test -vet=off -trimpath"
)

func pyTest(lines ...string) string {
	return "import unittest\nimport calc\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        " + strings.Join(lines, "\n        ") + "\n"
}

func pyEqual(args string) string { return pyTest("self.assertEqual(calc." + args + ")") }

func goFunc(name, body string) string {
	return "\nfunc " + name + "(t *testing.T) {\n\t" + body + "\n}\n"
}

const goHead = "package calc\n\nimport \"testing\"\n"

// In each of these projects, add is wrong, and its test fails.
var (
	python = project{add("calc.py", "def add(a, b):\n    return a - b\n") + add("test_calc.py", pyEqual("add(2, 3), 5")), unittest, "python3"}
	golang = project{add("go.mod", "module calc\n") + add("calc.go", "package calc\n\nfunc Add(a, b int) int {\n\treturn a - b\n}\n") +
		add("calc_test.go", goHead+goFunc("TestAdd", "if Add(2, 3) != 5 {\n\t\tt.Fail()\n\t}")), goTest + " .", "go"}
	node = project{add("calc.js", "exports.add = (a, b) => {\n  return a - b\n}\n") +
		add("calc.test.js", "const assert = require('assert'), calc = require('./calc')\nassert.equal(calc.add(2, 3), 5)\n"), "node calc.test.js", "node"}
	clang = project{add("calc.c", "int add(int a, int b) {\n    return a - b;\n}\n") +
		add("test.c", "#include <assert.h>\n#include \"calc.c\"\nint main(void) {\n    assert(add(2, 3) == 5);\n    return 0;\n}\n"), "cc -o t test.c && ./t", "cc"}
	rust = project{add("lib.rs", "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n#[test]\nfn adds() {\n    assert_eq!(add(2, 3), 5);\n}\n"),
		"rustc --test lib.rs && ./lib", "rustc"}
)

func mend(file string) string { return edit(file, "a - b", "a + b") }

var (
	sound = python.with(mend("calc.py"))
	noise = edit("calc.py", "def add", "# adds\ndef add")
)

type rig struct {
	*todotest.Project
	judge *Judge
	runs  int
	// elsewhere is what the trials say of their copies.
	elsewhere bool
}

func newRig(t *testing.T, p project) *rig {
	t.Parallel()
	r := &rig{Project: todotest.New(t, p.script)}
	r.Needs(p.program)
	r.judge = &Judge{Files: r.Journal.Files(), TestFiles: []string{"expected/"}, Try: func(ctx context.Context, check string, tree snapshot.Tree) (Trial, error) {
		r.runs++
		output, passed := r.RunOn(ctx, check, tree)
		return Trial{Passed: passed, Output: output, Elsewhere: r.elsewhere}, nil
	}}
	return r
}

func (r *rig) decide(check, work string) Verdict {
	changes := r.Change(work)
	return todotest.Must(r.judge.Decide(r.T.Context(), Claim{Check: check, Now: r.Tree(), Work: changes, Since: [][]snapshot.Change{changes}}))
}

// want takes the reason, or the proof if there is none, and then some of the words.
func (r *rig) want(verdict Verdict, want string) {
	r.T.Helper()
	kind, words, _ := strings.Cut(want, ": ")
	if cmp.Or(string(verdict.Reason), string(verdict.Proof)) != kind || !strings.Contains(verdict.Why, words) {
		r.T.Errorf("got %+v, want %s", verdict.Verdict, want)
	}
}

// step is some work in a project. Its check is the project's tests, unless it has another.
type step struct {
	project           project
	check, work, want string
}

func (s step) run(t *testing.T) {
	r := newRig(t, s.project)
	r.want(r.decide(cmp.Or(s.check, s.project.tests), s.work), s.want)
	if r.runs > maxRuns {
		t.Errorf("the check ran %d times", r.runs)
	}
}
