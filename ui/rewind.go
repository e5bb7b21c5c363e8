package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/core/conversation"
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
				m.open(newViewer("Changes of "+point.String()+": "+report.Stat(files...), draw, bind("y", "copy", func(m *model) { m.copy(diff) })))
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
	c := m.conversation.Record()
	m.flashf("Working out the rewind…")
	m.background(func(context.Context) apply {
		plan, err := c.Preview(point)
		keptSteps := c.KeptSteps(point)
		return func() {
			m.status.flash = ""
			if m.ok(err) && c == m.conversation.Record() && m.idle() {
				m.offerRewind(point, plan, keptSteps)
			}
		}
	})
}

func (m *model) offerRewind(point record.Point, plan snapshot.Plan, keptSteps []todo.Step) {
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
	m.open(newViewer("Rewind to before "+point.String(), func(width int) []string { return report.Describe(plan, keptSteps, width) },
		append(keys, bind("c", "chat only", rewind(record.Rewind{Chat: true})))...))
}

// followRewind shows a rewind's progress, and then calls ended on the screen's goroutine.
func (m *model) followRewind(ended func(snapshot.Plan, error)) conversation.RewindListener {
	const every = 200
	return conversation.RewindListener{
		Progress: func(done, total int) {
			if done%every == 0 {
				m.inbox.push(apply(func() { m.work.progress = fmt.Sprintf("%d of %d files", done, total) }))
			}
		},
		Ended: func(plan snapshot.Plan, err error) { m.inbox.push(apply(func() { ended(plan, err) })) },
	}
}

func (m *model) rewind(point record.Point, how record.Rewind) {
	marks := m.conversation.Record().Marks()
	m.started(m.conversation.Rewind(point, how, m.followRewind(func(_ snapshot.Plan, err error) {
		if !m.ok(err) {
			return
		}
		m.reload()
		m.chat.addNotice(text.Cyan, "Rewound to before "+point.String()+". /rewind undo takes that back.")
		m.setFocus(focusInput)
		if i := slices.IndexFunc(marks, func(mark record.Mark) bool { return mark.Point == point }); point.Prompt > 0 && how.Chat && m.input.Empty() {
			m.input.Set(marks[i].Label)
		}
	})))
}

func (m *model) undoRewind(force bool) {
	m.started(m.conversation.Undo(force, m.followRewind(func(plan snapshot.Plan, err error) {
		switch {
		case !force && (errors.Is(err, snapshot.ErrConflict) || errors.Is(err, record.ErrMovedOn)):
			warning := strings.Join(append([]string{err.Error()}, plan.Conflicts...), "\n")
			m.open(newViewer("Undo the rewind?", func(width int) []string { return text.Yellow.Wrap(width, text.Clean(warning)) },
				bind("!", "undo anyway", func(m *model) { m.close(m.top()); m.undoRewind(true) })))
		case m.ok(err):
			m.reload()
			m.chat.addNotice(text.Cyan, "The rewind is undone.")
		}
	})))
}
