// Package app turns a config into an agent, for the screen and the headless front end alike.
package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/mcp"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/guide"
)

// Front is how a run reaches the user. Both functions must return when their context ends.
type Front struct {
	Approve func(context.Context, permit.Question) permit.Answer
	Choose  func(context.Context, Question) string
}

// Options are what the command line adds to a config.
type Options struct {
	// Interactive means that SetFront will be called. Otherwise whatever would ask is refused.
	Interactive bool
	// Schema is what the final answer must fit, if anything.
	Schema json.RawMessage
}

// Next is what the user asked for on leaving the screen.
type Next int

// Restart follows a change of trust.
const (
	Quit Next = iota
	Restart
	Tour
)

// App does one piece of work at a time. The rest of its methods are safe to call meanwhile,
// except for Open and UseModel.
type App struct {
	options      Options
	front        Front
	started      time.Time
	guide        guide.Guide
	kit          *tools.Kit
	gate         *permit.Gate
	servers      *mcp.Pool
	hooks        agent.Middleware
	structured   agent.Middleware
	conversation *conversation.Conversation

	mu       sync.Mutex
	cfg      config.Config
	model    *connection // nil until one is chosen
	steering []string
	notices  []string
	reported map[string]bool
	spent    float64
}

// New starts nothing but the MCP servers, so its errors all mean wrong configuration. Open comes next.
func New(cfg config.Config, options Options) (*App, error) {
	a := &App{options: options, started: time.Now(), cfg: cfg, guide: guide.Load(cfg.Places), reported: map[string]bool{}}
	for _, problem := range a.guide.Problems {
		a.notice(problem.Error())
	}
	if cfg.Untrusted != nil {
		a.notice("This project's .cairn/config.toml is not trusted, so only its deny rules apply. See it with: cairn trust")
	}
	err := a.UseModel(cfg)
	if err != nil {
		return nil, err
	}
	if options.Schema != nil {
		if a.structured, err = agent.Structured(options.Schema, agent.AutoStrategy); err != nil {
			return nil, fmt.Errorf("--schema: %w", err)
		}
	}
	if a.hooks, err = a.commandHooks(); err != nil {
		return nil, err
	}
	if a.kit, err = tools.New(tools.Config{Root: cfg.Project, Dirs: cfg.AddDirs, Spill: filepath.Join(cfg.StateDir, "output"),
		Limit: a.resultLimit, HideEnv: a.keyVariables, Hidden: cfg.Guarded(), NoNetwork: !*cfg.Sandbox.Network}); err != nil {
		return nil, err
	}
	if a.gate, err = a.newGate(); err != nil {
		return nil, err
	}
	a.servers = mcp.Start(cfg.MCP, cfg.Project, a.keyVariables())
	return a, nil
}

func (a *App) newGate() (*permit.Gate, error) {
	saved, err := a.cfg.SavedRules()
	if err != nil {
		return nil, err
	}
	c := permit.Config{Kit: a.kit, Mode: permit.Mode(a.cfg.Mode), Allow: slices.Concat(a.cfg.Allow, saved), Deny: a.cfg.Deny, NoSandbox: a.cfg.NoSandbox}
	for _, hook := range a.cfg.Hooks {
		c.Protected = append(c.Protected, hook.Command)
	}
	for _, skill := range a.guide.Skills {
		c.Readable = append(c.Readable, filepath.Dir(skill.Path))
	}
	if a.options.Interactive {
		c.Ask = func(ctx context.Context, q permit.Question) permit.Answer { return a.front.Approve(ctx, q) }
	}
	return permit.New(c)
}

// SetFront must be called before the first run of an interactive app.
func (a *App) SetFront(front Front) { a.front = front }

// Open switches to a stored conversation, a copy of it, or with no id a new one.
func (a *App) Open(id string, fork bool) error {
	next, err := conversation.Open(a.Config().Places, id, fork)
	if err != nil {
		return err
	}
	for _, warning := range next.Warnings {
		a.notice(warning)
	}
	last := a.conversation
	if a.conversation = next; last != nil {
		return last.Close()
	}
	return nil
}

// Close ends every process that the app started.
func (a *App) Close() error {
	a.kit.Close()
	a.servers.Close()
	a.model.close()
	if a.conversation == nil {
		return nil
	}
	return a.conversation.Close()
}

// Config returns the settings as they now are.
func (a *App) Config() config.Config {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.cfg
}

// SetCheck sets the user's test of the whole task.
func (a *App) SetCheck(check string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cfg.Check = check
}

// ChangeRules saves and removes allow rules for this project. They count at once.
func (a *App) ChangeRules(add, remove []string) error {
	for i, rule := range add {
		add[i] = strings.TrimSpace(rule)
		if err := permit.CheckRule(add[i]); err != nil {
			return err
		}
	}
	cfg := a.Config()
	if err := cfg.ChangeRules(add, remove); err != nil {
		return err
	}
	saved, err := cfg.SavedRules()
	return errors.Join(err, a.gate.SetAllow(slices.Concat(cfg.Allow, saved)))
}

// JobOutput returns the end of a background command's output.
func (a *App) JobOutput(job tools.Job) (string, error) {
	const most = 64 << 10
	log, err := os.Open(job.Log)
	if err != nil {
		return "", err
	}
	defer func() { _ = log.Close() }()
	_, _ = log.Seek(-most, io.SeekEnd) // a shorter log is read from its start
	output, err := io.ReadAll(io.LimitReader(log, most))
	return string(output), err
}

// Conversation returns the one that is open.
func (a *App) Conversation() *conversation.Conversation { return a.conversation }

// Guide returns the project's rules, skills and commands.
func (a *App) Guide() guide.Guide { return a.guide }

// Kit returns the tools, for their files and jobs.
func (a *App) Kit() *tools.Kit { return a.kit }

// Servers returns the state of each MCP server.
func (a *App) Servers() []mcp.Status { return a.servers.Status() }

// Mode returns how much runs without asking.
func (a *App) Mode() permit.Mode { return a.gate.Mode() }

// SetMode fails for auto where the sandbox cannot be enforced.
func (a *App) SetMode(mode permit.Mode) error { return a.gate.SetMode(mode) }

// notice queues a remark for the user, unless it has been made before.
func (a *App) notice(text string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.reported[text] {
		a.reported[text], a.notices = true, append(a.notices, text)
	}
}

// TakeNotices returns the remarks that have not been shown. A run emits them by itself.
func (a *App) TakeNotices() (notices []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	notices, a.notices = a.notices, nil
	return notices
}
