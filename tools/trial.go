package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/copies"
	"github.com/cairn/cairn/tools/internal/grant"
	"github.com/cairn/cairn/tools/snapshot"
)

const defaultTrialTimeout = 10 * time.Minute

// offline spares the package managers from waiting for a network that is not there.
var offline = []string{"UV_OFFLINE=1", "CARGO_NET_OFFLINE=true"}

// Trials runs checks in copies of a project. It asks nobody. A run is sandboxed where there is a
// sandbox, and reaches no server but those that it starts.
type Trials struct {
	Copies *copies.Lender
	// Config describes the project itself.
	Config    Config
	NoSandbox bool
	// Network are the checks, each letter for letter, that may use the network and the user's sockets.
	Network []string
	// Timeout is ten minutes by default.
	Timeout time.Duration
}

// Trial is how one run of a check in a copy went.
type Trial struct {
	Passed bool
	// TimedOut means that it was stopped, which shows nothing.
	TimedOut bool
	// Output is masked, and within the limit of a result.
	Output string
	// Wrote are the files of the project that the run itself changed.
	Wrote []string
	// Elsewhere is set if the copy did not lie at the project's own path, so that the check may have read the real files.
	Elsewhere bool
}

// Try runs a check in a copy that holds tree, and leaves no process behind. An error means that the run shows nothing.
func (t Trials) Try(ctx context.Context, check string, tree snapshot.Tree) (Trial, error) {
	in, err := t.Copies.Take(ctx, tree)
	if err != nil {
		return Trial{}, err
	}
	defer in.Release()
	trial, err := t.run(ctx, in, check)
	if err != nil {
		return trial, err
	}
	trial.Elsewhere = !in.InPlace
	trial.Wrote, err = in.Written(ctx)
	return trial, err
}

func (t Trials) run(ctx context.Context, in *copies.Copy, check string) (Trial, error) {
	granted := grant.Grant{Sandbox: !t.NoSandbox && CheckSandbox() == nil, Isolated: !slices.Contains(t.Network, strings.TrimSpace(check))}
	config := t.Config
	config.Copy, config.Spill = in, in.Temp // long output is no conversation's, and goes with the copy
	if granted.Isolated {
		config.Env = slices.Concat(config.Env, offline)
	}
	kit, err := New(config)
	if err != nil {
		return Trial{}, err
	}
	defer kit.Close()
	c, err := kit.start(grant.With(ctx, granted), bashArgs{Command: in.Here(check)})
	if err != nil {
		return Trial{}, err
	}
	timedOut := c.await(ctx, cmp.Or(t.Timeout, defaultTrialTimeout)) != nil
	c.stop()
	return Trial{Passed: !timedOut && c.Wait() == 0, TimedOut: timedOut, Output: strings.TrimRight(c.out.take(kit.limit()), "\n")}, ctx.Err()
}
