package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/config"
)

func (w *Workspace) newGate(ask Ask) (*permit.Gate, error) {
	saved, err := w.cfg.SavedRules()
	if err != nil {
		return nil, err
	}
	c := permit.Config{Kit: w.Kit, Mode: permit.Mode(w.cfg.Mode), Allow: slices.Concat(w.cfg.Allow, saved), Deny: w.cfg.Deny,
		Confirm: w.cfg.Ask, Protected: w.hookLines(), NoSandbox: w.cfg.NoSandbox, Ask: w.announcing(ask)}
	for _, server := range w.cfg.MCP {
		if server.Command != "" {
			c.Protected = append(c.Protected, config.ShellLine(append([]string{server.Command}, server.Args...)))
		}
	}
	for _, skill := range w.Guide.Skills {
		c.Readable = append(c.Readable, filepath.Dir(skill.Path))
	}
	if w.original != nil {
		c.Original, c.Mode = w.original.Gate, ""
		c.Allow, c.Deny, c.Confirm = w.rulesHere(c.Allow), w.guardsHere(c.Deny), w.guardsHere(c.Confirm)
	}
	return permit.New(c)
}

// ChangeRules saves and removes allow rules for this project. They count at once.
func (w *Workspace) ChangeRules(add, remove []string) error {
	for i, rule := range add {
		add[i] = strings.TrimSpace(rule)
		if err := permit.CheckRule(add[i]); err != nil {
			return err
		}
	}
	if err := w.cfg.ChangeRules(add, remove); err != nil {
		return err
	}
	return w.reloadRules()
}

// reloadRules leaves only the config's rules in force if the saved ones cannot be used.
func (w *Workspace) reloadRules() error {
	saved, err := w.cfg.SavedRules()
	if err == nil {
		err = w.Gate.SetAllow(w.rulesHere(slices.Concat(w.cfg.Allow, saved)))
	}
	if err != nil {
		return errors.Join(err, w.Gate.SetAllow(w.rulesHere(w.cfg.Allow)))
	}
	return nil
}

// FreshRules goes before the gate. It reads the saved rules for each call, since another process may have changed them.
func (w *Workspace) FreshRules(notify func(error)) agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, _ *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		if err := w.reloadRules(); err != nil {
			notify(notice.New("The saved rules do not count: %s", err))
		}
		return next(ctx, call)
	}}
}
