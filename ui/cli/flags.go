package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/record"
)

type flags struct {
	config.Settings
	prompt, resume, schema        string
	latest, fork, json, noSandbox bool
	strict, acceptTestChanges     bool
	worktree                      string
	attempts                      int
}

// registerModel adds the flags that say which model to use, and how.
func (f *flags) registerModel(cmd *cobra.Command) {
	set := cmd.Flags()
	set.SortFlags = false
	set.StringVar(&f.Model, "model", "", "the model, as `[PROVIDER:]NAME`")
	set.StringVar(&f.Effort, "effort", "", "reasoning effort, such as low or high, where the model has a `LEVEL`")
	set.IntVar(&f.Context, "context", 0, "the model's context window, in `TOKENS`")
}

func (f *flags) register(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringVarP(&f.prompt, "print", "p", "", "run `PROMPT` headless; piped stdin joins it")
	f.registerModel(cmd)
	set.StringVar(&f.Mode, "mode", "", "what runs unasked: `MODE` is ask (the default), edits, auto or plan")
	set.StringArrayVar(&f.Allow, "allow", nil, "run what matches `RULE` unasked, such as 'bash(go test *)'")
	set.StringArrayVar(&f.Deny, "deny", nil, "refuse what matches `RULE`, such as 'edit(**/*.lock)'")
	set.StringArrayVar(&f.AddDirs, "add-dir", nil, "treat `DIR` as part of the project")
	set.BoolVar(&f.noSandbox, "no-sandbox", false, "run auto's commands unconfined, for systems with no sandbox")
	set.StringVar(&f.Check, "check", "", "finish only once `COMMAND` exits 0")
	set.BoolVar(&f.strict, "strict", false, "exit 3 unless every step is verified, and the work is proved")
	set.BoolVar(&f.acceptTestChanges, "accept-test-changes", false, "exit 0 though a check passes only because tests were changed")
	set.IntVar(&f.attempts, "attempts", 1, "with --check: work on the prompt `N` times at once, and merge the best")
	set.BoolVar(&f.latest, "continue", false, "go on with this folder's latest conversation")
	set.StringVar(&f.resume, "resume", "", "go on with the conversation `ID`")
	set.BoolVar(&f.fork, "fork", false, "go on with a copy of that conversation")
	set.StringVar(&f.worktree, "worktree", "", "work in the git worktree `NAME`, on a branch of its own; with no name, in a new one")
	set.Lookup("worktree").NoOptDefVal = newWorktree
	set.BoolVar(&f.json, "json", false, "with -p: print events as JSON Lines")
	set.StringVar(&f.schema, "schema", "", "answer in JSON that fits the JSON Schema in `FILE`")
	set.IntVar(&f.MaxRounds, "max-rounds", 0, "stop after `N` model calls for one prompt (default 500)")
	set.Float64Var(&f.MaxCost, "max-cost", 0, "stop once this many `USD` are spent")
	// These fail only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("mode", cobra.FixedCompletions([]string{"ask", "edits", "auto", "plan"}, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("resume", completeID)
	_ = cmd.MarkFlagDirname("add-dir")
}

func (f *flags) check(cmd *cobra.Command, args []string) error {
	changed := cmd.Flags().Changed
	switch {
	case strings.HasPrefix(f.prompt, "--") && cmd.Flags().Lookup(f.prompt[2:]) != nil:
		return usagef("-p took %s for its prompt. Give the prompt straight after -p, or -p '' if it is all on stdin", f.prompt)
	case changed("print") && len(args) > 0:
		return usagef("give the prompt once, in quotes, straight after -p")
	case f.json && !changed("print"):
		return usagef("--json needs -p")
	case f.latest && changed("resume"):
		return usagef("use --continue or --resume, not both")
	case changed("resume") && f.resume == "":
		return usagef("--resume needs an id: see cairn list")
	case changed("worktree") && f.worktree == "":
		return usagef("--worktree= needs a name")
	case f.attempts < 1 || f.attempts > config.MaxCopies:
		return usagef("--attempts must be from 1 to %d", config.MaxCopies)
	}
	if changed("accept-test-changes") {
		f.AcceptTestChanges = &f.acceptTestChanges
	}
	if changed("strict") {
		f.Strict = &f.strict
	}
	for name, value := range map[string]float64{"max-rounds": float64(f.MaxRounds), "max-cost": f.MaxCost, "context": float64(f.Context)} {
		if changed(name) && value <= 0 {
			return usagef("--%s must be above 0", name)
		}
	}
	return nil
}

// conversation returns the id to go on with, or "" for a new one.
func (f *flags) conversation() string {
	if f.resume == "" && (f.latest || f.fork) {
		return record.Latest
	}
	return f.resume
}

func (f *flags) load() (config.Config, error) {
	places, err := config.Locate()
	if err != nil {
		return config.Config{}, usage(err)
	}
	cfg, err := config.Load(places, f.Settings)
	if err != nil {
		return cfg, usage(err)
	}
	cfg.NoSandbox, cfg.Attempts = f.noSandbox, f.attempts
	if f.attempts > 1 && (cfg.Check == "" || cfg.Mode == string(permit.Plan)) {
		return cfg, usagef("--attempts needs --check, which says which attempt is best, and a mode other than plan")
	}
	if f.worktree != "" {
		return f.enterWorktree(cfg)
	}
	return cfg, nil
}

func completeID(*cobra.Command, []string, string) (ids []string, _ cobra.ShellCompDirective) {
	if places, err := config.Locate(); err == nil {
		all, _ := record.List(places) // a shell has nowhere to show an error
		for _, c := range all {
			ids = append(ids, c.ID)
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
