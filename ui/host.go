package ui

import (
	"sync"

	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/ui/internal/command"
	"github.com/cairn/cairn/ui/internal/screen/review"

	"context"
	"errors"
	"strings"
	"time"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/runner"
	"github.com/cairn/cairn/ui/internal/screen/clipboard"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/input"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/plan"
	"github.com/cairn/cairn/ui/internal/screen/request"
	"github.com/cairn/cairn/ui/internal/screen/slash"
	"github.com/cairn/cairn/ui/internal/screen/status"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// backgroundLimit is how long a pane's background work may take.
const backgroundLimit = 2 * time.Minute

// host joins the panes to the conversation and the terminal. Its exported methods are
// [slash.Screen], where they are described.
type host struct {
	panes
	conversation *conversation.Conversation
	device       device
	inbox        *inbox
	now          func() time.Time

	// work is nil while nothing runs.
	work   *status.Work
	branch string
	// fill is how much of the window the last request took.
	fill compact.Fill
	// commented are the steps that the comments in the input are on.
	commented []int
	// tasks is the background work that the user may stop, and stopTasks ends all of it.
	tasks     sync.WaitGroup
	closing   context.Context
	stopTasks context.CancelFunc
	// away is set while the terminal reports that it has lost the focus.
	away    bool
	leaving bool
	exit    slash.Exit
}

func newHost(c *conversation.Conversation, d device, now func() time.Time) *host {
	h := &host{conversation: c, device: d, inbox: newInbox(), now: now}
	h.closing, h.stopTasks = context.WithCancel(context.Background())
	h.plan = plan.New(h, c.Record.Steps(), h.editPlan)
	h.requests = request.Queue{Host: h, Now: now, Waiting: h.story.Calls.SetWaiting}
	h.input = input.Pane{
		Host:      h,
		Files:     c.Workspace.Kit.Files,
		Commands:  func() []widget.Option { return slash.Options(h) },
		Pasted:    c.Workspace.NotePasted,
		Interpret: h.interpret,
		Withdraw:  func() (string, bool) { return h.conversation.Steering.Withdraw() },
		Save:      c.Config().SavePrompt,
	}
	return h
}

func (h *host) interpret(typed string) func() {
	switch {
	case strings.TrimSpace(typed) != "":
		return slash.Interpret(h, typed)
	case h.conversation.Workspace.Gate.Mode() == permit.Plan && h.work == nil:
		return h.runPlan
	}
	return nil
}

// editPlan starts on the proof of a step that the edit has made verified, as accepting its check does.
func (h *host) editPlan(change func(*todo.Plan) error) error {
	c := h.conversation
	err := c.Record.EditPlan(change)
	h.Background(func(context.Context) func() {
		c.Prover.Follow()
		return func() {}
	})
	return err
}

func (h *host) runPlan() { slash.RunPlan(h, h.plan.ShowsChecks) }

func (h *host) Conversation() *conversation.Conversation { return h.conversation }
func (h *host) Open(d dialog.Dialog)                     { h.dialogs.Open(d) }
func (h *host) Flash(remark string)                      { h.status.Flash = text.Line(widget.Head(remark)) }
func (h *host) Notice(style text.Style, notice string)   { h.story.Chat.AddNotice(style, notice) }
func (h *host) LastReply() string                        { return h.story.Chat.LastReply() }
func (h *host) DrawStep(s todo.Step, width int) []string { return h.plan.DrawStep(s, width) }
func (h *host) Steps() []todo.Step                       { return h.plan.AllSteps() }
func (h *host) Fill() compact.Fill                       { return h.fill }
func (h *host) Post(then func())                         { h.inbox.push(apply(then)) }
func (h *host) Leave(exit slash.Exit)                    { h.leaving, h.exit = true, exit }

func (h *host) Edit(text, extension string) (string, error) { return h.device.Edit(text, extension) }

func (h *host) Offer(text string) {
	h.input.Offer(text)
	h.focusInput()
}

func (h *host) focusInput() {
	h.zoom(false)
	h.setFocus(focusInput)
}

// zoom shows one pane alone, and leaves the mouse to the terminal for selecting text.
func (h *host) zoom(on bool) {
	if h.zoomed != on {
		h.zoomed = on
		h.device.SetMouse(!on)
	}
}

// OK puts an error that is too long for the status line in the chat as well.
func (h *host) OK(err error) bool {
	if err == nil {
		return true
	}
	message := words.Error(err)
	h.Flash(message)
	if text.Width(h.status.Flash) >= h.width-1 {
		h.Notice(theme.Failure, message)
	}
	return false
}

func (h *host) Background(work func(context.Context) func()) {
	h.device.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), backgroundLimit)
		defer cancel()
		h.Post(work(ctx))
	})
}

func (h *host) Task(work func(context.Context) func()) (stop func()) {
	ctx, stop := context.WithCancel(h.closing)
	h.tasks.Add(1)
	h.device.Go(func() {
		defer h.tasks.Done()
		defer stop()
		h.Post(work(ctx))
	})
	return stop
}

// close waits for the tasks, so that none leaves a process or a copy behind.
func (h *host) close() error {
	h.stopTasks()
	h.tasks.Wait()
	return h.input.Close()
}

func (h *host) After(d time.Duration, then func()) {
	time.AfterFunc(d, func() { h.device.Send(apply(then)) })
}

// Copy goes both through the terminal, which works over SSH but never answers, and through the system.
func (h *host) Copy(source string) {
	h.device.Copy(source)
	h.Background(func(ctx context.Context) func() {
		remark := map[clipboard.Place]string{
			clipboard.System:  words.Later("Copied %d characters."),
			clipboard.Tmux:    words.Later("Copied %d characters to tmux's buffer, and on to its terminal."),
			clipboard.Nowhere: words.Later("Sent %d characters to the terminal's clipboard. It must allow OSC 52."),
		}[clipboard.Copy(ctx, source)]
		return func() { h.Flash(words.Say(remark, len([]rune(source)))) }
	})
}

func (h *host) Send(prompt string) {
	err := h.deliver(prompt)
	if errors.Is(err, conversation.ErrNoModel) {
		h.Offer(prompt)
		slash.ChooseModel(h)
		return
	}
	h.Started(err)
}

// deliver has a review's comments reopen their steps, even if they have waited in the input.
func (h *host) deliver(prompt string) error {
	if !review.HasComments(prompt) {
		return h.conversation.Send(runner.Prompt{Text: prompt})
	}
	err := command.Comment(h.conversation, h.commented, prompt)
	if err == nil {
		h.commented = nil
	}
	return err
}

func (h *host) NoteComments(steps []int) { h.commented = steps }

func (h *host) Started(err error) bool {
	if errors.Is(err, conversation.ErrBusy) {
		h.refuseDuringRun()
		return false
	}
	if !h.OK(err) {
		return false
	}
	h.story.Chat.List.Follow()
	h.focusInput()
	h.plan.Refresh()
	h.busy()
	return true
}

func (h *host) Idle() bool {
	if h.work != nil {
		h.refuseDuringRun()
	}
	return h.work == nil
}

func (h *host) refuseDuringRun() {
	h.Flash(words.Say("Not during a run: press %s to stop it first.", keys.Back.Key()))
}

func (h *host) SetProgress(progress string) {
	if h.work != nil {
		h.work.Progress = progress
	}
}
