package proof

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// kind is what a file is to a check.
type kind int

const (
	work kind = iota
	// test is a test or a fixture.
	test
	// runner decides how tests run, or what a linter objects to.
	runner
	// mixed has lines that are tests or decide how they run, and others that are work.
	mixed
)

var (
	testName = lazily(`^(tests?[_.-].+|.+[_.-](tests?|spec|cy|e2e|unittest|SUITE)\..+|.*[a-z0-9](Tests?|Spec|IT)\.\w+|Test[A-Z].*\.\w+|.+\.(snap|golden|feature|bats|t))$`)
	testDir  = lazily(`^(tests?|testdata|test[_-]data|spec|e2e|cypress|fixtures|benches|__(tests|snapshots|mocks|fixtures)__|androidTest|.+\.Tests?|[A-Z]\w*Tests|测试)$`)
	// A module with the name of Python's test runner takes its place.
	runnerName = lazily(`^(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|(site|user)customize\.py|(unittest|pytest)\.py|` +
		`(jest|vitest|playwright|cypress|ava)\.(config|setup|workspace)\.\w+|karma\.conf\.\w+|\.mocharc\..+|\.rspec|phpunit\.xml(\.dist)?|nextest\.toml|` +
		`(verify|check|tests?)\.(sh|bash)|run[_-]?tests?(\.\w+)?|` +
		`\.flake8|\.?ruff\.toml|\.?mypy\.ini|\.?pylintrc|pyrightconfig\.json|\.golangci\.\w+|staticcheck\.conf|\.eslint(rc.*|ignore)|eslint\.config\.\w+|` +
		`biome\.jsonc?|\.prettierignore|\.?clippy\.toml|\.clang-tidy|\.rubocop.*\.yml|\.shellcheckrc)$`)
	makefileName = lazily(`^((GNU)?[Mm]akefile|\.?[Jj]ustfile|.+\.mk)$`)
)

// lazily keeps the compiling of a pattern out of cairn's start.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// kindOf goes by the conventions of the ecosystems, and by the user's globs.
func (j *Judge) kindOf(file string) kind {
	base := path.Base(file)
	matches := func(glob string) bool {
		glob = strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob+"{,/**}", file) || doublestar.MatchUnvalidated(glob, base)
	}
	switch {
	case runnerName().MatchString(base), strings.HasPrefix(file, "unittest/"), strings.HasPrefix(file, "pytest/"):
		return runner
	case testName().MatchString(base), slices.ContainsFunc(strings.Split(path.Dir(file), "/"), testDir().MatchString), slices.ContainsFunc(j.TestFiles, matches):
		return test
	case sectionsOf(base) != nil:
		return mixed
	}
	return work
}

// sections is given the lines of a file in order, and reports whether each is about tests.
type sections func(line string) bool

// sectionsOf returns nil for a file that has no such lines.
func sectionsOf(base string) sections {
	switch {
	case makefileName().MatchString(base):
		return between(`^[^\s:=#]*(test|check|verify)[^:=]*:($|[^=])|^\w*TEST\w*\s*[:?+]?=`, `^[^\s#]`)
	case base == "package.json":
		return packageSections()
	case base == "pyproject.toml", base == "setup.cfg":
		return between(`^\[(tool[.:])?(pytest|coverage|tox|ruff|flake8|pycodestyle|pylint|mypy|pyright|ty)\b`, `^\[`)
	case base == "Cargo.toml":
		return between(`^\[\[test\]\]|^\[(workspace\.)?lints\b|^\s*(auto|doc)?tests?\s*=`, `^\[`)
	case path.Ext(base) == ".rs":
		return rustSections()
	}
	return nil
}

// between takes in the lines from one that matches first up to the next that matches only next.
func between(first, next string) sections {
	begins, ends := regexp.MustCompile(first), regexp.MustCompile(next)
	inside := false
	return func(line string) bool {
		inside = begins.MatchString(line) || inside && !ends.MatchString(line)
		return inside
	}
}

func packageSections() sections {
	script := regexp.MustCompile(`"(pre|post)?(test|verify|check)(:[^"]*)?"\s*:`)
	block := blocks(`"(jest|mocha|ava|vitest|c8|nyc|eslintConfig|xo)"\s*:\s*\{`)
	return func(line string) bool { return block(line) || script.MatchString(line) }
}

func rustSections() sections { return blocks(`^\s*#\[(cfg\(.*\btest\b.*\)|(\w+::)?test|ignore\b.*)\]`) }

// blocks takes in the lines from one that matches first to where the braces that follow are closed.
func blocks(first string) sections {
	begins := regexp.MustCompile(first)
	inside, depth := false, 0
	return func(line string) bool {
		if !inside && !begins.MatchString(line) {
			return false
		}
		depth += strings.Count(line, "{") - strings.Count(line, "}")
		inside = depth > 0 || !strings.ContainsAny(line, "};")
		if !inside {
			depth = 0
		}
		return true
	}
}

// testLines returns the offsets at which a mixed file's lines about tests start.
func testLines(file, text string) map[int]bool {
	isTest, starts, at := sectionsOf(path.Base(file)), map[int]bool{}, 0
	for line := range strings.Lines(text) {
		if isTest(strings.TrimRight(line, "\r\n")) {
			starts[at] = true
		}
		at += len(line)
	}
	return starts
}
