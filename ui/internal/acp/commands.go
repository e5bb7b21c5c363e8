package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/cairn/cairn/todo/commit"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/command"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/runner"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// slashCommand is one of cairn's own. hint is empty if it takes no argument.
type slashCommand struct {
	name, description, hint string
	run                     func(s *session, ctx context.Context, argument string) error
}

func commands() []slashCommand {
	return []slashCommand{
		{"run", "Carry out the plan", "", (*session).runPlan},
		{"check", "Set your own test of the whole task", "COMMAND, or off", (*session).setCheck},
		{"diff", "Show what changed", "a step such as 3, or a prompt such as p2", (*session).diff},
		{"rewind", "Take files, chat and plan back to before a step or a prompt", "3, p2 or undo", (*session).rewind},
		{"commit", "Make a git commit for each completed step", "", (*session).commit},
		{"compact", "Summarise the conversation to free the window", "what the summary must keep", (*session).compact},
		{"model", "Choose the model", "PROVIDER:NAME", (*session).chooseModel},
	}
}

func (s *session) sendCommands() {
	all := commands()
	for _, p := range s.conversation.Workspace.Guide.Prompts() {
		if !slices.ContainsFunc(all, func(c slashCommand) bool { return c.name == p.Name }) {
			all = append(all, slashCommand{name: p.Name, description: p.Description, hint: "arguments"})
		}
	}
	var listed []sdk.AvailableCommand
	for _, c := range all {
		entry := sdk.AvailableCommand{Name: c.name, Description: c.description}
		if c.hint != "" {
			entry.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: c.hint}}
		}
		listed = append(listed, entry)
	}
	s.update(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{SessionUpdate: "available_commands_update", AvailableCommands: listed}})
}

// dispatch runs the command that a prompt names, or gives the prompt to the model.
func (s *session) dispatch(ctx context.Context, m runner.Prompt) error {
	word, argument := m.Text, ""
	if end := strings.IndexFunc(word, unicode.IsSpace); end >= 0 {
		word, argument = word[:end], strings.TrimSpace(word[end:])
	}
	for _, c := range commands() {
		if word != "/"+c.name {
			continue
		}
		if c.hint == "" && argument != "" || len(m.Images)+len(m.Attachments) > 0 {
			return fmt.Errorf("%s takes %s", word, cmp.Or(c.hint, "nothing after it"))
		}
		return c.run(s, ctx, argument)
	}
	return s.work(ctx, func() error { return s.conversation.Send(m) })
}

func (s *session) compact(ctx context.Context, focus string) error {
	return s.work(ctx, func() error { return command.Compact(s.conversation, focus) })
}

func (s *session) runPlan(ctx context.Context, _ string) error {
	var checks []string
	for _, step := range command.UnapprovedChecks(s.conversation) {
		checks = append(checks, fmt.Sprintf("%d. %s", step.ID, text.Squeeze(text.Clean(step.Check))))
	}
	if len(checks) > 0 && command.CanRunPlan(s.conversation) && !s.confirm(ctx, "Let these checks run without asking", strings.Join(checks, "\n")) {
		return nil
	}
	return s.work(ctx, func() error {
		defer s.sendOptions() // it leaves plan mode
		return command.RunPlan(s.conversation)
	})
}

func (s *session) setCheck(_ context.Context, check string) error {
	if check == "off" {
		s.conversation.SetCheck("")
	} else if check != "" {
		s.conversation.SetCheck(check)
	}
	s.say("Your check: " + escaped(cmp.Or(s.conversation.Config().Check, "none")))
	return nil
}

func (s *session) chooseModel(_ context.Context, name string) error {
	if err := s.set("model", name); err != nil {
		return err
	}
	s.sendOptions()
	s.say("The model is " + escaped(name) + ".")
	return nil
}

func (s *session) diff(_ context.Context, argument string) error {
	point, err := ledger.ParsePoint(argument)
	if err != nil {
		return err
	}
	diff, err := command.DiffOf(s.conversation.Record, point)
	if err != nil {
		return err
	}
	s.say(fenced("diff", cmp.Or(text.Stream(diff.Patch), "Nothing has changed.")))
	if missing := diff.LeftOut; len(missing) > 0 {
		s.notice("Left out of the snapshots: " + strings.Join(missing, "; "))
	}
	return nil
}

func (s *session) rewind(ctx context.Context, argument string) (err error) {
	stored := s.conversation.Record
	var failed error
	listener := command.RewindListener{Ended: func(_ snapshot.Plan, err error) { failed = err }}
	start, verdict := func() error { return command.Undo(s.conversation, false, listener) }, "The rewind is undone."
	if argument != "undo" {
		point, err := ledger.ParsePoint(argument)
		if err != nil || argument == "" {
			return errors.New("name a step's id, such as 3, or a prompt's number, such as p2")
		}
		plan, err := stored.Rewinder().Preview(point)
		if err != nil {
			return err
		}
		if !s.confirm(ctx, "Rewind to before "+point.String(), plain(report.Describe(plan.Plan, plan.KeptSteps, unwrapped))) {
			return nil
		}
		how := record.Rewind{Files: true, Chat: true, Force: len(plan.Conflicts) > 0} // the user has seen those
		start = func() error { return command.Rewind(s.conversation, point, how, listener) }
		verdict = report.Outcome(plan.Plan, point.String()) + " The model has forgotten what came after, though it still shows here. To take that back: /rewind undo"
	}
	if err := s.work(ctx, start); err != nil || failed != nil {
		return cmp.Or(err, failed)
	}
	s.sendPlan(stored.Plan().Steps)
	s.say(verdict)
	return nil
}

func (s *session) commit(ctx context.Context, _ string) error {
	series, err := command.PrepareCommits(ctx, s.conversation)
	if err != nil {
		return err
	}
	for _, note := range series.Notes {
		s.notice(note.Error())
	}
	if len(series.Commits) == 0 {
		return cmp.Or(series.Blocked, errors.New("no completed step is waiting for a commit"))
	}
	var shown strings.Builder
	for _, c := range series.Commits {
		shown.WriteString(c.Message())
		for _, file := range c.Files {
			fmt.Fprintf(&shown, "  %s +%d -%d\n", text.Line(file.Path), file.Added, file.Removed)
		}
		shown.WriteString("\n")
	}
	if !s.confirm(ctx, "Make these commits", shown.String()) {
		return nil
	}
	var made []commit.Made
	var failed error
	err = s.work(ctx, func() error {
		return command.Commit(s.conversation, series, func(commits []commit.Made, err error) { made, failed = commits, err })
	})
	for _, c := range made {
		s.say(escaped(text.Line(fmt.Sprintf("%.7s %s", c.Hash, c.Subject()))))
		for _, note := range c.Notes {
			s.notice(note.Error())
		}
	}
	return cmp.Or(err, failed)
}
