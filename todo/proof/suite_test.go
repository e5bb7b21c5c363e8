package proof

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/todo/internal/todotest"
)

func (r *rig) prompt(work string) Prompt {
	changes := r.Change(work)
	return Prompt{Now: r.Tree(), Changes: changes, Unaccepted: changes}
}

func TestOldTests(t *testing.T) {
	one := add("calc.py", "\n\ndef one():\n    return 1\n") + add("test_one.py", strings.Replace(pyEqual("one(), 1"), "test_it", "test_one", 1))
	breaks := edit("calc.py", "return 1", "return 2")
	for name, c := range map[string]struct {
		project                    project
		suite, work, broken, doubt string
	}{
		"nothing is broken":              {sound, unittest, noise + add("test_new.py", pyTest("assert False")), "", ""},
		"a test is broken":               {sound, unittest, breaks, "test_one", ""},
		"it is broken and deleted":       {sound, unittest, breaks + "rm test_one.py", "", "test_one.py put back"},
		"another failed before":          {python, unittest, breaks + "rm test_one.py", "", "test_one.py put back"},
		"another is mended":              {python, unittest, mend("calc.py") + breaks, "test_one", ""},
		"only the old failure":           {python, unittest, noise, "", ""},
		"a silent suite":                 {sound, unittest + " 2>/dev/null", breaks, "\n", ""},
		"a suite that fails once":        {sound, "echo >> ../runs; test $(wc -l < ../runs) != 1", noise, "", ""},
		"a suite that never runs":        {sound, "false", "rm test_one.py", "", "deleted"},
		"no suite, a deleted test":       {sound, "", "rm test_one.py", "", "deleted or renamed in test_one.py"},
		"no suite, a skipped test":       {sound, "", edit("test_one.py", "    def", "    @unittest.skip('')\n    def"), "", "skipped in test_one.py"},
		"no suite, a moved test":         {sound, "", "mv test_one.py test_two.py", "", ""},
		"no suite, a new test may skip":  {sound, "", add("test_one.py", "\n    def test_skip(self):\n        self.skipTest('')\n"), "", ""},
		"no suite, a fixture loses data": {sound.with(add("testdata/a.yaml", "a: 1\nb: 2\n")), "", "echo 'skip: 1' > testdata/a.yaml", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.project.with(one))
			got := todotest.Must(r.judge.OldTests(t.Context(), c.suite, r.prompt(c.work)))
			todotest.Equal(t, [2]bool{got.Broken != "", got.Doubt.Proof != ""}, [2]bool{c.broken != "", c.doubt != ""})
			todotest.Holds(t, got.Broken, c.broken)
			todotest.Holds(t, got.Doubt.Why, c.doubt)
		})
	}
}

func TestFailedBefore(t *testing.T) {
	r := newRig(t, python)
	prompt := r.prompt(noise)
	old, _ := r.RunOn(t.Context(), unittest, prompt.Now)
	for output, want := range map[string]bool{old: true, old + "FAIL: test_it (test_new.T.test_it)\n": false, "Segmentation fault\n": false} {
		if got := r.judge.FailedBefore(t.Context(), unittest, output, prompt); got != want {
			t.Errorf("got %t for %s", got, output)
		}
	}
}

func TestShowsFailure(t *testing.T) {
	for output, want := range map[string]bool{
		"--- FAIL: TestA (0.00s)": true, "FAILED (failures=1)": true, "FAILED tests/test_a.py::test_b - x": true, "=== 1 failed, 2 passed in 1s": true,
		"\x1b[31m FAIL \x1b[0m a.test.ts > adds": true, "not ok 1 - adds": true, "test a::b ... FAILED": true, "[ERROR]   ATest.adds:12 expected": true,
		"ok  \tcalc\t0.1s": false, "test result: ok. 1 passed; 0 failed": false, "ERROR could not connect, retrying\nOK": false,
		"● Console": false, "not ok 2 - later # TODO": false, "error: expected by this test\nOK": false,
	} {
		if got := ShowsFailure(output); got != want {
			t.Errorf("got %t for %q", got, output)
		}
	}
}

func TestAddingATestAltersNone(t *testing.T) {
	test := func(name, args string) string {
		return goFunc(name, "t.Parallel()\n\tif Add("+args+") != 1 {\n\t\tt.Fail()\n\t}\n\tt.Log()")
	}
	r := newRig(t, golang.with(add("b_test.go", goHead+test("TestA", "1, 0")+test("TestC", "0, 1"))))
	for _, c := range []struct {
		script       string
		touch, alter bool
	}{
		{mend("calc.go"), false, false},
		{edit("b_test.go", "\nfunc TestC", test("TestB", "0, 1")+"\nfunc TestC"), true, false},
		{edit("b_test.go", "\nfunc TestA", test("TestZ", "2, -1")+test("TestY", "1, 0")+"\nfunc TestA"), true, false},
		{edit("b_test.go", "\tif", "\treturn\n\tif"), true, true},
		{"rm b_test.go", true, true},
	} {
		touch, alter, err := r.judge.TestChanges(r.Change(c.script))
		if err != nil || touch != c.touch || alter != c.alter {
			t.Errorf("%s: got %t, %t, %v", c.script, touch, alter, err)
		}
	}
}

func TestAFootprintIsUndoneByItsOwnLines(t *testing.T) {
	r := newRig(t, clang)
	footprint := func(script string) Footprint { return todotest.Must(r.judge.Footprint(r.Change(script))) }
	first := footprint(mend("calc.c") + add("calc.c", "#define N 1\n// one\n") + add("new.c", ""))
	for _, c := range []struct {
		script string
		want   bool
	}{
		{add("calc.c", "int two;\n"), false}, {edit("calc.c", "// one", "// two"), false}, {edit("calc.c", "    return", "\treturn"), false},
		{edit("calc.c", "N 1", "N 2"), true}, {edit("calc.c", "a + b", "b + a"), true}, {"rm new.c", true},
	} {
		if got := first.UndoneBy(footprint(c.script)); got != c.want {
			t.Errorf("%s: got %t", c.script, got)
		}
	}
}
