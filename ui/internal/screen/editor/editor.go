// Package editor is a text field of any number of lines that treats graphemes as characters,
// wraps Chinese, and keeps every byte that is put into it.
package editor

import (
	"strings"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/rivo/uniseg"

	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const (
	// A paste past either size is shown as a chip.
	chipLines, chipBytes = 8, 1000
	// Each chip is one character from a private plane, so it moves and deletes as one.
	firstChip = 0x10F000
)

// Editor is a text field. The zero value is empty.
type Editor struct {
	// Masked hides what is typed.
	Masked bool

	text  string
	caret int // in bytes
	chips []chip
}

// chip is text that is shown as a label, and moves and deletes as one character.
type chip struct{ label, text string }

// Value returns the text, with its chips opened.
func (e *Editor) Value() string {
	return e.mapChips(e.text, func(c chip) string { return c.text })
}

// Empty reports whether there is no text.
func (e *Editor) Empty() bool { return e.text == "" }

// Set replaces the text, and puts the caret at its end.
func (e *Editor) Set(s string) {
	*e = Editor{Masked: e.Masked}
	if len(s) > 16*chipBytes {
		e.Paste(s)
	} else {
		e.Insert(s)
	}
}

// Insert types s at the caret.
func (e *Editor) Insert(s string) {
	if strings.ContainsFunc(s, func(r rune) bool { return r >= firstChip }) {
		s = e.addChip(pasteLabel(s), s) // or it would be taken for one
	}
	e.replace(e.caret, e.caret, s)
}

// Paste inserts s, as a chip if it is long.
func (e *Editor) Paste(s string) {
	if len(s) > chipBytes || strings.Count(s, "\n") >= chipLines {
		e.InsertChip(pasteLabel(s), s)
	} else {
		e.Insert(s)
	}
}

// InsertChip inserts s, and shows label in its place.
func (e *Editor) InsertChip(label, s string) { e.replace(e.caret, e.caret, e.addChip(label, s)) }

// BeforeCaret returns the text up to the caret, for completion.
func (e *Editor) BeforeCaret() string { return e.text[:e.caret] }

// Complete replaces the n bytes before the caret with s.
func (e *Editor) Complete(n int, s string) { e.replace(e.caret-n, e.caret, s) }

// Press applies an editing key, and reports whether it was one. Up and down are not, on the
// first and the last line.
func (e *Editor) Press(key tea.KeyMsg) bool {
	if keys.IsText(key) {
		e.Insert(string(key.Runes)) // by type, or an IME that commits "end" would move the caret
		return true
	}
	switch {
	case keys.Newline.Matches(key):
		e.Insert("\n")
	case keys.Left.Matches(key):
		e.caret = e.previous()
	case keys.Right.Matches(key):
		e.caret = e.next()
	case keys.WordLeft.Matches(key):
		e.caret = e.previousWord()
	case keys.WordRight.Matches(key):
		e.caret = e.nextWord()
	case keys.LineStart.Matches(key):
		e.caret = e.lineStart(e.caret)
	case keys.LineEnd.Matches(key):
		e.caret = e.lineEnd(e.caret)
	case keys.DeleteBack.Matches(key):
		e.replace(e.previous(), e.caret, "")
	case keys.DeleteForward.Matches(key):
		e.replace(e.caret, e.next(), "")
	case keys.DeleteWord.Matches(key):
		e.replace(e.previousWord(), e.caret, "")
	case keys.DeleteRest.Matches(key):
		e.replace(e.caret, e.lineEnd(e.caret), "")
	case keys.Clear.Matches(key):
		e.Set("")
	case keys.Previous.Matches(key):
		return e.moveToLine(e.lineStart(e.caret) - 1)
	case keys.Next.Matches(key):
		return e.moveToLine(e.lineEnd(e.caret) + 1)
	default:
		return false
	}
	return true
}

// View returns at most height rows around the caret, and the caret's cell in them.
func (e *Editor) View(width, height int) (lines []string, x, y int) {
	before := e.display(e.text[:e.caret])
	shown := before + e.display(e.text[e.caret:])
	rows := text.Rows(shown, width-1) // the caret needs a cell after the last character
	for i, row := range rows {
		if row.Start <= len(before) {
			y = i
		}
	}
	x = text.Width(before[rows[y].Start:])
	top := max(0, y-height+1)
	for _, row := range rows[top:min(len(rows), top+height)] {
		lines = append(lines, shown[row.Start:row.End])
	}
	return lines, x, y - top
}

func (e *Editor) display(s string) string {
	if e.Masked {
		return strings.Repeat("•", utf8.RuneCountInString(s))
	}
	return text.Clean(e.mapChips(s, func(c chip) string { return c.label }))
}

func pasteLabel(paste string) string {
	if lines := strings.Count(strings.TrimSuffix(paste, "\n"), "\n") + 1; lines > 1 {
		return words.Say("[pasted %d lines]", lines)
	}
	return words.Count(utf8.RuneCountInString(paste), "[pasted %d character]", "[pasted %d characters]")
}

func (e *Editor) addChip(label, s string) string {
	e.chips = append(e.chips, chip{label, s})
	return string(rune(firstChip + len(e.chips) - 1))
}

func (e *Editor) mapChips(s string, show func(chip) string) string {
	if len(e.chips) == 0 {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if r >= firstChip {
			b.WriteString(show(e.chips[r-firstChip]))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (e *Editor) replace(from, to int, s string) {
	e.text, e.caret = e.text[:from]+s+e.text[to:], from+len(s)
}

func (e *Editor) lineStart(at int) int { return strings.LastIndexByte(e.text[:at], '\n') + 1 }

func (e *Editor) lineEnd(at int) int {
	line, _, _ := strings.Cut(e.text[at:], "\n")
	return at + len(line)
}

func (e *Editor) next() int { return e.after(e.caret) }

func (e *Editor) after(at int) int {
	cluster, _, _, _ := uniseg.FirstGraphemeClusterInString(e.text[at:], -1)
	return at + len(cluster)
}

func (e *Editor) previous() int {
	at := e.lineStart(max(e.caret-1, 0))
	for e.after(at) < e.caret {
		at = e.after(at)
	}
	return at
}

func inWord(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) || r == '_' }

func (e *Editor) previousWord() int {
	trimmed := strings.TrimRightFunc(e.text[:e.caret], unicode.IsSpace)
	return min(len(strings.TrimRightFunc(trimmed, inWord)), e.previous())
}

func (e *Editor) nextWord() int {
	trimmed := strings.TrimLeftFunc(e.text[e.caret:], unicode.IsSpace)
	return max(len(e.text)-len(strings.TrimLeftFunc(trimmed, inWord)), e.next())
}

// moveToLine keeps the caret's column on the line that holds offset, if there is one.
func (e *Editor) moveToLine(offset int) bool {
	if offset < 0 || offset > len(e.text) {
		return false
	}
	column, end := text.Width(e.text[e.lineStart(e.caret):e.caret]), e.lineEnd(offset)
	for e.caret = e.lineStart(offset); e.caret < end && column > 0; e.caret = e.next() {
		column -= text.Width(e.text[e.caret:e.next()])
	}
	return true
}
