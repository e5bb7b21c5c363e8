// Package conversation is one thread of work with a model: the job that is running, steering,
// the mode, commands and rewind. A front end calls its methods and reads its events, and holds no
// rule of the product itself.
package conversation

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/core/engine"
	"github.com/cairn/cairn/ui/internal/core/record"
	"github.com/cairn/cairn/ui/internal/core/workspace"
)

// Options are what a front end adds to a config.
type Options struct {
	// ID names a stored conversation to go on with, or with Fork to copy. Empty starts a new one.
	ID   string
	Fork bool
	// Interactive means that the front end answers requests. Otherwise whatever would ask is refused.
	Interactive bool
	// NoQuestions means that of those it answers only approvals.
	NoQuestions bool
	// Editor, if set, holds text that the user has not saved.
	Editor *tools.Editor
	// Schema is what the final answer must fit, if anything.
	Schema json.RawMessage
}

// ConfigError is a failure of Open that the user fixes in the config or on the command line.
type ConfigError struct{ error }

func (e ConfigError) Unwrap() error { return e.error }

// Conversation does one job at a time. All its methods are safe for concurrent use.
type Conversation struct {
	engine     *engine.Engine
	workspace  *workspace.Workspace
	record     *record.Record
	front      *front
	structured agent.Middleware
	lifetime   lifetime
	crew       crew

	mu       sync.Mutex
	cfg      config.Config
	model    *engine.Model // nil until one is chosen
	job      *job
	steering []string
}

// Open opens a conversation in the project that cfg names. Call Listen next, and Close when done.
func Open(e *engine.Engine, cfg config.Config, options Options) (*Conversation, error) {
	c := &Conversation{engine: e, cfg: cfg, front: &front{interactive: options.Interactive, noQuestions: options.NoQuestions, editor: options.Editor}}
	if err := c.prepare(options); err != nil {
		c.model.Release()
		return nil, ConfigError{err}
	}
	for _, problem := range c.workspace.Problems() {
		c.front.notice(problem)
	}
	if err := c.openRecord(options.ID, options.Fork); err != nil {
		c.workspace.Close()
		c.model.Release()
		return nil, err
	}
	return c, nil
}

func (c *Conversation) prepare(options Options) (err error) {
	if c.cfg.Model != "" {
		if c.model, err = c.engine.Connect(c.cfg, c.cfg.Model); err != nil {
			return err
		}
	}
	if options.Schema != nil {
		if c.structured, err = agent.Structured(options.Schema, agent.AutoStrategy); err != nil {
			return fmt.Errorf("--schema: %w", err)
		}
	}
	c.workspace, err = workspace.Open(c.cfg, c.model, c.front.asker())
	if err == nil {
		c.workspace.JobEnded = c.front.jobEnded
	}
	return err
}

func (c *Conversation) openRecord(id string, fork bool) (err error) {
	if c.record, err = record.Open(c.cfg.Places, id, fork); err != nil {
		return err
	}
	for _, warning := range c.record.Warnings {
		c.front.notice(warning)
	}
	return nil
}

// Switch opens another conversation, a copy of it, or with no id a new one. That one takes over the
// workspace, the model and the listener, and this one is closed. After an error this one goes on.
func (c *Conversation) Switch(id string, fork bool) (*Conversation, error) {
	if c.Busy() {
		return nil, ErrBusy
	}
	next := &Conversation{engine: c.engine, workspace: c.workspace, front: c.front, structured: c.structured, cfg: c.Config(), model: c.currentModel()}
	if err := next.openRecord(id, fork); err != nil {
		return nil, err
	}
	c.handOver(next, id == "")
	if err := c.record.Close(); err != nil {
		c.front.notice(err.Error())
	}
	c.front.approved.commands.Clear()
	return next, nil
}

// Close stops the job, gives it a moment to store its results, and ends every process that the conversation started.
func (c *Conversation) Close() error {
	c.abandon()
	c.endHooks("other")
	c.workspace.Close()
	c.currentModel().Release()
	return c.record.Close()
}

// Record returns what is stored of the conversation, to read from.
func (c *Conversation) Record() *record.Record { return c.record }

// Workspace returns the folder that it works in, with its tools, rules and servers.
func (c *Conversation) Workspace() *workspace.Workspace { return c.workspace }

// Config returns the settings as they now are.
func (c *Conversation) Config() config.Config {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cfg
}

// SetCheck sets the user's test of the whole task.
func (c *Conversation) SetCheck(check string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cfg.Check = check
}

// Mode returns how much runs without asking.
func (c *Conversation) Mode() permit.Mode { return c.workspace.Gate.Mode() }

// SetMode fails for auto where the sandbox cannot be enforced.
func (c *Conversation) SetMode(mode permit.Mode) error { return c.workspace.Gate.SetMode(mode) }

// ErrNoModel means that a model must be chosen first.
var ErrNoModel = errors.New("no model is chosen")

// Model returns the model's name, or "" if none has been chosen.
func (c *Conversation) Model() string { return c.Config().Model }

func (c *Conversation) currentModel() *engine.Model {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.model
}

// UseModel takes the model, the effort and the keys from cfg. The conversation goes on as it is.
func (c *Conversation) UseModel(cfg config.Config) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.job != nil {
		return ErrBusy
	}
	var next *engine.Model
	if cfg.Model != "" {
		var err error
		if next, err = c.engine.Connect(cfg, cfg.Model); err != nil {
			return err
		}
	}
	c.model.Release()
	cfg.Check = c.cfg.Check
	c.cfg, c.model = cfg, next
	c.workspace.UseModel(next)
	return nil
}

// Efforts returns the model's own levels of reasoning effort.
func (c *Conversation) Efforts() []string {
	if m := c.currentModel(); m != nil {
		return m.Efforts()
	}
	return nil
}
