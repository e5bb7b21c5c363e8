// Package cli is cairn's commands, flags and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/agent/history"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/screen/term"
	"github.com/cairn/cairn/ui/internal/view/text"
)

const (
	exitError       = 1
	exitUsage       = 2
	exitWorkLeft    = 3
	exitInterrupted = 130
)

// exit is an error with its exit code. With no error inside, all has been said already.
type exit struct {
	code int
	err  error
}

func (e exit) Error() string { return fmt.Sprint(e.err) }

func usage(err error) error { return exit{exitUsage, err} }

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

// Main runs cairn with the process's arguments and streams, and returns its exit code.
func Main() int {
	config.WithholdKeys(nil)
	config.UseAllProxy()
	var f flags
	root := &cobra.Command{
		Use:   "cairn [PROMPT]",
		Short: "A coding agent that plans, proves each step, asks before it acts, and can rewind",
		Example: `  cairn                          the full screen
  cairn tour                     a scripted run that needs no model
  cairn --mode edits -p "Fix the failing test" --check "go test ./..."`,
		Version: versionAndCommit(), Args: cobra.ArbitraryArgs, SilenceErrors: true, SilenceUsage: true,
		RunE: f.run,
	}
	f.register(root)
	translateHelp(root)
	root.AddCommand(tourCommand(), listCommand(), showCommand(), deleteCommand(), diffCommand(), rewindCommand(), trustCommand(), doctorCommand())
	addUnlessPrompt(root, os.Args[1:], commitCommand(), mcpCommand(), acpCommand())
	addProve(root, os.Args[1:])
	root.SetArgs(joinWorktreeName(os.Args[1:]))
	if meant := offerNearMiss(root, os.Args[1:]); meant != nil {
		root.SetArgs(meant)
	}
	// Whatever fails before a command starts is cobra's verdict on the command line.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	err := root.Execute()
	if err != nil && !started {
		err = usagef("%w. See cairn --help", err)
	}
	return exitCode(err)
}

// exitCode says what went wrong, if anything, and returns the code for it.
func exitCode(err error) int {
	e, hasCode := errors.AsType[exit](err)
	switch {
	case err == nil:
		return 0
	case hasCode:
	case errors.Is(err, term.ErrSignalled), errors.Is(err, context.Canceled):
		e = exit{code: exitInterrupted}
	case errors.Is(err, record.ErrNone), errors.Is(err, ledger.ErrNoPoint):
		e = exit{exitUsage, err}
	case errors.Is(err, history.ErrLocked):
		e = exit{exitError, fmt.Errorf("%w. Close that one, or go on with a copy: --fork", err)}
	default:
		e = exit{exitError, err}
	}
	if e.err != nil {
		fmt.Fprintln(os.Stderr, "cairn:", text.Stream(e.err.Error()))
	}
	return e.code
}
