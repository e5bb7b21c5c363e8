package workspace

import (
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/lsp"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/config"
)

// RunLanguageServers is what the user grants to let language servers run in every mode.
const RunLanguageServers = "run language servers"

// TrustsLanguageServers reports whether the user has let the project's code run, whatever the mode.
func TrustsLanguageServers(cfg config.Config) bool {
	return cfg.Trusted != "" || slices.Contains(cfg.Granted, RunLanguageServers)
}

func (w *Workspace) newLanguageServers() *lsp.Pool {
	return lsp.New(lsp.Config{Kit: w.Kit, Servers: w.cfg.LSP, NoSandbox: w.cfg.NoSandbox,
		Allowed: func() bool { return w.Gate.Mode() == permit.Auto || TrustsLanguageServers(w.cfg) }})
}

// Diagnostics tells the model of the errors that its edits make. A copy of the project has no servers, which would each load it anew.
func (w *Workspace) Diagnostics(notify func(error)) agent.Middleware {
	if w.languages == nil {
		return agent.Middleware{}
	}
	return w.languages.Middleware(notify)
}

// LanguageServers returns the state of those that have been needed.
func (w *Workspace) LanguageServers() []lsp.Status { return w.languages.Started() }
