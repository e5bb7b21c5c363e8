package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/prove"
	"github.com/cairn/cairn/ui/internal/screen/term"
	"github.com/cairn/cairn/ui/internal/view/judged"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

type proveFlags struct {
	prove.Request
	json, markdown, hook, strict, acceptTestChanges bool
}

// addProve leaves "cairn prove that it works" the prompt that it always was.
func addProve(root *cobra.Command, args []string) {
	rest := args[slices.Index(args, "prove")+1:]
	if len(rest) < len(args) && len(rest) > 1 && !strings.HasPrefix(rest[0], "-") && !strings.HasPrefix(rest[1], "-") {
		return
	}
	var f proveFlags
	cmd := &cobra.Command{Use: "prove [REV | A..B | A...B]", Short: "Judge a change by what its tests show, with no model", Args: cobra.MaximumNArgs(1), RunE: f.run,
		Example: `  cairn prove --lines        what is not committed, and the lines that no test holds
  cairn prove main..HEAD     each commit in turn
  cairn prove main...HEAD    a branch as one change`}
	set := cmd.Flags()
	set.SortFlags = false
	set.StringVar(&f.Check, "check", "", "judge by `COMMAND`, in place of the project's usual tests")
	set.BoolVar(&f.Lines, "lines", false, "also show the changed code that the check does not depend on")
	set.BoolVar(&f.strict, "strict", false, "exit 3 unless every change is proved")
	set.BoolVar(&f.acceptTestChanges, "accept-test-changes", false, "exit 0 though a check passes only because tests were changed")
	set.BoolVar(&f.json, "json", false, "print a line of JSON for each change")
	set.BoolVar(&f.markdown, "markdown", false, "print a summary for a pull request")
	set.BoolVar(&f.hook, "hook", false, "be the Stop hook of another agent")
	set.BoolVar(&f.NoSandbox, "no-sandbox", false, "run the check unconfined, for systems with no sandbox")
	root.AddCommand(cmd)
}

func (f *proveFlags) run(cmd *cobra.Command, args []string) error {
	f.Folder, f.Revisions = ".", strings.Join(args, "")
	ctx, stop := interruptible()
	defer stop()
	if f.hook {
		return f.runHook(ctx)
	}
	switch {
	case f.json && f.markdown:
		return usagef("use --json or --markdown, not both")
	case cmd.Flags().Changed("check") && strings.TrimSpace(f.Check) == "", len(args) > 0 && f.Revisions == "":
		return usagef("an argument is empty")
	}
	job, err := prove.Open(ctx, f.Request)
	if err != nil {
		words.Use(screenSettings().Language)
		return cmp.Or(ctx.Err(), usage(errors.New(words.Error(err))))
	}
	defer job.Close()
	if err := f.prepareOutput(job); err != nil {
		return err
	}
	results, err := f.judgeAll(ctx, job)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if !cmd.Flags().Changed("strict") && job.Config.Strict != nil {
		f.strict = *job.Config.Strict
	}
	if !cmd.Flags().Changed("accept-test-changes") && job.Config.AcceptTestChanges != nil {
		f.acceptTestChanges = *job.Config.AcceptTestChanges
	}
	if slices.ContainsFunc(results, f.needsALook) {
		return exit{code: exitWorkLeft}
	}
	return nil
}

func (f *proveFlags) needsALook(r prove.Result) bool {
	return !r.Verified || r.Proof == todo.Doubtful && !f.acceptTestChanges || f.strict && r.Proof != todo.Proved
}

func (f *proveFlags) forPeople() bool { return !f.json && !f.markdown }

func (f *proveFlags) prepareOutput(job *prove.Job) error {
	words.Use(job.Config.Language)
	if untrusted := job.Config.Untrusted; untrusted != nil {
		fmt.Fprintln(os.Stderr, words.Say("Only the deny rules of %s count, until you run cairn trust.", text.Line(untrusted.Path)))
	}
	if !f.forPeople() {
		return nil
	}
	if term.IsTerminal(os.Stdout) {
		if err := theme.Use(theme.Detect(), job.Config.Colors); err != nil {
			return usage(err)
		}
	}
	return output(theme.Muted.On(words.Say("Check: %s", text.Line(job.Check))) + "\n\n")
}

// judgeAll prints each result as soon as it is known, if its format allows.
func (f *proveFlags) judgeAll(ctx context.Context, job *prove.Job) (results []prove.Result, err error) {
	for n, change := range job.Changes {
		title := judged.Title(change.Commit, change.Subject)
		if len(job.Changes) > 1 {
			title = fmt.Sprintf("%d/%d %s", n+1, len(job.Changes), title)
		}
		progress := startProgress(title)
		job.Progress = progress.set
		result, err := job.Judge(ctx, change)
		progress.clear()
		if err == nil {
			err = f.print(result)
		}
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	switch {
	case f.markdown:
		err = output(judged.Markdown(job.Check, results))
	case f.json:
	case f.Revisions == "" && len(results[0].Files)+len(results[0].LeftOut) == 0:
		err = output(words.Say("Everything is committed. To judge the latest commit: cairn prove HEAD") + "\n")
	default:
		err = output(theme.Muted.On(judged.Total(results)) + "\n")
	}
	return results, err
}

func (f *proveFlags) print(r prove.Result) error {
	switch {
	case f.json:
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	case f.forPeople():
		return output(strings.Join(judged.Lines(r, columns(os.Stdout)), "\n") + "\n\n")
	}
	return nil
}

// runHook exits 2 only to object, since an agent takes that code for an order to go on.
func (f *proveFlags) runHook(ctx context.Context) error {
	if f.json || f.markdown || f.Lines || f.strict {
		return errors.New("--hook does not go with --json, --markdown, --lines or --strict")
	}
	event, err := prove.ReadEvent(os.Stdin)
	if err != nil || event.Objected {
		return err
	}
	f.Folder = cmp.Or(event.Folder, f.Folder)
	job, err := prove.Open(ctx, f.Request)
	if err != nil {
		return err
	}
	defer job.Close()
	accepted := f.acceptTestChanges || job.Config.AcceptTestChanges != nil && *job.Config.AcceptTestChanges
	objection, err := job.Object(ctx, accepted)
	if err != nil || objection == "" {
		return cmp.Or(ctx.Err(), err)
	}
	fmt.Fprintln(os.Stderr, text.Output(objection))
	return exit{code: exitUsage}
}
