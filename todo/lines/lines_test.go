package lines

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/todo/internal/todotest"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

func TestMain(m *testing.M) { todotest.Main(m) }

var edit, add = todotest.Edit, todotest.Append

func searchIn(t *testing.T, project, work, check string) Search {
	t.Parallel()
	p := todotest.New(t, project)
	p.Needs(strings.Fields(check)[0])
	judge := &proof.Judge{Files: p.Journal.Files(), Try: func(ctx context.Context, check string, tree snapshot.Tree) (proof.Trial, error) {
		output, passed := p.RunOn(ctx, check, tree)
		return proof.Trial{Passed: passed, Output: output}, nil
	}}
	changes := p.Change(work)
	return Search{Judge: judge, Check: check, Now: p.Tree(), Changes: changes}
}

func TestWhatNoTestHolds(t *testing.T) {
	const python = "python3 -B -S test_calc.py"
	calc := add("calc.py", "def add(a, b):\n    return a - b\n\n\ndef allowed(user):\n    log(user)\n    return user == 'admin'\n") +
		add("test_calc.py", "from calc import *\nassert add(2, 3) == 5\n")
	mend := edit("calc.py", "a - b", "a + b")
	for name, c := range map[string]struct {
		project, work, check, want string
		unclear                    int
	}{
		"all is held":            {calc, mend + add("README.md", "x\n") + edit("calc.py", "def add", "import os\n# adds\ndef add"), python, "", 0},
		"a change rides along":   {calc, mend + edit("calc.py", "user == 'admin'", "True"), python, "calc.py:7+1 reverted", 0},
		"a line is only removed": {calc, mend + edit("calc.py", "    log(user)\n", ""), python, "calc.py:6+0 reverted", 0},
		"an error is reworded":   {calc + add("b.py", "raise OSError('a')\n"), mend + edit("b.py", "'a'", "'b'"), python, "", 0},
		"a new file":             {calc, mend + add("新.py", "x = 1\ny = 2"), python, "新.py:1+2 reverted", 0},
		"one of two functions": {calc, mend + add("calc.py", "def one():\n    return 1\ndef two():\n    return 1 + 1\n") + add("test_calc.py", "assert one() == 1\n"),
			python, "calc.py:10+2 hollow", 0},
		"a branch": {calc, edit("calc.py", "    return a - b", "    if a is None:\n        return b\n    return a + b"), python,
			"calc.py:2+1 mutated if False and (a is None):", 0},
		"what does not build": {add("a.c", "int f(void) { return 0; }\n\n\nint g(int n) {\n    return n;\n}\n") + add("test.c", "#include \"a.c\"\nint main(void) { return g(2) != 2; }\n"),
			edit("a.c", "int f(", "int h(") + edit("a.c", "return n;", "return n + h();"), "cc -Werror=implicit-function-declaration test.c && ./a.out",
			"a.c:1+1 hollow, a.c:5+1 reverted", 1},
	} {
		t.Run(name, func(t *testing.T) {
			result := todotest.Must(searchIn(t, c.project, c.work, c.check).Run(t.Context()))
			var found []string
			for _, p := range result.Unheld {
				found = append(found, strings.TrimSpace(fmt.Sprintf("%s:%d+%d %s %s", p.Path, p.Line, p.Lines, p.Kind, p.Mutation)))
			}
			todotest.Equal(t, strings.Join(found, ", "), c.want)
			todotest.Equal(t, result.Unclear, c.unclear)
		})
	}
}

func TestTheRunsHaveABudget(t *testing.T) {
	s := searchIn(t, "", add("a.py", strings.Repeat("x = 1 + 1\n", MaxRuns+5)), "grep -c + a.py | grep -qx 45")
	last := 0
	s.Progress = func(done, total int) { last = max(done, total) }
	result := todotest.Must(s.Run(t.Context()))
	todotest.Equal(t, []int{result.Runs, result.Skipped, last, len(result.Unheld)}, []int{MaxRuns, 6, MaxRuns, 0})
}
