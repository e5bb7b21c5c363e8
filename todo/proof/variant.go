package proof

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/snapshot"
)

// split parts changes into those to tests and those to anything else. Folders go with both, since
// a tree keeps one that still holds anything.
func (j *Judge) split(changes []snapshot.Change) (tests, others []snapshot.Change, err error) {
	for _, c := range changes {
		ofTests, ofOthers := c, c
		switch kind := j.kindOf(c.Path); {
		case !c.OfFile():
		case kind == work:
			ofTests.Before = c.After
		case kind == mixed:
			if ofTests, ofOthers, err = j.splitLines(c); err != nil {
				return nil, nil, err
			}
		default:
			ofOthers.Before = c.After
		}
		tests, others = appendChange(tests, ofTests), appendChange(others, ofOthers)
	}
	return tests, others, nil
}

func appendChange(changes []snapshot.Change, c snapshot.Change) []snapshot.Change {
	if c.Before == c.After {
		return changes
	}
	return append(changes, c)
}

// splitLines parts the change to a mixed file. A hunk is of tests if it removes a line of them,
// adds nothing else, or deselects some.
func (j *Judge) splitLines(c snapshot.Change) (tests, others snapshot.Change, err error) {
	before, after, err := j.Files.Texts(c)
	if err != nil {
		return c, c, err
	}
	old, now := testLines(c.Path, before), testLines(c.Path, after)
	ofTests := func(h snapshot.Hunk) bool {
		removed, removedOthers := countLines(h.Old, h.OldAt, old)
		added, addedOthers := countLines(h.New, h.NewAt, now)
		return removed > 0 || added > 0 && (removedOthers+addedOthers == 0 || deselects().MatchString(h.New))
	}
	if tests, err = j.Files.Part(c, ofTests); err != nil {
		return c, c, err
	}
	others, err = j.Files.Part(c, func(h snapshot.Hunk) bool { return !ofTests(h) })
	if before == after {
		tests, others = snapshot.Change{}, c // only its mode has changed
	}
	return tests, others, err
}

// countLines counts the lines of text, which starts at an offset, that are and are not among marked.
func countLines(text string, at int, marked map[int]bool) (among, others int) {
	for line := range strings.Lines(text) {
		switch {
		case strings.TrimSpace(line) == "":
		case marked[at]:
			among++
		default:
			others++
		}
		at += len(line)
	}
	return among, others
}

// takeBack returns tree without changes. A file in which later changes are in the way goes back
// whole, and then clean is false.
func (j *Judge) takeBack(tree snapshot.Tree, changes []snapshot.Change) (_ snapshot.Tree, clean bool, err error) {
	contents, clean := map[string]snapshot.Content{}, true
	for _, c := range slices.Backward(changes) {
		now, covered := tree.At(c.Path)
		if !covered {
			continue
		}
		if pending, seen := contents[c.Path]; seen {
			now = pending
		}
		back, ok, err := j.Files.Carry(c.Reverse(), now)
		if err != nil {
			return tree, false, err
		}
		if !ok {
			back, clean = c.Before, clean && !c.OfFile()
		}
		contents[c.Path] = back
	}
	return tree.With(contents), clean, nil
}
