package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/cairn/cairn/ui/internal/command"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/todo/commit"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/view/text"
)

type commitFlags struct {
	id     string
	dryRun bool
}

func commitCommand() *cobra.Command {
	var f commitFlags
	cmd := &cobra.Command{Use: "commit", Short: "Make a git commit for each completed step that has none yet", Args: cobra.NoArgs, RunE: inProject(f.run)}
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show the commits, and make none")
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
	for _, note := range series.Notes {
		fmt.Fprintln(os.Stderr, text.Line(note.Error()))
	}
	if len(series.Commits) == 0 && series.Blocked == nil {
		return output("No completed step is waiting for a commit.\n")
	}
	if f.dryRun {
		return cmp.Or(output(previewCommits(series.Commits)), series.Blocked)
	}
	made, err := series.Make(ctx)
	var lines strings.Builder
	for _, c := range made {
		fmt.Fprintf(&lines, "%.7s %s\n", c.Hash, text.Line(c.Content))
		for _, note := range c.Notes {
			fmt.Fprintf(&lines, "        %s\n", text.Line(note.Error()))
		}
	}
	return errors.Join(output(lines.String()), err)
}

func previewCommits(commits []commit.Commit) string {
	var lines strings.Builder
	for _, c := range commits {
		lines.WriteString(text.Stream(c.Message))
		for _, file := range c.Files {
			fmt.Fprintf(&lines, "  %s +%d -%d\n", text.Line(file.Path), file.Added, file.Removed)
		}
		lines.WriteString("\n")
	}
	return lines.String() + "This was a dry run: nothing was committed.\n"
}
