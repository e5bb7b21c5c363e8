// Package permit decides whether a call runs, asks the user first, or is refused.
package permit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/snapshot"
)

// Mode is how much runs without asking.
type Mode string

// The modes, from the strictest.
const (
	// Plan only reads. A command that is not known to do so asks, and runs with the project read-only.
	Plan Mode = "plan"
	// Ask asks before an edit, and before a command that is not known to be read-only.
	Ask Mode = "ask"
	// Edits also runs edits in the project.
	Edits Mode = "edits"
	// Auto also runs commands, in the sandbox, and other tools.
	Auto Mode = "auto"
)

// ParseMode returns the mode called name.
func ParseMode(name string) (Mode, error) {
	if !slices.Contains([]Mode{Plan, Ask, Edits, Auto}, Mode(name)) {
		return "", fmt.Errorf("unknown mode %q: the modes are plan, ask, edits and auto", name)
	}
	return Mode(name), nil
}

// Config describes a gate. Only Kit is required.
type Config struct {
	Kit *tools.Kit
	// Mode is [Ask] by default.
	Mode Mode
	// Allow and Deny are rules, as [CheckRule] describes. A deny rule beats everything.
	Allow, Deny []string
	// Confirm are rules for calls that ask in every mode, whatever allows them.
	Confirm []string
	// Protected are commands that run outside the sandbox, such as those of hooks. A change to a file
	// that they name asks in every mode, and a sandboxed command cannot change a script that they run.
	Protected []string
	// Readable are folders outside the project that are read without asking.
	Readable []string
	// NoSandbox lets [Auto] run commands unconfined.
	NoSandbox bool
	// Ask puts a question to the user, and must return when ctx ends. It gets one question at a
	// time. If it is nil, whatever would ask is refused.
	Ask func(ctx context.Context, question Question) Answer
	// Original is the gate of the project that Kit works in a copy of. Its deny and ask rules hold here too.
	// Unless Mode is set, the two share the mode, the hosts that were approved, and the turn to ask.
	Original *Gate
}

// Question is a call that needs the user's approval.
type Question struct {
	Tool string
	// Why says what keeps the call from running unasked.
	Why string
	// Command is the whole of a command.
	Command string
	// Path is the file or, for a command that is not run at the project's root, the folder.
	Path string
	// Diff is the unified diff of a write or an edit, and Content is the text that it would leave.
	Diff, Content string
	// Detail is the URL or the arguments of any other tool.
	Detail string
	// Rules are the narrowest useful allow rules that would let the call run, if there are any.
	Rules []string
	// Routine means that Why tells nothing new: the mode asks before every such edit or command.
	Routine bool
	// ReadOnly means that the command will not be able to change the project.
	ReadOnly bool
}

// Answer is the user's decision.
type Answer struct {
	Allow bool
	// Reason goes to the model with a refusal.
	Reason string
	// Edited replaces the command, or the file's content.
	Edited *string
}

// Refusal is the event for a call that was refused because nobody could be asked.
type Refusal struct {
	Tool string `json:"tool"`
	Why  string `json:"why"`
	// Flag is what to add to the command line to allow it, quoted for a shell. It is empty if no flag would.
	Flag string `json:"flag"`
}

// Type returns "refused".
func (Refusal) Type() string { return "refused" }

// Gate judges calls. It is safe for concurrent use.
type Gate struct {
	config   Config
	project  files.Project
	readable []string
	deny     rules
	confirm  rules
	kitTools func() []agent.Tool
	// allow is guarded by mu.
	allow rules
	*standing
	// journal, if there is one, records the calls.
	journal atomic.Pointer[snapshot.Journal]
	// dropped has each [laterCall] that is not to run.
	dropped sync.Map
}

// standing is what the user has decided, which a gate shares with those of its copies.
type standing struct {
	turn chan struct{} // held while a question is open

	mu    sync.Mutex // guards the rest
	mode  Mode
	hosts []string // that the user has let fetch reach
	// onModeChange, while a question is open, looks at whether it is still needed.
	onModeChange func()
}

// New returns a gate. It fails on a bad rule, and where [Gate.SetMode] would.
func New(config Config) (*Gate, error) {
	if config.Kit == nil {
		return nil, errors.New("a gate needs a kit")
	}
	g := &Gate{config: config, project: config.Kit.ForGate().Project, standing: &standing{turn: make(chan struct{}, 1), mode: Ask}}
	g.kitTools = sync.OnceValue(config.Kit.Tools)
	g.readable = []string{g.project.Spill}
	for _, dir := range config.Readable {
		if resolved, err := files.Resolve(files.Abs(g.project.Root, dir)); err == nil && dir != "" {
			g.readable = append(g.readable, resolved)
		}
	}
	var err error
	if g.deny, err = parseRules(config.Deny, g.project, true); err != nil {
		return nil, err
	}
	if g.confirm, err = parseRules(config.Confirm, g.project, true); err != nil {
		return nil, err
	}
	if config.Original != nil {
		g.follow(config.Original)
	}
	err = g.SetAllow(config.Allow)
	if err == nil && config.Mode != "" {
		err = g.SetMode(config.Mode)
	}
	if err != nil {
		return nil, err
	}
	return g, nil
}

// Mode returns the current mode.
func (g *Gate) Mode() Mode {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.mode
}

// SetMode changes the mode, and withdraws an open question that the new mode decides.
// [Auto] fails where the sandbox is wanted and cannot be enforced.
func (g *Gate) SetMode(mode Mode) error {
	if _, err := ParseMode(string(mode)); err != nil {
		return err
	}
	if mode == Auto && !g.config.NoSandbox {
		if err := tools.CheckSandbox(); err != nil {
			return notice.New("%w; to use auto mode without it, pass --no-sandbox", err)
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.mode = mode
	if g.onModeChange != nil {
		go g.onModeChange()
	}
	return nil
}

// SetAllow replaces the allow rules. After an error they are as they were.
func (g *Gate) SetAllow(allow []string) error {
	parsed, err := parseRules(allow, g.project, false)
	if err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.allow = parsed
	return nil
}
