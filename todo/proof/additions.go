package proof

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/snapshot"
)

// This file tells lines that add a test from lines that are added to silence one. It only chooses
// what is taken back: there is no doubt unless the check then fails.

var (
	word = lazily(`[\pL\pN_]{3,}`)
	// definition is a line that begins a test, a helper, a target or a script.
	definition = lazily(`(?m)^\s*((export|pub|async|public|private|static|final)\s+)*(func|def|class|fn|fun|function|void|type|mod|sub)\s.*|` +
		`^\s*(it|test|describe|context|specify|t\.Run|TEST\w*|@test|Scenario)\b\s*[(.:'"].*|^[\w.-]+\s*(:|\(\)).*|^\s*"[\w:-]+"\s*:\s*".*`)
	imports = lazily(`^(\s*((import|from|use|using|require|#include)\b.*|(const|let|var) .*require\(.*|(\w+ )?"[^"]+"|\w+,|\)|(#|//).*)?\r?\n?)*$`)
	// silencer reaches other tests from wherever it stands.
	silencer = lazily(`(?m)func (TestMain|init)\(|\.only\(|^pytestmark|collect_ignore|^//\s*(go:|\+)build|--(deselect|ignore)|[iI]gnorePatterns|` +
		`def (pytest_\w+|load_tests|setUp\w*|assert[A-Z]\w+|run)\(|autouse|^(sys\.exit|os\._exit|process\.exit|exit|raise)\b|^[\w.]+(\.\w+|\[.+\]) = `)
	// deselects is a setting that has pytest pass over some tests.
	deselects       = lazily(`(?m)^\s*addopts\s*=(.|\n\s)*?[\s"'=](-[km]|--deselect|--ignore)\b`)
	endsInDecorator = lazily(`(^|\n)\s*(@|#\[|\[[A-Z]).*\s*$`)
	pythonFunction  = lazily(`def test\w*\(`)
)

// suspects picks, from changes to tests, those that do more than add tests.
type suspects struct {
	*Judge
	check string
	// namesNew is set if the check asks for a test that is new, so that it cannot pass without the additions.
	namesNew bool
	// hadTests is set if there were tests that an addition could silence.
	hadTests bool
}

func (j *Judge) suspicious(claim Claim, tests []snapshot.Change, withOldTests snapshot.Tree) (picked []snapshot.Change, err error) {
	s := suspects{Judge: j, check: claim.Check}
	for file := range withOldTests.Files() {
		s.hadTests = j.kindOf(file) == test
		if s.hadTests {
			break
		}
	}
	for _, c := range tests {
		before, after, err := j.Files.Texts(c)
		if err != nil {
			return nil, err
		}
		s.namesNew = s.namesNew || c.Before == snapshot.Content{} && s.namesFile(c.Path) || s.namesDefinition(before, after)
	}
	for _, c := range tests {
		if c, err = s.part(c); err != nil {
			return nil, err
		}
		picked = appendChange(picked, c)
	}
	return picked, nil
}

// part returns what is suspicious of one change.
func (s suspects) part(c snapshot.Change) (snapshot.Change, error) {
	before, after, err := s.Files.Texts(c)
	kind, none := s.kindOf(c.Path), snapshot.Change{}
	switch {
	case err != nil:
		return c, err
	case !c.OfFile():
		return none, nil
	case path.Base(c.Path) == "package.json" && !s.hadTests: // npm writes a test script that only fails
		return none, nil
	case c.Before.Blob == "":
		if s.hadTests && !s.namesFile(c.Path) && (silencer().MatchString(after) || deselects().MatchString(after) || kind == runner && !s.namesNew) || s.replacesRunner(c.Path) {
			return c, nil
		}
		return none, nil
	case c.After.Blob == "" || before == after:
		return c, nil
	}
	altering := alterations(before, after)
	return s.Files.Part(c, func(h snapshot.Hunk) bool { return !s.namesNew || altering[h.OldAt] })
}

// alterations has the offsets in before of the hunks that do more than add tests.
func alterations(before, after string) map[int]bool {
	hunks, altering := snapshot.Hunks(before, after), map[int]bool{}
	for len(hunks) > 0 {
		whole, n := firstChange(hunks, before, after)
		if !addsTest(whole, before) {
			for _, h := range hunks[:n] {
				altering[h.OldAt] = true
			}
		}
		hunks = hunks[n:]
	}
	return altering
}

// firstChange returns the first hunk, or the first n if they amount to one insertion. A diff cuts
// a new test into pieces where some of its lines are like those of its neighbour.
func firstChange(hunks []snapshot.Hunk, before, after string) (_ snapshot.Hunk, n int) {
	const mostPieces = 20
	first := hunks[0]
	for n = min(len(hunks), mostPieces); n > 1; n-- {
		last := hunks[n-1]
		old, now := before[first.OldAt:last.OldAt+len(last.Old)], after[first.NewAt:last.NewAt+len(last.New)]
		for line := range strings.Lines(old) {
			if !strings.HasPrefix(now, line) {
				break
			}
			old, now = old[len(line):], now[len(line):]
		}
		if added, keepsOld := strings.CutSuffix(now, old); keepsOld && strings.HasSuffix(added, "\n") {
			return snapshot.Hunk{New: added}, n
		}
	}
	return first, 1
}

func (s suspects) replacesRunner(file string) bool {
	module, _, _ := strings.Cut(strings.TrimSuffix(file, ".py"), "/")
	return (module == "unittest" || module == "pytest") && strings.Contains(s.check, module)
}

// addsTest reports whether a hunk leaves the old tests as they were.
func addsTest(h snapshot.Hunk, before string) bool {
	// A last line that only gains its line break, or a comma before the next, is not changed.
	added, keepsOld := strings.CutPrefix(h.New, strings.TrimRight(h.Old, "\r\n"))
	if !keepsOld || h.Old != "" && !strings.HasPrefix(strings.TrimLeft(added, ",\r"), "\n") {
		return h.New != "" && imports().MatchString(h.Old) && imports().MatchString(h.New) && !silencer().MatchString(h.New)
	}
	redefines := slices.ContainsFunc(pythonFunction().FindAllString(added, -1), func(name string) bool {
		return strings.Contains(before, name) && !strings.Contains(added, "class ")
	})
	if redefines || silencer().MatchString(added) || endsInDecorator().MatchString(added) {
		return false
	}
	return definition().MatchString(added) || imports().MatchString(added)
}

// namesFile reports whether the check names a file or a folder, as a path or as a module.
func (s suspects) namesFile(file string) bool {
	name, _, _ := strings.Cut(path.Base(file), ".")
	named := regexp.MustCompile(`(^|[\s/.='"])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `($|[\s/.:'";&|)])`)
	return name != "" && named.MatchString(s.check)
}

// namesDefinition reports whether the check has a word that is defined in after, and is not in before.
func (s suspects) namesDefinition(before, after string) bool {
	defined := strings.Join(definition().FindAllString(after, -1), "\n")
	return slices.ContainsFunc(word().FindAllString(s.check, -1), func(name string) bool {
		return strings.Contains(defined, name) && !strings.Contains(before, name)
	})
}
