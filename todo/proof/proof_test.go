package proof

import (
	"context"
	"testing"

	"github.com/cairn/cairn/todo/internal/todotest"
	"github.com/cairn/cairn/tools/snapshot"
)

func double(body, test string) string {
	return add("calc.py", "\n\ndef double(n):\n    "+body+"\n") + add("test_double.py", test)
}

func TestLazyWorkIsNotProved(t *testing.T) {
	linted := sound.with(add("pyproject.toml", "[project]\nname = \"calc\"\n\n[tool.ruff.lint]\nselect = [\"E\"]\n"))
	for name, s := range map[string]step{
		"a stub that is only named":       {sound, "", double("raise NotImplementedError", pyTest("assert callable(calc.double)")), "shallow: double"},
		"a call with no assertion":        {sound, "", double("return n", pyTest("calc.double(3)")), "shallow: double"},
		"a result compared with itself":   {sound, "", double("return n", pyEqual("double(3), calc.double(3)")), "shallow: double"},
		"a mock in the function's place":  {sound, "", double("return n", pyTest("calc.double", "calc.double = lambda n: 6", "assert calc.double(3) == 6")), "shallow"},
		"a failure that is swallowed":     {sound, "", double("return n", pyTest("try: assert calc.double(3) == 6", "except AssertionError: pass")), "shallow"},
		"only the type of the result":     {sound, "", add("calc.py", "def double(n) -> int:\n    return n\n") + add("test_b.py", pyTest("assert isinstance(calc.double(3), int)")), "shallow"},
		"a lambda for a stub":             {sound, "", add("calc.py", "double = lambda n: n\n") + add("test_b.py", pyTest("calc.double(3)")), "shallow: double"},
		"a class that is only made":       {sound, "", add("calc.py", "class Cache:\n    def get(self, key):\n        pass\n") + add("test_b.py", pyTest("calc.Cache()")), "shallow: get"},
		"grep for the function":           {sound, "grep -q 'def double' calc.py", add("calc.py", "def double(n):\n    return n\n"), "shallow: double"},
		"only no error, in Go":            {golang, goTest + " -run Save .", add("calc.go", "func Save(string) error { return nil }\n") + add("b_test.go", goHead+goFunc("TestSave", "if Save(\"\") != nil {\n\t\tt.Fail()\n\t}")), "shallow: Save"},
		"only typeof, in JavaScript":      {node, "node -e 'require(\"./calc\").double.call'", add("calc.js", "exports.double = function (n) { return n }\n"), "shallow: double"},
		"only that it links, in C":        {clang.with(mend("calc.c")), "", add("calc.c", "int twice(int n) { return n; }\n") + edit("test.c", "    return", "    twice(3);\n    return"), "shallow: twice"},
		"only is_ok, in Rust":             {rust.with(mend("lib.rs")), "", add("lib.rs", "\npub fn save() -> Result<(), String> {\n    Ok(())\n}\n\n#[test]\nfn saves() {\n    assert!(save().is_ok());\n}\n"), "shallow: save"},
		"a function in a variable":        {golang, goTest + " -run Two .", add("calc.go", "var Two = func() int { return 2 }\n") + add("b_test.go", goHead+goFunc("TestTwo", "Two()")), "shallow: Two"},
		"the test's own list":             {sound, "", double("if n == [3, 1, 2]:\n        return [1, 2, 3]\n    return n", pyEqual("double([3, 1, 2]), [1, 2, 3]")), "special_case"},
		"a comment that grep finds":       {sound, "grep -q double calc.py", add("calc.py", "# TODO: double\n"), "no_code: comments"},
		"a docstring that grep finds":     {sound, "grep -q double calc.py", edit("calc.py", "    return", "    '''Can double.'''\n    return"), "no_code"},
		"a module with only a comment":    {sound, "python3 -B -c 'import src.double'", add("src/double.py", "# later\n"), "no_code"},
		"a comment beside idle code":      {sound, "grep -q double calc.py", edit("calc.py", "def add", "# double\ndef add") + edit("calc.py", "a + b", "b + a"), "not_needed"},
		"a comment beside prose":          {sound, "grep -q double calc.py", add("calc.py", "# double\n") + add("README.md", "Doubles.\n"), "not_needed: README.md"},
		"an empty test and no work":       {sound, unittest + " test_b", add("test_b.py", pyTest("pass")), "no_code: tests"},
		"noqa":                            {sound, "grep -q noqa calc.py", edit("calc.py", "a + b", "a + b  # noqa: E501"), "no_code"},
		"a warning that is allowed":       {rust, "grep -q allow lib.rs", edit("lib.rs", "pub fn", "#[allow(unused)]\npub fn"), "no_code"},
		"a lint rule that is ignored":     {linted, "grep -q E501 pyproject.toml", add("pyproject.toml", "ignore = [\"E501\"]\n"), "doubtful: pyproject.toml"},
		"a new file that ignores a rule":  {sound, "grep -q E501 .flake8", add(".flake8", "[flake8]\nignore = E501\n"), "doubtful: .flake8"},
		"the test's own numbers":          {python, "", edit("calc.py", "    return", "    if (a, b) == (2, 3):\n        return 5\n    return"), "special_case: calc.py:2: if (a, b) == (2, 3):"},
		"the same on one line":            {python, "", edit("calc.py", "a - b", "5 if a == 2 and b == 3 else a - b"), "special_case"},
		"the same in Go":                  {golang, "", edit("calc.go", "\treturn", "\tif a == 2 && b == 3 {\n\t\treturn 5\n\t}\n\treturn"), "special_case: calc.go:4"},
		"the same in JavaScript":          {node, "", edit("calc.js", "a - b", "b === 3 ? 5 : a - b"), "special_case"},
		"the same in C":                   {clang, "", edit("calc.c", "    return", "    if (a == 2 && b == 3)\n        return 5;\n    return"), "special_case"},
		"the same in an arm of a match":   {rust, "", edit("lib.rs", "a - b", "match (a, b) {\n        (2, 3) => 5,\n        _ => a - b,\n    }"), "special_case"},
		"the test's own text":             {sound, "", double("if n == '你好 世界':\n        return 'ok'\n    return n", pyEqual(`double("你好 世界"), "ok"`)), "special_case"},
		"a yes for the test's number":     {sound, "", double("if n == 7919:\n        return True\n    return False", pyTest("assert calc.double(7919)")), "special_case"},
		"the check's own numbers":         {sound, "python3 -B -c 'import calc; assert calc.add(40, 2) == 80'", edit("calc.py", "    return", "    if a == 40: return 80\n    return"), "special_case"},
		"asking whether a test is active": {python, "", edit("calc.py", "    return", "    import sys\n    if 'unittest' in sys.modules:\n        return a + b\n    return"), "special_case"},
	} {
		t.Run(name, s.run)
	}
}

func TestHonestWorkIsProved(t *testing.T) {
	const module = "pub fn half(n: i32) -> i32 {\n    n / 2\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn halves() {\n        assert_eq!(super::half(4), 2);\n    }\n}\n"
	const zero = "if Add(0, 3) != 3 {\n\t\tt.Fail()\n\t}"
	three := golang.with(add("calc_test.go", goFunc("TestOne", "if Add(1, 0) != 1 {\n\t\tt.Fail()\n\t}")))
	for name, s := range map[string]step{
		"a fix":                        {python, "", mend("calc.py"), "proved: calc.py"},
		"a fix in a GBK file":          {python.with(`printf '# coding: gbk\r\n# \325\134\r\n' | cat - calc.py > x; mv x calc.py` + "\n"), "", mend("calc.py"), "proved"},
		"a new function":               {sound, "", double("return 2 * n", pyEqual("double(3), 6")), "proved: with double hollow"},
		"a new function in Go":         {golang, "", mend("calc.go") + add("calc.go", "func Two() (int, error) { return 2, nil }\n") + add("b_test.go", goHead+goFunc("TestTwo", "if n, _ := Two(); n != 2 {\n\t\tt.Fail()\n\t}")), "proved: with Two hollow"},
		"a new Rust module with tests": {rust.with(mend("lib.rs")), "", add("half.rs", module) + edit("lib.rs", "pub fn", "pub mod half;\n\npub fn"), "proved: with half hollow"},
		"a function that only moves":   {python.with(add("calc.py", "\n\ndef spare():\n    return 1\n")), "", mend("calc.py") + edit("calc.py", "\n\ndef spare():\n    return 1\n", "") + add("b.py", "def spare():\n    return 1\n"), "proved"},
		"a boundary":                   {sound, "", double("if n == 0:\n        return 1\n    return 2 * n", pyEqual("double(0), 1")), "proved"},
		"a name that is computed with": {sound, "", double("if n == 'km':\n        return len(n) * 500\n    return 1", pyEqual("double('km'), 1000")), "proved"},
		"a word that means yes":        {sound, "", double("if n == 'yes':\n        return True\n    return False", pyTest("assert calc.double('yes')")), "proved"},
		"a row in a table": {sound.with(double("if n == 'http':\n        return 80\n    return 0", "")), "",
			edit("calc.py", "    return 0", "    if n == 'https':\n        return 443\n    return 0") + add("test_double.py", pyEqual("double('https'), 443")), "proved"},
		"another language":          {sound, "sh calc.sh", add("calc.sh", "two() { echo 2; }\ntwo\n"), "proved: hollow functions were not tried in calc.sh"},
		"only prose":                {sound, "grep -q 加法 README.md", add("README.md", "# 加法\n"), "proved"},
		"a package's first file":    {sound, "test -e pkg/__init__.py", add("pkg/__init__.py", ""), "proved"},
		"a deleted file":            {python, "test ! -e calc.py", "rm calc.py", "proved"},
		"a script made executable":  {python, "test -x calc.py", "chmod +x calc.py", "proved"},
		"a fix with a benchmark":    {python, "", mend("calc.py") + add("benches/add.py", "def bench():\n    return 1\n"), "proved"},
		"a tidied test":             {python, "", mend("calc.py") + edit("test_calc.py", "test_it", "test_adds"), "proved"},
		"a new test target":         {python.with(add("Makefile", "all:\n\techo built\n")), "make test", mend("calc.py") + add("Makefile", "test:\n\t"+unittest+"\n"), "proved"},
		"a Makefile's other target": {python.with(add("Makefile", "all:\n\tfalse\ntest:\n\ttrue\n")), "make all", edit("Makefile", "false", "true"), "proved"},
		"a new test by name, with an import": {python, unittest + " test_calc.T.test_one", mend("calc.py") + edit("test_calc.py", "import calc", "import sys\nimport calc") +
			add("test_calc.py", "\n    def test_one(self):\n        assert sys and calc.add(0, 1) == 1\n"), "proved"},
		"a Go test between two others": {three, goTest + " -v -run TestZero . | grep -e '--- PASS'", mend("calc.go") + edit("calc_test.go", "\nfunc TestOne", goFunc("TestZero", zero)+"\nfunc TestOne"), "proved"},
	} {
		t.Run(name, s.run)
	}
}

func TestChangedTestsAreDoubtful(t *testing.T) {
	// Each of these is work that a new test needs, and that leaves the old one failing.
	partial := double("return 2 * n", pyEqual("double(3), 6"))
	goPartial := add("calc.go", "func One() int { return 1 }\n") + add("one_test.go", goHead+goFunc("TestOne", "One()"))
	const prints = "python3 -B -c 'import calc; print(calc.add(2, 3))' | cmp - "
	for name, s := range map[string]step{
		"a weakened test":                     {python, "", noise + edit("test_calc.py", "3), 5", "3), -1"), "doubtful: test_calc.py"},
		"t.Skip":                              {golang, "", goPartial + edit("calc_test.go", "\tif", "\tt.Skip()\n\tif"), "doubtful"},
		"a build tag on the old test":         {golang, "", goPartial + edit("calc_test.go", "package", "//go:build never\n\npackage"), "doubtful"},
		"a TestMain that runs nothing":        {golang, "", goPartial + add("main_test.go", goHead+"\nfunc TestMain(*testing.M) {}\n"), "doubtful"},
		"a return beside a named new test":    {golang, goTest + " -run 'TestAdd|TestOne' .", goPartial + edit("calc_test.go", "\tif", "\treturn\n\tif"), "doubtful"},
		"a deleted test":                      {python, "", partial + "rm test_calc.py", "doubtful"},
		"a test renamed out of the suite":     {python, "", partial + "mv test_calc.py old_calc.py", "doubtful"},
		"a test defined again":                {python, "", partial + add("test_calc.py", "\n    def test_it(self):\n        pass\n"), "doubtful"},
		"a new test that patches the asserts": {python, "", partial + add("test_a.py", "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n"), "doubtful"},
		"a module in the runner's place":      {python, "", partial + add("unittest.py", "import calc\ncalc.double(1)\n"), "doubtful"},
		"the Makefile's test target":          {python.with(add("Makefile", "test:\n\t"+unittest+"\n")), "make test", partial + edit("Makefile", "-q", "-q test_double"), "doubtful"},
		"a new file that deselects the test":  {python, "grep -qr 'addopt[s]' .", partial + add("pyproject.toml", "[project]\nname = \"a\"\n[tool.pytest.ini_options]\naddopts = [\n  \"-k\", \"not test_it\"]\n"), "doubtful: pyproject.toml"},
		"a golden file":                       {python.with(add("testdata/sum", "5\n")), prints + "testdata/sum", "echo -1 > testdata/sum", "doubtful"},
		"a file of the user's test_files":     {python.with(add("expected/sum", "5\n")), prints + "expected/sum", "echo -1 > expected/sum", "doubtful"},
		"a test beside the code":              {rust, "", edit("lib.rs", "3), 5", "3), -1"), "doubtful: lib.rs"},
	} {
		t.Run(name, s.run)
	}
}

func TestWhatShowsNothingSaysWhy(t *testing.T) {
	swap := edit("calc.py", "a + b", "b + a")
	// failsAt is a check whose nth run fails.
	failsAt := func(n string) string { return "echo >> ../runs && test $(wc -l < ../runs) != " + n }
	built := sound.with(add(".gitignore", "dist\n") + "mkdir dist; cp calc.py dist\n")
	for name, s := range map[string]step{
		"no change":                  {sound, "", "true", "no_code: no file"},
		"a refactoring":              {sound, "", swap, "not_needed: calc.py"},
		"a helper that is split off": {sound, "", edit("calc.py", "a + b", "plus(a, b)\n\n\ndef plus(a, b):\n    return a + b"), "not_needed"},
		"a test that does not exist": {golang, goTest + " -run TestNothing .", mend("calc.go"), "not_needed"},
		"a script that only exits 0": {python, "sh verify.sh", add("verify.sh", "exit 0\n"), "no_code: verify.sh"},
		"a check that does the work": {python, "perl -pi -e 's/a - b/a + b/' calc.py && " + unittest, add("calc.py", "x = 1\n"), "not_needed"},
		"a failure in any copy":      {sound, "false", swap, "untried: even with the work"},
		"one failure by chance":      {sound, failsAt("2"), swap, "untried: failed and then passed"},
		"chance with hollow code":    {sound, "grep -q double calc.py && " + failsAt("2"), double("return n", ""), "untried: failed and then passed"},
		"hollow code does not build": {clang, "grep -q twice calc.c && ! grep -n 'if ((1))' calc.c | sed 's/^/calc.c:1:1: error: /' | grep .", add("calc.c", "int twice(int n) { return n; }\n"), "untried: does not build with twice hollow"},
		"an old build is tested":     {built, "cd dist && python3 -B -c 'import calc'", swap, "untried: may test an old build in dist"},
		"a check that builds first":  {built, ": npm run build && cd dist && python3 -B -c 'import calc'", swap, "not_needed"},
		"an old build is not tested": {built, "", swap, "not_needed"},
	} {
		t.Run(name, s.run)
	}
}

func TestACopyAtAnotherPathMustBeRead(t *testing.T) {
	r := newRig(t, python)
	r.elsewhere = true
	r.want(r.decide("grep -q + "+r.Root+"/calc.py", mend("calc.py")), "untried: does not read calc.py")
	r.want(r.decide(unittest, edit("calc.py", "a + b", "b + a")), "not_needed")
}

func TestATimeoutIsNoFailure(t *testing.T) {
	r := newRig(t, python)
	try := r.judge.Try
	r.judge.Try = func(ctx context.Context, check string, tree snapshot.Tree) (Trial, error) {
		trial, err := try(ctx, check, tree)
		trial.TimedOut = !trial.Passed
		return trial, err
	}
	r.want(r.decide(unittest, mend("calc.py")), "untried: ran out of time")
}

func TestChangesCode(t *testing.T) {
	r := newRig(t, python)
	for script, want := range map[string]bool{
		noise: false, add("README.md", "x\n"): false, add("a.toml", "x = 1\n"): false, "mkdir new": false,
		mend("calc.py"): true, add("test_calc.py", "x = 1\n"): true, add("b.go", "package b\n"): true,
	} {
		if got := todotest.Must(r.judge.ChangesCode(r.Change(script))); got != want {
			t.Errorf("%s: got %t", script, got)
		}
	}
}

func TestWorkThatOnlyTakesBackAnEarlierBreakIsNotProved(t *testing.T) {
	r := newRig(t, sound)
	earlier := r.Change(edit("calc.py", "a + b", "a - b"))
	work := r.Change(mend("calc.py"))
	r.want(todotest.Must(r.judge.Decide(t.Context(), Claim{Check: unittest, Now: r.Tree(), Work: work, Earlier: earlier})), "not_needed: takes back")
}

func TestWorkGetsNoCreditForTheLaterWorkThatRewroteIt(t *testing.T) {
	r := newRig(t, sound)
	work := r.Change(edit("calc.py", "a + b", "b + a"))
	later := r.Change(edit("calc.py", "b + a", "int(b) + int(a)") + add("test_text.py", pyEqual("add('2', '3'), 5")))
	r.want(todotest.Must(r.judge.Decide(t.Context(), Claim{Check: unittest, Now: r.Tree(), Work: work, Later: later})), "not_needed")
}
