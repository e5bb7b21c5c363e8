package slash

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/ui/internal/command"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/story"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// rereadGap is how often a subagent's conversation is read again while it is being watched.
const rereadGap = 500 * time.Millisecond

// Delegate hands a step to a subagent. The keys stay where they are, so that the next step can follow.
func Delegate(s Screen, step todo.Step) { s.OK(command.Delegate(s.Conversation(), 1, step.ID)) }

// Attempts asks how many subagents should compete for a step.
func Attempts(s Screen, step todo.Step) {
	title := words.Say("How many attempts at step %d? The best one that passes is merged", step.ID)
	s.Open(dialog.NewField(title, "3", func(typed string) {
		attempts, _ := strconv.Atoi(strings.TrimSpace(typed)) // Delegate explains 0
		s.OK(command.Delegate(s.Conversation(), attempts, step.ID))
	}))
}

// OnWorker calls do with one of workers, and asks which if there are several.
func OnWorker(s Screen, workers []parallel.Status, do func(Screen, parallel.Status)) {
	switch len(workers) {
	case 0:
		s.Flash(words.Say("No subagent has been given that. %s in the plan hands a step to one.", keys.Delegate.Key()))
	case 1:
		do(s, workers[0])
	default:
		var options []widget.Option
		for _, w := range workers {
			state, _ := report.WorkerLook(w)
			options = append(options, widget.Option{Label: report.WorkerName(w), Remark: state + "  " + w.Call, Choose: func() { do(s, w) }})
		}
		s.Open(dialog.NewPicker(words.Say("Subagents"), options))
	}
}

func showWorkers(s Screen) {
	workers := s.Conversation().Workers.List()
	slices.Reverse(workers)
	OnWorker(s, workers, Watch)
}

// Steer asks for a message, which one subagent sees in its next round.
func Steer(s Screen, w parallel.Status) {
	s.Open(dialog.NewField(words.Say("%s: your message", report.WorkerName(w)), "", func(message string) {
		switch {
		case strings.TrimSpace(message) == "":
		case s.OK(s.Conversation().Workers.Steer(w.ID, message)):
			s.Flash(words.Say("It will see that in its next round."))
		default:
			s.Offer(message)
		}
	}))
}

// Stop stops one subagent, whose work is then not merged.
func Stop(s Screen, w parallel.Status) { s.OK(s.Conversation().Workers.Stop(w.ID)) }

// Watch shows a subagent's conversation, and follows it while it works.
func Watch(s Screen, w parallel.Status) {
	v := dialog.NewText(report.WorkerName(w), words.Say("It has not begun."))
	s.Open(v)
	reread(s, v, w.ID)
}

func reread(s Screen, v *dialog.Viewer, id parallel.WorkerID) {
	c := s.Conversation()
	workers := c.Workers.List()
	i := slices.IndexFunc(workers, func(w parallel.Status) bool { return w.ID == id })
	if v.Closed() || i < 0 {
		return
	}
	w := workers[i]
	state, _ := report.WorkerLook(w)
	v.Title, v.Keys = report.WorkerName(w)+": "+state, nil
	if w.Active() {
		v.Keys = []keys.Binding{keys.Steer.As(words.Say("message"), func() { Steer(s, w) }), keys.StopWorker.As(words.Say("stop"), func() { Stop(s, w) })}
	}
	s.Background(func(context.Context) func() {
		var told story.Story
		stored, err := c.Workers.Read(id)
		if err == nil {
			stored.Replay(told.Tell)
			err = stored.Close()
		}
		return func() {
			if w.Conversation != "" && s.OK(err) {
				v.Page.Set(func(int) []*widget.Entry { return told.Chat.List.Entries })
				v.Page.Still = false
			}
			if w.Active() || w.State == parallel.Passed {
				s.After(rereadGap, func() { reread(s, v, id) })
			}
		}
	})
}
