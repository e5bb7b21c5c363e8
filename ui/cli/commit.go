package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo/commit"
	"github.com/cairn/cairn/ui/internal/command"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/consult"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/runner"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/workspace"
)

type commitFlags struct {
	id, branch, model       string
	messages                []string
	leaveOut                []int
	dryRun, squash, noModel bool
}

func commitCommand() *cobra.Command {
	var f commitFlags
	cmd := &cobra.Command{Use: "commit", Short: "Make a git commit for each completed step that has none yet", Args: cobra.NoArgs, RunE: inProject(f.run)}
	set := cmd.Flags()
	set.BoolVar(&f.dryRun, "dry-run", false, "show the commits, and make none")
	set.StringArrayVarP(&f.messages, "message", "m", nil, "your own `MESSAGE`; give one for each commit, in order")
	set.BoolVar(&f.squash, "squash", false, "make one commit of them all")
	set.IntSliceVar(&f.leaveOut, "leave-out", nil, "leave `STEP` uncommitted")
	set.StringVar(&f.branch, "branch", "", "start the branch `NAME` with them")
	set.StringVar(&f.model, "model", "", "the model that writes the messages, as `[PROVIDER:]NAME`")
	set.BoolVar(&f.noModel, "no-model", false, "take the messages from the steps' own words")
	resumeFlag(cmd, &f.id)
	return cmd
}

func (f *commitFlags) run(places config.Places, _ string) (err error) {
	stored, err := read(places, f.id)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stored.Close()) }()
	ctx, stop := interruptible()
	defer stop()
	series, err := command.CommitsOf(ctx, stored, places.Project)
	if err != nil {
		return err
	}
	if err := f.edit(ctx, series); err != nil {
		return usage(err)
	}
	if len(series.Commits) > 0 && len(f.messages) == 0 && !f.noModel {
		adviser, err := f.adviser(places, stored)
		if err != nil {
			series.Notes = append(series.Notes, notice.New("The messages are the steps' own words, since the model wrote none: %w", err))
		} else if adviser.Model != nil {
			defer adviser.Model.Release()
			defer adviser.Workspace.Close()
			adviser.WriteMessages(ctx, series)
		}
	}
	for _, note := range series.Notes {
		fmt.Fprintln(os.Stderr, text.Line(note.Error()))
	}
	switch {
	case len(series.Commits) == 0 && series.Blocked == nil:
		return output("No completed step is waiting for a commit.\n")
	case f.dryRun:
		return cmp.Or(output(previewCommits(series.Commits)), series.Blocked)
	}
	return makeCommits(ctx, series)
}

// edit changes the series as the flags say.
func (f *commitFlags) edit(ctx context.Context, series *commit.Series) error {
	slices.Sort(f.leaveOut)
	for _, step := range slices.Backward(slices.Compact(f.leaveOut)) { // a later one may build on an earlier
		isOfStep := func(c commit.Commit) bool { return c.ID == step }
		if !slices.ContainsFunc(series.Commits, isOfStep) {
			return fmt.Errorf("--leave-out: step %d has no commit waiting", step)
		}
		for i := len(series.Commits) - 1; i >= 0; i-- {
			if !isOfStep(series.Commits[i]) {
				continue
			}
			if err := series.LeaveOut(i); err != nil {
				return fmt.Errorf("--leave-out: %w", err)
			}
		}
	}
	for f.squash && len(series.Commits) > 1 {
		if err := series.Squash(1); err != nil {
			return fmt.Errorf("--squash: %w", err)
		}
	}
	if len(f.messages) > 0 && len(f.messages) != len(series.Commits) {
		return fmt.Errorf("give one --message for each commit, or add --squash. Commits: %d. Messages: %d", len(series.Commits), len(f.messages))
	}
	for i, message := range f.messages {
		if err := series.Reword(i, message); err != nil {
			return err
		}
	}
	return series.SetBranch(ctx, f.branch)
}

// adviser has the conversation's own model, unless the user names another. It has none if that is not known.
func (f *commitFlags) adviser(places config.Places, stored *record.Record) (consult.Adviser, error) {
	last := runner.LastModel(stored)
	name := cmp.Or(f.model, last.Name)
	if name == "" {
		return consult.Adviser{}, nil
	}
	cfg, err := config.Load(places, config.Settings{Mode: "ask"})
	if err != nil {
		return consult.Adviser{}, err
	}
	if name != cfg.Model {
		cfg.Effort, cfg.Context = "", 0 // those were given for the config's model
	}
	cfg.MCP = nil // only its guards are needed
	e := &engine.Engine{}
	model, err := e.Connect(cfg, name)
	if err != nil {
		return consult.Adviser{}, err
	}
	var w *workspace.Workspace
	if f.model == "" && model.Identity() != last {
		err = fmt.Errorf("%s was at %s, and is not now. Name a model with --model", name, last.Address)
	} else {
		w, err = workspace.Open(cfg, model, nil, nil)
	}
	if err != nil {
		model.Release()
	}
	return consult.Adviser{Model: model, Meter: &e.Meter, MaxCost: cfg.MaxCost, Workspace: w, Files: stored.Ledger.Files()}, err
}

func makeCommits(ctx context.Context, series *commit.Series) error {
	made, err := series.Make(ctx)
	var lines strings.Builder
	for _, c := range made {
		fmt.Fprintf(&lines, "%.7s %s\n", c.Hash, text.Line(c.Subject()))
		for _, note := range c.Notes {
			fmt.Fprintf(&lines, "        %s\n", text.Line(note.Error()))
		}
	}
	if errors.Is(err, commit.ErrMessageRefused) {
		err = fmt.Errorf("%w\nGive your own with --message", err)
	}
	return errors.Join(output(lines.String()), err)
}

func previewCommits(commits []commit.Commit) string {
	var lines strings.Builder
	for _, c := range commits {
		lines.WriteString(text.Stream(c.Message()))
		for _, file := range c.Files {
			fmt.Fprintf(&lines, "  %s +%d -%d\n", text.Line(file.Path), file.Added, file.Removed)
		}
		lines.WriteString("\n")
	}
	return lines.String() + "This was a dry run: nothing was committed.\n"
}
