package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/cairn/cairn/ui/internal/command"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/screen/term"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// inProject makes a command's RunE of one that needs the places and at most one argument.
func inProject(run func(places config.Places, argument string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		places, err := config.Locate()
		if err != nil {
			return usage(err)
		}
		return run(places, strings.Join(args, ""))
	}
}

func listCommand() *cobra.Command {
	return &cobra.Command{Use: "list", Short: "List this folder's conversations, newest first", Args: cobra.NoArgs,
		RunE: inProject(func(places config.Places, _ string) error {
			all, err := record.List(places)
			var lines strings.Builder
			for _, c := range all {
				fmt.Fprintf(&lines, "%s  %s  %s\n", text.Line(c.ID), c.Modified.Format("2006-01-02 15:04"), text.Fit(text.Line(c.Title), 72))
			}
			return cmp.Or(err, output(lines.String()))
		})}
}

func output(s string) error {
	_, err := os.Stdout.WriteString(s)
	return err
}

func read(places config.Places, id string) (*record.Record, error) {
	c, err := record.Read(places, cmp.Or(id, record.Latest))
	if err == nil {
		warn(c)
	}
	return c, err
}

func warn(c *record.Record) {
	for _, warning := range c.Warnings {
		fmt.Fprintln(os.Stderr, text.Stream(warning))
	}
}

func showCommand() *cobra.Command {
	return &cobra.Command{Use: "show [ID]", Short: "Print a conversation as Markdown (default: the latest)",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeID,
		RunE: inProject(func(places config.Places, id string) error {
			c, err := read(places, id)
			if err != nil {
				return err
			}
			c.Refresh(context.Background())
			return errors.Join(output(report.Transcript(c)), c.Close())
		})}
}

func deleteCommand() *cobra.Command {
	return &cobra.Command{Use: "delete ID", Short: "Delete a conversation and its snapshots",
		Args: cobra.ExactArgs(1), ValidArgsFunction: completeID, RunE: inProject(record.Delete)}
}

func resumeFlag(cmd *cobra.Command, id *string) {
	cmd.Flags().StringVar(id, "resume", record.Latest, "the conversation's `ID`")
	_ = cmd.RegisterFlagCompletionFunc("resume", completeID) // the flag exists
}

func diffCommand() *cobra.Command {
	var id string
	cmd := &cobra.Command{Use: "diff [POINT]", Short: "Print what a step (3), a prompt (p2) or the whole conversation changed",
		Args: cobra.MaximumNArgs(1),
		RunE: inProject(func(places config.Places, argument string) error {
			point, err := ledger.ParsePoint(argument)
			if err != nil {
				return usage(err)
			}
			c, err := read(places, id)
			if err != nil {
				return err
			}
			change, err := command.DiffOf(c, point)
			diff := change.Patch
			if term.IsTerminal(os.Stdout) { // in a pipe it stays exact, so that it applies
				diff = text.Stream(diff)
			}
			if missing := change.LeftOut; len(missing) > 0 {
				fmt.Fprintln(os.Stderr, "Left out of the snapshots:", text.Line(strings.Join(missing, "; ")))
			}
			return errors.Join(err, output(diff), c.Close())
		})}
	resumeFlag(cmd, &id)
	return cmd
}

type rewindFlags struct {
	record.Rewind
	id           string
	dryRun, undo bool
}

func rewindCommand() *cobra.Command {
	var f rewindFlags
	cmd := &cobra.Command{Use: "rewind POINT", Short: "Take files, chat and plan back to just before a step (3) or a prompt (p2)",
		Args: cobra.MaximumNArgs(1), RunE: inProject(f.run)}
	cmd.Flags().BoolVar(&f.Files, "files", false, "only the files")
	cmd.Flags().BoolVar(&f.Chat, "chat", false, "only the chat and the plan")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would happen, and change nothing")
	cmd.Flags().BoolVar(&f.Force, "force", false, "overwrite files that you have changed since; --undo brings them back")
	cmd.Flags().BoolVar(&f.undo, "undo", false, "take the last rewind back")
	resumeFlag(cmd, &f.id)
	return cmd
}

func (f *rewindFlags) run(places config.Places, argument string) (err error) {
	point, err := ledger.ParsePoint(argument)
	switch {
	case err != nil:
		return usage(err)
	case f.undo && (argument != "" || f.Files || f.Chat || f.dryRun):
		return usagef("--undo takes no point, --files, --chat or --dry-run")
	case !f.undo && argument == "":
		return usagef("name a step's id, such as 3, or a prompt's number, such as p2: cairn show has both")
	case !f.Files && !f.Chat:
		f.Files, f.Chat = true, true
	}
	c, err := record.Open(places, cmp.Or(f.id, record.Latest), false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	warn(c)
	ctx, stop := interruptible()
	defer stop()
	plan, verdict, err := f.apply(ctx, c.Rewinder(), point)
	lines := strings.Join(report.Describe(plan.Plan, plan.KeptSteps, 1<<20), "\n") + "\n"
	switch {
	case errors.Is(err, snapshot.ErrConflict):
		return fmt.Errorf("nothing was changed, because you have changed these since, or cairn was killed while it changed them (--force overwrites them):\n  %s", strings.Join(plan.Conflicts, "\n  "))
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "The rewind was interrupted:", text.Line(err.Error()))
		return exit{code: exitInterrupted}
	case errors.Is(err, record.ErrMovedOn):
		return fmt.Errorf("%w. Add --force to do that", err)
	case err != nil:
		return err
	}
	return output(lines + verdict + "\n")
}

func (f *rewindFlags) apply(ctx context.Context, rewinder record.Rewinder, point ledger.Point) (done record.Preview, verdict string, err error) {
	if f.undo {
		done.Plan, err = rewinder.Undo(ctx, snapshot.RestoreOptions{Force: f.Force, Progress: showProgress})
		return done, "The rewind is undone.", err
	}
	if f.Chat {
		done.KeptSteps = rewinder.KeptSteps(point)
	}
	if !f.dryRun {
		done.Plan, err = rewinder.Rewind(ctx, point, f.Rewind, showProgress)
		return done, report.Outcome(done.Plan, point.String()) + " To take that back: cairn rewind --undo", err
	}
	preview, err := rewinder.Preview(point)
	if f.Files {
		done.Plan = preview.Plan
	}
	return done, "This was a dry run: nothing was changed.", err
}

// showProgress counts on a terminal, for a rewind that is large enough to wait for.
func showProgress(done, total int) {
	const every = 1000
	if total < 2*every || done%every != 0 && done != total || !term.IsTerminal(os.Stderr) {
		return
	}
	fmt.Fprintf(os.Stderr, "\r%d of %d files", done, total)
	if done == total {
		fmt.Fprintln(os.Stderr)
	}
}
