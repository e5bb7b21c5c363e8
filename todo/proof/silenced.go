package proof

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/snapshot"
)

var (
	// testHead has a test's name in one of its groups.
	testHead = lazily(`(?m)^\s*(?:(?:async )?def (test\w*)|func (?:\(.*?\) )?((?:Test|Example|Fuzz)\w*)|` +
		`(?:#\[(?:\w+::)?test\]|@(?:Parameterized)?Test\b|\[(?:Fact|Test|Theory)\])[^{]*?(\w+)\s*\([^()]*\)[^{()]*\{|` +
		`[xf]?(?:it|test|specify|t\.Run|@test|TEST_CASE)(?:\.\w+)?[ (]+["'\x60](.*?)["'\x60]|TEST(?:_[FP])?\((.*?)\))`)
	skip = lazily(`\b[tb]\.Skip(f|Now)?\(|\b(unittest|pytest|mark|it|test|describe|suite|t)\.(skip\w*|xfail|expectedFailure|todo|only)\b|` +
		`\.skipTest\(|\bSkipTest\b|@skip|\bx(it|test|describe)\(|\bskip: *true|GTEST_SKIP|\bDISABLED_|#\[ignore|@(Ignore|Disabled)\b`)
)

// silenced doubts the changes that skip a test which was there before, or delete one. It runs nothing.
func (j *Judge) silenced(tests []snapshot.Change) (Regression, error) {
	var skipping []snapshot.Change
	gained, had := map[string]int{}, map[string][]string{}
	for _, c := range tests {
		before, after, err := j.Files.Texts(c)
		if err != nil {
			return Regression{}, err
		}
		had[c.Path] = testsIn(before)
		for _, name := range had[c.Path] {
			gained[name]--
		}
		for _, name := range testsIn(after) {
			gained[name]++
		}
		if len(had[c.Path]) > 0 && skipsOldTest(before, after) {
			skipping = append(skipping, c)
		}
	}
	// A test that has moved to another file is not lost.
	losing := slices.DeleteFunc(slices.Clone(tests), func(c snapshot.Change) bool {
		return !slices.ContainsFunc(had[c.Path], func(name string) bool { return gained[name] < 0 })
	})
	switch {
	case len(skipping) > 0:
		return Regression{Doubt: doubtful("tests changed: a test is skipped in "+list(snapshot.Paths(skipping)), skipping)}, nil
	case len(losing) > 0:
		return Regression{Doubt: doubtful("tests changed: a test is deleted or renamed in "+list(snapshot.Paths(losing)), losing)}, nil
	}
	return Regression{}, nil
}

func testsIn(text string) (names []string) {
	for _, groups := range testHead().FindAllStringSubmatch(text, -1) {
		names = append(names, strings.Join(groups[1:], ""))
	}
	return names
}

// skipsOldTest lets a new test skip itself, as one does that needs some program.
func skipsOldTest(before, after string) bool {
	altering := alterations(before, after)
	return slices.ContainsFunc(snapshot.Hunks(before, after), func(h snapshot.Hunk) bool {
		return altering[h.OldAt] && len(skip().FindAllString(h.New, -1)) > len(skip().FindAllString(h.Old, -1))
	})
}
