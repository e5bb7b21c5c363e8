package commit

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/snapshot"
)

// byUser is the owner of an edit that is no [Work].
const byUser = -1

// line is a line of any version of a text. Edit n is the one that led to version n.
type line struct {
	text string
	// added and removed are edits. 0 means that it was there at first, or that it is there still.
	added, removed int
	// replaced means that other lines took its place when it was removed.
	replaced bool
	inHead   bool
	// onlyInHead means that no version has it.
	onlyInHead bool
}

func (l *line) in(version int) bool {
	return !l.onlyInHead && l.added <= version && (l.removed == 0 || l.removed > version)
}

func (l *line) inWorkingTree() bool { return l.removed == 0 && !l.onlyInHead }

// weave has all the lines that a text has had, each once and in order. It knows who added and removed
// each, and which of them HEAD has. From that it tells what is left to commit of each edit.
type weave struct {
	lines []*line
	// owners has the owner of each edit, with nobody for the first version.
	owners []int
	// base is the version that is most like HEAD's.
	base int
	// undone has the owners some of whose lines the user has taken back, and rewritten those whose lines the user has changed.
	undone, rewritten map[int]bool
}

// newWeave takes a text's versions, of which the last is the working tree's. Edits that cancel out
// are dropped, except those of the owners in wanted.
func newWeave(versions []string, owners []int, head string, wanted map[int]bool) *weave {
	w := &weave{owners: owners, undone: map[int]bool{}, rewritten: map[int]bool{}}
	for n, text := range versions {
		w.lines = align(w.lines, (*line).inWorkingTree, text, line{added: n}, func(l *line, replaced bool) {
			l.removed = n
			l.replaced = replaced
		})
	}
	w.base = w.closest(versions, head, wanted)
	w.findInHead(head)
	settled := func(l *line) bool { return l.inHead && l.inWorkingTree() }
	w.lines = between(w.lines, settled, func(run []*line) []*line { return w.judge(run, wanted) })
	return w
}

// closest prefers, among equals, the first that wanted work starts from, and then the last.
func (w *weave) closest(versions []string, head string, wanted map[int]bool) (best int) {
	least := -1
	for n, text := range versions {
		distance := 0
		for _, h := range snapshot.Hunks(text, head) {
			distance += len(h.Old) + len(h.New)
		}
		if least < 0 || distance < least || distance == least && !wanted[w.owners[best+1]] {
			best, least = n, distance
		}
	}
	return best
}

// findInHead looks for HEAD's lines in the base, and for the rest of them in the other versions,
// since the user may have committed part of an edit.
func (w *weave) findInHead(head string) {
	inBase := func(l *line) bool { return l.in(w.base) }
	w.lines = markInHead(w.lines, inBase, head)
	found := func(l *line) bool { return l.inHead && !l.onlyInHead }
	w.lines = between(w.lines, found, func(run []*line) []*line {
		onlyInHead := func(l *line) bool { return l.onlyInHead }
		missing := join(run, onlyInHead)
		return markInHead(slices.DeleteFunc(run, onlyInHead), func(l *line) bool { return !inBase(l) }, missing)
	})
}

func markInHead(lines []*line, among func(*line) bool, head string) []*line {
	for _, l := range lines {
		l.inHead = l.inHead || among(l)
	}
	return align(lines, among, head, line{inHead: true, onlyInHead: true}, func(l *line, _ bool) { l.inHead = false })
}

// judge takes a run of lines in which edits were made, and returns what is to stay of it.
func (w *weave) judge(run []*line, wanted map[int]bool) []*line {
	same := join(run, func(l *line) bool { return l.inHead }) == join(run, (*line).inWorkingTree)
	userAdded, userRemovedAt := map[string]bool{}, map[int]bool{}
	var usersPart, wantedPart bool
	for _, l := range run {
		for _, edit := range []int{l.added, l.removed} {
			usersPart = usersPart || edit > w.base && w.isUsers(edit)
			wantedPart = wantedPart || edit > w.base && wanted[w.owners[edit]]
		}
		if l.inWorkingTree() && w.isUsers(l.added) && (same || strings.TrimSpace(l.text) != "") {
			userAdded[l.text] = true
		}
		if l.inHead && w.isUsers(l.removed) {
			userRemovedAt[l.removed] = true
		}
	}
	for _, l := range run {
		switch {
		case !l.inHead && w.isWork(l.added) && w.isUsers(l.removed) && l.removed > w.base:
			w.noteLoss(l.added, !same && (l.replaced || userRemovedAt[l.removed]))
		case l.inHead && w.isWork(l.removed) && userAdded[l.text]:
			w.noteLoss(l.removed, !same)
		}
	}
	if !same || wantedPart && !usersPart {
		return run
	}
	run = slices.DeleteFunc(run, func(l *line) bool { return !l.inWorkingTree() })
	for _, l := range run {
		l.inHead = true
	}
	return run
}

func (w *weave) noteLoss(edit int, rewritten bool) {
	if rewritten {
		w.rewritten[w.owners[edit]] = true
	} else {
		w.undone[w.owners[edit]] = true
	}
}

func (w *weave) isUsers(edit int) bool { return edit > 0 && w.owners[edit] == byUser }
func (w *weave) isWork(edit int) bool  { return edit > 0 && w.owners[edit] != byUser }

// version returns the text after an edit, as far as that is left: with all that HEAD has gained since,
// and without the lines that the user threw away or that HEAD has gone past.
func (w *weave) version(edit int) string {
	var text strings.Builder
	ended := true
	for _, l := range w.lines {
		gone := !l.inHead && l.removed != 0 && (w.isUsers(l.removed) || l.removed <= w.base)
		if gone || l.onlyInHead || l.added > edit && !l.inHead || l.removed != 0 && l.removed <= edit {
			continue
		}
		if !ended {
			text.WriteByte('\n')
		}
		text.WriteString(l.text)
		ended = strings.HasSuffix(l.text, "\n")
	}
	return text.String()
}

// align compares text with the lines that are among some. It tells drop of those that text lacks, and
// returns all the lines with text's others in their places, each made from blank.
func align(lines []*line, among func(*line) bool, text string, blank line, drop func(l *line, replaced bool)) (aligned []*line) {
	hunks, at := snapshot.Hunks(join(lines, among), text), 0
	addUpTo := func(at int) {
		for ; len(hunks) > 0 && hunks[0].OldAt+len(hunks[0].Old) <= at; hunks = hunks[1:] {
			for text := range strings.Lines(hunks[0].New) {
				added := blank
				added.text = text
				aligned = append(aligned, &added)
			}
		}
	}
	for _, l := range lines {
		if among(l) {
			addUpTo(at)
			if len(hunks) > 0 && hunks[0].OldAt <= at {
				drop(l, hunks[0].New != "")
			}
			at += len(l.text)
		}
		aligned = append(aligned, l)
	}
	addUpTo(at)
	return aligned
}

// between returns lines with each run between two anchors replaced by what change makes of it.
func between(lines []*line, anchor func(*line) bool, change func(run []*line) []*line) (changed []*line) {
	for len(lines) > 0 {
		end := slices.IndexFunc(lines, anchor)
		if end < 0 {
			return append(changed, change(lines)...)
		}
		if end > 0 {
			changed = append(changed, change(lines[:end:end])...)
		}
		changed = append(changed, lines[end])
		lines = lines[end+1:]
	}
	return changed
}

func join(lines []*line, among func(*line) bool) string {
	var text strings.Builder
	for _, l := range lines {
		if among(l) {
			text.WriteString(l.text)
		}
	}
	return text.String()
}
