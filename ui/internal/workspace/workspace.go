// Package workspace holds what lives as long as one root folder is open: the tools, the gate, the
// hooks, the project's guide and its MCP servers.
package workspace

import (
	"context"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/copies"
	"github.com/cairn/cairn/tools/hook"
	"github.com/cairn/cairn/tools/lsp"
	"github.com/cairn/cairn/tools/mcp"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/tools/secret"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/guide"
)

// Ask puts a question to the user, and must return when its context ends.
type Ask func(context.Context, permit.Question) permit.Answer

// Workspace is safe for concurrent use.
type Workspace struct {
	// pasted has the paths of the images that the user has pasted.
	pasted sync.Map

	Guide guide.Guide
	Kit   *tools.Kit
	Gate  *permit.Gate
	// JobEnded, if it is set before the first call, hears of each background command that ends.
	JobEnded func(tools.Job)

	cfg       config.Config
	model     *atomic.Pointer[engine.Model]
	ask       Ask
	editor    *tools.Editor // nil in a fork, whose files no editor has open
	secrets   *secret.Filter
	hookShell *hook.Shell
	servers   *mcp.Pool
	languages *lsp.Pool // nil in a fork
	opened    time.Time
	// copy and original are set for a fork.
	copy     *copies.Copy
	original *Workspace
}

// Open starts nothing but the MCP servers, so its errors all mean wrong configuration. model and editor
// may be nil. If ask is nil, whatever would ask is refused. Close the workspace when done.
func Open(cfg config.Config, model *engine.Model, ask Ask, editor *tools.Editor) (*Workspace, error) {
	w := &Workspace{cfg: cfg, Guide: guide.Load(cfg), opened: time.Now(), ask: ask, editor: editor, model: new(atomic.Pointer[engine.Model])}
	w.UseModel(model)
	w.secrets = cfg.Secrets()
	w.hookShell = w.newHookShell()
	var err error
	if w.Kit, err = tools.New(w.kitConfig()); err != nil {
		return nil, err
	}
	if w.Gate, err = w.newGate(ask); err != nil {
		return nil, err
	}
	w.startServers()
	w.languages = w.newLanguageServers()
	return w, nil
}

func (w *Workspace) kitConfig() tools.Config {
	return tools.Config{Root: w.cfg.Project, Copy: w.copy, Editor: w.editor, Dirs: w.cfg.AddDirs, Spill: w.cfg.OutputDir(),
		JobEnded: w.jobEnded, Limit: w.resultLimit, Env: secret.Pass(w.cfg.PassEnv), Secrets: w.secrets,
		Hidden: w.cfg.Guarded(), NoNetwork: !*w.cfg.Sandbox.Network}
}

// Close ends every process that the workspace started.
func (w *Workspace) Close() {
	w.hookShell.Close()
	w.Kit.Close()
	if w.original == nil {
		w.languages.Close()
		w.servers.Close()
	}
}

// Root returns the folder that the tools work in.
func (w *Workspace) Root() string {
	if w.copy != nil {
		return w.copy.Root
	}
	return w.cfg.Project
}

// UseModel names the model whose window results must fit.
func (w *Workspace) UseModel(model *engine.Model) { w.model.Store(model) }

// resultLimit keeps one result to about a fifth of the window.
func (w *Workspace) resultLimit() int {
	const largest, bytesPerToken = 30_000, 3
	model := w.model.Load()
	if model == nil {
		return largest
	}
	return min(largest, model.Window()*bytesPerToken/5)
}

// Reach says whether a call may change files, and which.
func (w *Workspace) Reach(ctx context.Context, effects agent.Effects) (call snapshot.Call, changes bool) {
	if effects.Action == agent.Writes || effects.Action == agent.Edits {
		return snapshot.Call{Paths: []string{w.Kit.Abs(effects.Path)}}, true
	}
	call = snapshot.Call{Anywhere: true, Command: effects.Command, Background: w.Kit.HasRunningCommand, Forbidden: w.Gate.ForbidsChange(effects.Command)}
	return call, !w.Gate.OnlyReads(ctx, effects)
}

func (w *Workspace) jobEnded(job tools.Job) {
	if w.JobEnded != nil {
		w.JobEnded(job)
	}
}

// JobOutput returns the end of a background command's output.
func (w *Workspace) JobOutput(job tools.Job) (string, error) {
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
