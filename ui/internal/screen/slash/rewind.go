package slash

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/ui/internal/command"

	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

func rewindTo(s Screen, argument string) {
	switch argument {
	case "undo":
		undoRewind(s, false)
	case "":
		pickPoint(s)
	default:
		if point, err := ledger.ParsePoint(argument); s.OK(err) {
			Rewind(s, point)
		}
	}
}

// undoPrompt offers to go back to before the last prompt.
func undoPrompt(s Screen) {
	for _, mark := range slices.Backward(s.Conversation().Record.Marks()) {
		if mark.Prompt != 0 {
			Rewind(s, mark.Point)
			return
		}
	}
	s.Flash(words.Say("There is nothing to rewind yet."))
}

func pickPoint(s Screen) {
	var points []widget.Option
	for _, mark := range slices.Backward(s.Conversation().Record.Marks()) {
		points = append(points, widget.Option{Label: pointName(mark.Point) + ": " + widget.Head(mark.Label), Choose: func() { Rewind(s, mark.Point) }})
	}
	if len(points) == 0 {
		s.Flash(words.Say("There is nothing to rewind yet."))
	} else {
		s.Open(dialog.NewPicker(words.Say("Rewind to before"), points))
	}
}

// Rewind shows what a rewind to before point would do, and offers to do it.
func Rewind(s Screen, point ledger.Point) {
	if !s.Idle() {
		return
	}
	r := s.Conversation().Record
	v := dialog.NewText(words.Say("Rewind to before %s", pointName(point)), words.Say("Working out the rewind…"))
	s.Open(v)
	s.Background(func(context.Context) func() {
		plan, err := r.Rewinder().Preview(point)
		return func() {
			if !s.OK(err) {
				v.Close()
				return
			}
			v.Page.Set(widget.Drawn(func(width int) []string { return report.Describe(plan.Plan, plan.KeptSteps, width) }))
			offer := func(action *keys.Action, label string, how record.Rewind) {
				v.Offer(action, label, func() { rewind(s, point, how) })
			}
			// Overwriting the user's own changes takes a key that is not pressed by habit.
			if len(plan.Conflicts) > 0 {
				offer(keys.Force, words.Say("rewind over your changes"), record.Rewind{Files: true, Chat: true, Force: true})
				offer(keys.ForceFiles, words.Say("files only"), record.Rewind{Files: true, Force: true})
			} else {
				offer(keys.Confirm, words.Say("rewind"), record.Rewind{Files: true, Chat: true})
				offer(keys.FilesOnly, words.Say("files only"), record.Rewind{Files: true})
			}
			if len(plan.Conflicts) == 0 && len(plan.Unsure)+len(plan.DuringChecks) > 0 {
				offer(keys.Force, words.Say("rewind over your changes"), record.Rewind{Files: true, Chat: true, Force: true})
			}
			offer(keys.ChatOnly, words.Say("chat only"), record.Rewind{Chat: true})
		}
	})
}

// follow shows a rewind's progress, and then calls ended on the screen's goroutine.
func follow(s Screen, ended func(snapshot.Plan, error)) command.RewindListener {
	const every = 200
	return command.RewindListener{
		Progress: func(done, total int) {
			if done%every == 0 {
				s.Post(func() { s.SetProgress(words.Say("Rewinding: %d of %d files", done, total)) })
			}
		},
		Ended: func(plan snapshot.Plan, err error) { s.Post(func() { ended(plan, err) }) },
	}
}

func rewind(s Screen, point ledger.Point, how record.Rewind) {
	c := s.Conversation()
	marks := c.Record.Marks()
	s.Started(command.Rewind(c, point, how, follow(s, func(plan snapshot.Plan, err error) {
		if !s.OK(err) {
			return
		}
		s.Show(c)
		s.Notice(theme.Accent, words.Say("%s /rewind undo takes that back.", report.Outcome(plan, pointName(point))))
		if i := slices.IndexFunc(marks, func(mark ledger.Mark) bool { return mark.Point == point }); i >= 0 && point.Prompt > 0 && how.Chat {
			s.Offer(marks[i].Label)
		}
	})))
}

func undoRewind(s Screen, force bool) {
	c := s.Conversation()
	s.Started(command.Undo(c, force, follow(s, func(plan snapshot.Plan, err error) {
		switch {
		case !force && (errors.Is(err, snapshot.ErrConflict) || errors.Is(err, record.ErrMovedOn)):
			warning := strings.Join(append([]string{words.Error(err)}, plan.Conflicts...), "\n")
			v := dialog.NewViewer(words.Say("Undo the rewind?"), widget.Text(theme.Warning, text.Clean(warning)))
			v.Offer(keys.Force, words.Say("undo anyway"), func() { undoRewind(s, true) })
			s.Open(v)
		case s.OK(err):
			s.Show(c)
			s.Notice(theme.Accent, words.Say("The rewind is undone."))
		}
	})))
}
