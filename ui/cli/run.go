package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/tools/sys"
	"github.com/cairn/cairn/ui"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/frontend"
	"github.com/cairn/cairn/ui/internal/headless"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/screen/term"
	"github.com/cairn/cairn/ui/internal/textfile"
	"github.com/cairn/cairn/ui/internal/tour"
)

func noModel(cfg config.Config) string {
	if cfg.UsesClaudeRelay() {
		return `no model is set. Claude Code's settings give a relay or a key, but their env names no model.
Name one with --model anthropic:NAME, or run cairn alone to choose one`
	}
	return `no model is set. Name one with --model PROVIDER:NAME (such as deepseek:deepseek-flash, with DEEPSEEK_API_KEY set,
or ollama:qwen3:8b), or run cairn alone to choose one. cairn tour needs none`
}

func (f *flags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd, args); err != nil {
		return err
	}
	if cmd.Flags().Changed("print") {
		return f.runHeadless()
	}
	if err := needTerminal(); err != nil && f.worktree != "" { // before one is made for nothing
		return err
	}
	for {
		cfg, err := f.load()
		if err != nil {
			return err
		}
		next, id, err := f.runScreen(cfg, strings.Join(args, " "))
		if id != "" && next != ui.Restart {
			fmt.Fprintln(os.Stderr, "To go on with this conversation:", f.resumeLine(id))
		}
		if err == nil && next == ui.Tour {
			err = runTour()
		}
		if err != nil || next == ui.Quit {
			return err
		}
		if f.fork { // the copy has been made
			f.resume, f.fork = id, false
		}
	}
}

func (f *flags) resumeLine(id string) string {
	if f.worktree != "" {
		return "cairn --worktree=" + f.worktree + " --resume " + id
	}
	return "cairn --resume " + id
}

func (f *flags) open(cfg config.Config, interactive bool) (*conversation.Conversation, error) {
	options := conversation.Options{ID: f.conversation(), Fork: f.fork, Options: frontend.Options{Interactive: interactive}}
	if f.schema != "" {
		schema, err := textfile.Read(f.schema)
		if err != nil {
			return nil, usagef("--schema: %w", err)
		}
		options.Schema = append([]byte{}, schema...)
	}
	a, err := conversation.Open(&engine.Engine{}, cfg, options)
	if _, misconfigured := errors.AsType[conversation.ConfigError](err); misconfigured {
		return nil, usage(err)
	}
	return a, err
}

func needTerminal() error {
	if !term.IsTerminal(os.Stdin) || !term.IsTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
		return usagef("the full screen needs a terminal. In a script or a pipe, use: cairn -p PROMPT")
	}
	return nil
}

// runScreen returns the conversation's id if anything was stored under it.
func (f *flags) runScreen(cfg config.Config, prompt string) (next ui.Next, id string, err error) {
	if err := needTerminal(); err != nil {
		return next, "", err
	}
	if err := prepareScreen(cfg.Screen); err != nil {
		return next, "", err
	}
	a, err := f.open(cfg, true)
	if err != nil {
		return next, "", err
	}
	next, a, err = ui.Run(a, prompt)
	if len(a.Record.Thread.Messages()) > 0 {
		id = a.Record.ID()
	}
	return next, id, errors.Join(err, a.Close())
}

func interruptible() (context.Context, context.CancelFunc) {
	// A closed stdout must be an error that ends the run tidily, not a signal that leaves commands behind.
	sys.SurviveClosedOutput()
	term.EndOnSignal(os.Stdin)
	return signal.NotifyContext(context.Background(), sys.EndingSignals()...)
}

func (f *flags) runHeadless() (err error) {
	cfg, err := f.load()
	if err != nil {
		return err
	}
	if cfg.Model == "" {
		return usage(errors.New(noModel(cfg)))
	}
	ctx, stop := interruptible()
	defer stop()
	a, err := f.open(cfg, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	prompt := f.prompt
	if !term.IsTerminal(os.Stdin) {
		prompt, err = headless.JoinStdin(ctx, prompt, os.Stdin, os.Stderr)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return usage(err)
		}
	}
	if strings.TrimSpace(prompt) == "" {
		return usagef("the prompt is empty")
	}
	printer := headless.Printer{Stdout: os.Stdout, Stderr: os.Stderr, JSON: f.json, Version: currentVersion()}
	done, err := printer.Run(ctx, a, prompt)
	switch {
	case err != nil || done.Reason == protocol.Finished:
		return err
	case done.Reason == protocol.Failed:
		return exit{code: exitError}
	case done.Reason == protocol.Interrupted:
		return exit{code: exitInterrupted}
	}
	return exit{code: exitWorkLeft}
}

func tourCommand() *cobra.Command {
	return &cobra.Command{Use: "tour", Short: "Watch a scripted run on a copy of a sample project; no model is needed", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return runTour() }}
}

func runTour() error {
	screen := screenSettings()
	if err := prepareScreen(screen); err != nil {
		return err
	}
	t, err := tour.Start(screen)
	if err != nil {
		return err
	}
	_, _, err = new(flags).runScreen(t.Config, tour.Prompt())
	return errors.Join(err, t.Close())
}
