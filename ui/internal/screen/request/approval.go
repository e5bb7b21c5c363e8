package request

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/screen/calls"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/markdown"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Approver is the conversation, as an approval needs it.
type Approver interface {
	Approve(protocol.RequestID, permit.Answer)
	Mode() permit.Mode
	SetMode(permit.Mode) error
	UnapprovedChecks() []todo.Step
	ApproveChecks([]todo.Step)
	Workers() []parallel.Status
}

// approval asks whether a call may run.
type approval struct {
	request
	protocol.Approval
	queue     *Queue
	approver  Approver
	saveRules func([]string) error
	// checks are the plan's checks, when they are offered together with this one.
	checks []todo.Step
}

// AddApproval asks whether a call may run. saveRules stores the rules that the user chooses to allow.
func (q *Queue) AddApproval(e protocol.Approval, approver Approver, saveRules func([]string) error) {
	a := &approval{Approval: e, queue: q, approver: approver, saveRules: saveRules}
	a.id, a.callID, a.title = e.ID, e.CallID, title(e, approver.Workers())
	if checks := approver.UnapprovedChecks(); e.CheckOf != 0 && e.Routine {
		a.checks = slices.DeleteFunc(checks, func(s todo.Step) bool { return s.Status == todo.Completed && s.ID != e.CheckOf })
	}
	if len(a.checks) < 2 {
		a.checks = nil
	}
	a.body.Set(a.content())

	a.choices = []keys.Binding{keys.Yes.As(words.Say("yes"), a.allow)}
	if len(e.Rules) > 0 {
		a.choices = append(a.choices, keys.Always.As(words.Say("always"), func() { a.offerRules(strings.Join(e.Rules, "\n")) }))
	}
	a.choices = append(a.choices, keys.No.As(words.Say("no"), a.refuse))
	if e.Command != "" || e.Diff != "" {
		a.choices = append(a.choices, keys.EditFirst.As(words.Say("edit first"), a.edit))
	}
	if e.Diff != "" && e.Routine && approver.Mode() == permit.Ask {
		// The new mode answers the request, and any other edit that waits.
		a.choices = append(a.choices, keys.NextMode.As(words.Say("all edits until I quit"), func() { q.Host.OK(approver.SetMode(permit.Edits)) }))
	}
	if a.checks != nil {
		a.choices = append(a.choices, keys.AllChecks.As(words.Say("all %d checks", len(a.checks)), a.allowChecks))
	}
	q.add(&a.request)
}

// title asks the question, and says which step or subagent it comes from.
func title(e protocol.Approval, workers []parallel.Status) string {
	var question string
	switch {
	case e.Command == "":
		question = words.Say("Allow %s?", strings.TrimSpace(calls.ToolName(e.Tool)+" "+e.Path))
	case e.CheckOf != 0:
		question = words.Say("Run the check of step %d?", e.CheckOf)
	case e.Path != "":
		question = words.Say("Run this command in %s?", e.Path)
	default:
		question = words.Say("Run this command?")
	}
	if i := slices.IndexFunc(workers, func(w parallel.Status) bool { return w.ID == e.Worker }); i >= 0 {
		return report.WorkerName(workers[i]) + ": " + question
	}
	if e.Step != 0 && e.CheckOf == 0 {
		return words.Say("Step %d: %s", e.Step, question)
	}
	return question
}

func (a *approval) content() widget.Content {
	parts := []widget.Content{a.remarks}
	switch {
	case a.Command != "":
		parts = append(parts, Command("$ ", a.Command))
	case a.Diff != "":
		parts = append(parts, widget.Diff(diff.Parse(a.Diff), false))
	}
	if a.Detail != "" {
		parts = append(parts, widget.Text(text.Plain, text.Squeeze(text.Clean(a.Detail))))
	}
	if a.checks != nil {
		others := slices.DeleteFunc(slices.Clone(a.checks), func(s todo.Step) bool { return s.ID == a.CheckOf })
		parts = append(parts, widget.Text(theme.Muted, words.Say("The plan's other checks:")), Checks(others))
	}
	return widget.Join(parts...)
}

// remarks has the path, if the title may not show all of it, and the reason, if it tells something new.
func (a *approval) remarks(width int) []*widget.Entry {
	const roomForRemark = 32
	var parts []widget.Content
	if a.Path != "" && (text.Width(a.title) > width-roomForRemark || text.Line(a.Path) != a.Path) {
		parts = append(parts, widget.Text(theme.Strong, text.Squeeze(text.Clean(a.Path))))
	}
	if !a.Routine && a.Why != "" {
		parts = append(parts, widget.Drawn(func(width int) []string {
			why := strings.TrimPrefix(a.Why, "`"+a.Command+"`: ") // the command itself comes next
			return widget.Excerpt(theme.Warning.Wrap(width, text.Line(words.Message(widget.Head(why)))), 2)
		}))
	}
	if a.ReadOnly {
		parts = append(parts, widget.Text(theme.Muted, words.Say("It will not be able to change the project.")))
	}
	return widget.Join(parts...)(width)
}

// Checks shows each step's whole check, for the user to approve.
func Checks(steps []todo.Step) widget.Content {
	var parts []widget.Content
	for _, s := range steps {
		parts = append(parts, Command(fmt.Sprintf("#%d $ ", s.ID), s.Check))
	}
	return widget.Join(parts...)
}

// Command shows all of a shell command, after lead.
func Command(lead, command string) widget.Content {
	pieces := text.Pieces(text.Squeeze(text.Clean(command)))
	indent := strings.Repeat(" ", len(lead))
	return func(int) (entries []*widget.Entry) {
		for i, piece := range pieces {
			entries = append(entries, &widget.Entry{Draw: func(width int) []string {
				first := indent
				if i == 0 {
					first = theme.Muted.On(lead)
				}
				return text.Hang(first, indent, text.Wrap(width-len(lead), markdown.Highlight(piece, "bash")...))
			}})
		}
		return entries
	}
}

func (a *approval) reply(answer permit.Answer) {
	a.queue.answered(&a.request)
	a.approver.Approve(a.id, answer)
}

func (a *approval) allow() { a.reply(permit.Answer{Allow: true}) }

func (a *approval) allowChecks() {
	a.approver.ApproveChecks(a.checks)
	a.allow()
}

func (a *approval) offerRules(rules string) {
	a.queue.ask(&a.request, words.Say("Always allow in this project, one rule a line"), rules, func(edited string) {
		if a.queue.Host.OK(a.saveRules(strings.FieldsFunc(edited, func(r rune) bool { return r == '\n' }))) {
			a.allow()
		} else {
			a.offerRules(edited)
		}
	})
}

func (a *approval) refuse() {
	a.queue.ask(&a.request, words.Say("Why not? The model will be told. You can leave it empty"), "", func(reason string) {
		a.reply(permit.Answer{Reason: strings.TrimSpace(reason)})
	})
}

func (a *approval) edit() {
	allow := func(edited string) { a.reply(permit.Answer{Allow: true, Edited: &edited}) }
	if a.Command != "" {
		a.queue.ask(&a.request, words.Say("Run this instead"), a.Command, allow)
		return
	}
	edited, err := a.queue.Host.Edit(a.Content, filepath.Ext(a.Path))
	switch {
	case !a.queue.Host.OK(err):
	case edited == a.Content:
		a.queue.Host.Flash(words.Say("You changed nothing, so the question stands."))
	default:
		allow(edited)
	}
}
