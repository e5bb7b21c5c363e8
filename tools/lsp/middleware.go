package lsp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
)

const (
	// An edit waits this long for its errors, and less once a server has let one wait in vain.
	editPatience, slowPatience = 2 * time.Second, 500 * time.Millisecond
	// newQuiet lets the errors of other files, which follow at once, come with those of the edited one.
	newQuiet  = 50 * time.Millisecond
	maxListed = 10
)

// Middleware adds to the result of a write or an edit the errors that it has made, in any file that
// the model has read or changed. Those that come late are told in a later round. List it after the
// gate. notify hears of a server that fails.
func (p *Pool) Middleware(notify func(error)) agent.Middleware {
	tellLate := func(_ context.Context, run *agent.Run) error {
		for _, m := range p.members {
			if status := m.now(); status.State == Failed {
				notify(notice.New("The language server %s does not check edits: %s", status.Name, status.Error))
			} else if status.Warning != "" {
				notify(notice.New("The language server %s may miss errors: %s", status.Name, status.Warning))
			}
			if report := m.report(run); report != "" {
				if err := run.Tell("diagnostics", "From your earlier edits. "+report); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return agent.Middleware{WrapTool: p.wrapTool, BeforeModel: tellLate, OnStop: tellLate}
}

func (p *Pool) wrapTool(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
	effects := run.Effects(call)
	changes := effects.Action == agent.Writes || effects.Action == agent.Edits
	if !changes && call.Name != "read" || p.config.Allowed != nil && !p.config.Allowed() {
		return next(ctx, call)
	}
	j := &job{path: p.config.Kit.Abs(effects.Path), sent: make(chan struct{})}
	m := p.memberFor(j.path)
	if m == nil {
		return next(ctx, call)
	}
	var existed bool
	j.before, existed = textOf(j.path)
	if j.before == nil && (existed || !changes) {
		return next(ctx, call)
	}
	if !changes {
		m.submit(j) // so that the old errors are known by the time of an edit
		return next(ctx, call)
	}
	m.update(func() { m.editing[j.path]++ })
	result := next(ctx, call)
	j.after, _ = textOf(j.path)
	if result.Failed || j.after == nil || !m.submit(j) {
		m.update(func() { m.endEdit(j.path) })
		return result
	}
	m.awaitErrors(ctx, run, j)
	if report := m.report(run); report != "" {
		result.Output += "\n" + report
	}
	return result
}

func (m *member) awaitErrors(ctx context.Context, run *agent.Run, j *job) {
	patience := editPatience
	m.update(func() {
		m.editor = run.ID()
		if m.slow {
			patience = slowPatience
		}
	})
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answered := false
	select {
	case <-j.sent:
		m.await(ctx, newQuiet, func() bool {
			d := m.documents[j.path]
			answered = d == nil || d.answered >= j.version
			return answered
		})
	case <-ctx.Done():
	}
	m.update(func() { m.slow = !answered })
}

// report words the errors that the model has not heard of. While the server lacks an edit, that one may have mended them.
func (m *member) report(run *agent.Run) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.editor != run.ID() || len(m.editing) > 0 {
		return ""
	}
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(m.documents)) {
		lines = append(lines, m.documents[path].take(strings.TrimPrefix(path, m.pool.root+"/"))...)
	}
	if len(lines) == 0 {
		return ""
	}
	if len(lines) > maxListed {
		lines = append(lines[:maxListed], fmt.Sprintf("and %d more", len(lines)-maxListed))
	}
	return "New errors, by " + m.status.Name + ":\n" + strings.Join(lines, "\n")
}
