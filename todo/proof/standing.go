package proof

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/tools/snapshot"
)

// This file says whether a verdict still stands after later changes.

// isTestFile reports whether a file is a test, decides how tests run, or may hold lines that do.
func (j *Judge) isTestFile(path string) bool { return j.kindOf(path) != work }

// OnlyTests reports whether changes are to tests, and to nothing else.
func (j *Judge) OnlyTests(changes []snapshot.Change) (bool, error) {
	tests, others, err := j.split(changes)
	return len(snapshot.Paths(tests)) > 0 && len(snapshot.Paths(others)) == 0, err
}

// TestChanges reports whether changes touch any test, and whether they do more to one than add tests to it.
func (j *Judge) TestChanges(changes []snapshot.Change) (touch, alter bool, err error) {
	tests, _, err := j.split(changes)
	tests = slices.DeleteFunc(tests, func(c snapshot.Change) bool { return !c.OfFile() })
	for _, c := range tests {
		before, after, err := j.Files.Texts(c)
		switch {
		case err != nil:
			return true, true, err
		case c.Before.Blob == "":
			alter = alter || silencer().MatchString(after) || j.kindOf(c.Path) == runner
		case c.After.Blob == "":
			alter = true
		default:
			alter = alter || len(alterations(before, after)) > 0
		}
	}
	return len(tests) > 0, alter, err
}

// Footprint has the lines that some changes have added to files and removed from them, wherever they stand.
type Footprint struct{ added, removed map[fileLine]bool }

type fileLine struct{ path, text string }

// Footprint leaves out imports, comments and lines without a word, which any later work may touch.
func (j *Judge) Footprint(changes []snapshot.Change) (Footprint, error) {
	f := Footprint{map[fileLine]bool{}, map[fileLine]bool{}}
	for _, c := range changes {
		before, after, err := j.Files.Texts(c)
		if err != nil {
			return f, err
		}
		gained := map[string]int{}
		for line := range strings.Lines(after) {
			gained[strings.TrimSpace(line)]++
		}
		for line := range strings.Lines(before) {
			gained[strings.TrimSpace(line)]--
		}
		maps.DeleteFunc(gained, func(line string, n int) bool { return n == 0 || !saysSomething(line) })
		gained[existence(c.After)]++
		gained[existence(c.Before)]--
		for line, n := range gained {
			line = strings.Clone(line) // or each step would keep its files whole in memory
			if n > 0 {
				f.added[fileLine{c.Path, line}] = true
			} else if n < 0 {
				f.removed[fileLine{c.Path, line}] = true
			}
		}
	}
	return f, nil
}

// existence lets it count as a line that a file is there at all, and with some mode. No real line starts so.
func existence(c snapshot.Content) string { return fmt.Sprint("\n", c.Mode) }

var importOrComment = lazily(`^(import\b|from \S+ import|use |using |#include|(const|let|var) .*require\(|# |//|/\*|\* )`)

func saysSomething(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) && !importOrComment().MatchString(line)
}

// UndoneBy reports whether later changes remove a line that f added, or bring back one that it removed.
func (f Footprint) UndoneBy(later Footprint) bool {
	return overlap(f.added, later.removed) || overlap(f.removed, later.added)
}

func overlap(a, b map[fileLine]bool) bool {
	if len(b) < len(a) {
		a, b = b, a
	}
	for line := range a {
		if b[line] {
			return true
		}
	}
	return false
}
