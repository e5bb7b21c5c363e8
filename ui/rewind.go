package ui

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/core/record"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
)

func (m *model) diffCommand(argument string) {
	if point, err := record.ParsePoint(argument); m.ok(err) {
		m.showDiff(point)
	}
}

func (m *model) showDiff(point record.Point) {
	c := m.conversation.Record()
	m.background(func(context.Context) apply {
		diff, files, err := c.Diff(point)
		leftOut := c.LeftOut(point)
		draw := func(width int) (lines []string) {
			if len(leftOut) > 0 {
				lines = text.Yellow.Wrap(width, "Left out of the snapshots: "+text.Line(strings.Join(leftOut, "; ")))
			}
			return append(lines, text.Diff(width, diff)...)
		}
		return func() {
			if m.ok(err) && len(files)+len(leftOut) == 0 {
				m.flashf("No file was changed by %s.", point)
			} else if err == nil {
				m.open(newViewer("Changes of "+point.String()+": "+report.Stat(files, false), draw, bind("y", "copy", func(m *model) { m.copy(diff) })))
			}
		}
	})
}

func (m *model) rewindCommand(argument string) {
	switch argument {
	case "undo":
		m.undoRewind(false)
	case "":
		var all []option
		for _, mark := range slices.Backward(m.conversation.Record().Marks()) {
			all = append(all, option{mark.String() + ": " + head(mark.Label), "", func() { m.previewRewind(mark.Point) }})
		}
		if len(all) == 0 {
			m.flashf("There is nothing to rewind yet.")
		} else {
			m.open(newPicker("Rewind to before", all))
		}
	default:
		if point, err := record.ParsePoint(argument); m.ok(err) {
			m.previewRewind(point)
		}
	}
}

func (m *model) previewRewind(point record.Point) {
	if !m.idle() {
		return
	}
	plan, err := m.conversation.Record().Preview(point)
	if !m.ok(err) {
		return
	}
	rewind := func(how record.Rewind) func(*model) {
		return func(m *model) {
			m.close(m.top())
			m.rewind(point, how)
		}
	}
	// Overwriting the user's own changes takes a key that is not pressed by habit.
	keys := []binding{bind("enter", "rewind", rewind(record.Rewind{Files: true, Chat: true})),
		bind("f", "files only", rewind(record.Rewind{Files: true}))}
	if len(plan.Conflicts) > 0 {
		keys = []binding{bind("!", "rewind over your changes", rewind(record.Rewind{Files: true, Chat: true, Force: true})),
			bind("F", "files only", rewind(record.Rewind{Files: true, Force: true}))}
	}
	m.open(newViewer("Rewind to before "+point.String(), func(width int) []string { return report.Describe(plan, width, true) },
		append(keys, bind("c", "chat only", rewind(record.Rewind{Chat: true})))...))
}

func (m *model) rewind(point record.Point, how record.Rewind) {
	if !m.idle() {
		return
	}
	c := m.conversation.Record()
	marks := c.Marks()
	if _, err := m.conversation.Rewind(point, how); !m.ok(err) {
		return
	}
	m.reload()
	m.chat.addNotice(text.Cyan, "Rewound to before "+point.String()+". /rewind undo takes that back.")
	m.setFocus(focusInput)
	if i := slices.IndexFunc(marks, func(mark record.Mark) bool { return mark.Point == point }); point.Prompt > 0 && how.Chat && m.input.Empty() {
		m.input.Set(marks[i].Label)
	}
}

func (m *model) undoRewind(force bool) {
	if !m.idle() {
		return
	}
	switch plan, err := m.conversation.Undo(force); {
	case !force && (errors.Is(err, snapshot.ErrConflict) || errors.Is(err, record.ErrMovedOn)):
		warning := strings.Join(append([]string{err.Error()}, plan.Conflicts...), "\n")
		m.open(newViewer("Undo the rewind?", func(width int) []string { return text.Yellow.Wrap(width, text.Clean(warning)) },
			bind("!", "undo anyway", func(m *model) { m.close(m.top()); m.undoRewind(true) })))
	case m.ok(err):
		m.reload()
		m.chat.addNotice(text.Cyan, "The rewind is undone.")
	}
}
