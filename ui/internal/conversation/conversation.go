// Package conversation is one thread of work with a model. It has one job at a time, takes steering
// while that goes on, and passes on its events. The runs are package runner's, and what else a user can
// ask for is package command's. A front end holds no rule of the product itself.
package conversation

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/frontend"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/runner"
	"github.com/cairn/cairn/ui/internal/workspace"
)

// Options are what a front end adds to a config.
type Options struct {
	frontend.Options
	// ID names a stored conversation to go on with, or with Fork to copy. Empty starts a new one.
	ID   string
	Fork bool
	// Schema is what the final answer must fit, if anything.
	Schema json.RawMessage
}

// ConfigError is a failure of Open that the user fixes in the config or on the command line.
type ConfigError struct{ error }

func (e ConfigError) Unwrap() error { return e.error }

// ErrNoModel means that a model must be chosen first.
var ErrNoModel = errors.New("no model is chosen")

// Conversation is safe for concurrent use.
type Conversation struct {
	// Shared has its record, its workspace and the link to its user. They stay the same until it is closed.
	*runner.Shared

	// mu guards all below. Nothing slow is done under it. Take the link's lock on events before it.
	mu    sync.Mutex
	cfg   config.Config
	model *engine.Model // nil until one is chosen
	job   *job
}

// Open opens a conversation in the project that cfg names. Call User.Listen next, and Close when done.
func Open(e *engine.Engine, cfg config.Config, options Options) (*Conversation, error) {
	c := &Conversation{Shared: &runner.Shared{Engine: e, User: &frontend.Link{Options: options.Options}}, cfg: cfg}
	if err := c.prepare(options.Schema); err != nil {
		c.model.Release()
		return nil, ConfigError{err}
	}
	for _, problem := range c.Workspace.Problems() {
		c.User.Notices.Add(problem)
	}
	if err := c.openRecord(options.ID, options.Fork); err != nil {
		c.Workspace.Close()
		c.model.Release()
		return nil, err
	}
	return c, nil
}

func (c *Conversation) prepare(schema json.RawMessage) (err error) {
	if c.cfg.Model != "" {
		if c.model, err = c.Engine.Connect(c.cfg, c.cfg.Model); err != nil {
			return err
		}
	}
	if schema != nil {
		if c.Structured, err = agent.Structured(schema, agent.AutoStrategy); err != nil {
			return fmt.Errorf("--schema: %w", err)
		}
	}
	c.Workspace, err = workspace.Open(c.cfg, c.model, c.User.Asker(), c.User.Editor)
	if err == nil {
		c.Workspace.JobEnded = c.User.JobEnded
	}
	return err
}

func (c *Conversation) openRecord(id string, fork bool) (err error) {
	if c.Record, err = record.Open(c.cfg.Places, id, fork); err != nil {
		return err
	}
	for _, warning := range c.Record.Warnings {
		c.User.Notices.AddText(warning)
	}
	runner.Prepare(c.Shared, c.cfg)
	return nil
}

// Switch opens another conversation, a copy of it, or with no id a new one. That one takes over the
// workspace, the model and the listener, and this one is closed. After an error this one goes on.
func (c *Conversation) Switch(id string, fork bool) (*Conversation, error) {
	if c.Busy() {
		return nil, ErrBusy
	}
	settings := c.Settings()
	next := &Conversation{Shared: &runner.Shared{Engine: c.Engine, Workspace: c.Workspace, User: c.User, Structured: c.Structured}, cfg: settings.Config, model: settings.Model}
	if err := next.openRecord(id, fork); err != nil {
		return nil, err
	}
	reason := "resume"
	if id == "" {
		reason = "clear"
		next.Lifetime.StartsAgain(reason)
	}
	if err := c.end(reason); err != nil {
		c.User.Notices.Add(err)
	}
	c.User.Checks.EndPlan()
	return next, nil
}

func (c *Conversation) end(reason string) error {
	c.Prover.Stop()
	runner.EndHooks(c.Shared, reason)
	return c.Record.Close()
}

// Close stops the job, gives it a moment to store its results, and ends every process that the conversation started.
func (c *Conversation) Close() error {
	c.abandon()
	err := c.end("other")
	c.Workspace.Close()
	c.Settings().Model.Release()
	return err
}

// Config returns the settings as they now are.
func (c *Conversation) Config() config.Config { return c.Settings().Config }

// Settings returns what the next run goes by.
func (c *Conversation) Settings() runner.Settings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return runner.Settings{Config: c.cfg, Model: c.model, Check: func() string { return c.Config().Check }}
}

// SetCheck sets the user's test of the whole task.
func (c *Conversation) SetCheck(check string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cfg.Check = check
}

// SetModel takes a model over, with the settings that it was connected by, and returns the one that it replaces. Either may be nil.
func (c *Conversation) SetModel(cfg config.Config, model *engine.Model) (old *engine.Model, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.job != nil {
		return nil, ErrBusy
	}
	cfg.Check, old = c.cfg.Check, c.model
	c.cfg, c.model = cfg, model
	c.Workspace.UseModel(model)
	return old, nil
}
