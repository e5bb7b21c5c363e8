package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/copies"
	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/lsp"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/guide"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/workspace"
)

func doctorCommand() *cobra.Command {
	var f flags
	cmd := &cobra.Command{Use: "doctor", Short: "List what is loaded from where, try the model and the servers, and say what is wrong", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, err := f.load()
			if err != nil {
				return err
			}
			ctx, stop := interruptible()
			defer stop()
			// What only limits cairn is told, but is no failure.
			for _, finding := range surroundings(cfg) {
				show(finding, "!")
			}
			for _, finding := range tryServers(ctx, cfg) {
				show(finding, "!")
			}
			findings := []model.Finding{{Topic: "model", Text: noModel(cfg)}}
			if cfg.Model != "" {
				findings = engine.TryModel(ctx, cfg, cfg.Model, func(stage string) { fmt.Fprintln(os.Stderr, text.Line(stage)) })
			}
			for _, finding := range findings {
				show(finding, "✗")
				if !finding.OK {
					err = exit{code: exitError}
				}
			}
			return err
		}}
	f.registerModel(cmd)
	return cmd
}

func show(finding model.Finding, mark string) {
	if finding.OK {
		mark = "✓"
	}
	fmt.Printf("%s %-15s %s\n", mark, finding.Topic, text.Line(finding.Text))
}

// inventory gathers findings.
type inventory struct {
	config.Config
	findings []model.Finding
}

func (v *inventory) has(topic, format string, args ...any) {
	v.findings = append(v.findings, model.Finding{Topic: topic, Text: fmt.Sprintf(format, args...), OK: true})
}

func (v *inventory) lacks(topic, format string, args ...any) {
	v.findings = append(v.findings, model.Finding{Topic: topic, Text: fmt.Sprintf(format, args...)})
}

// short names a file from the project, or else from the home folder.
func (v *inventory) short(path string) string {
	if relative, err := filepath.Rel(v.Project, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return config.Places{Project: path, Home: v.Home}.ShortProject()
}

func surroundings(cfg config.Config) []model.Finding {
	v := &inventory{Config: cfg}
	v.listSettings()
	v.listGuide(guide.Load(cfg))
	v.listLanguageServers()
	if version, err := git.AsUser("").Line(context.Background(), "--version"); err == nil {
		v.has("git", "%s", version)
	} else {
		v.lacks("git", "not found, so what commands change cannot be rewound")
	}
	if err := tools.CheckSandbox(); err == nil {
		v.has("sandbox", "enforced, so auto mode is available")
	} else {
		v.lacks("sandbox", "%v; auto mode needs --no-sandbox", err)
	}
	v.listCopies()
	return v.findings
}

func (v *inventory) listCopies() {
	journal := snapshot.Open(v.StateDir, v.Project, "doctor")
	defer journal.Close()
	lender := copies.New(journal, v.CopiesDir())
	defer lender.Close()
	if err := lender.CheckInPlace(); err == nil {
		v.has("copies", "at the project's own path, with its dependencies and builds, and a network of their own for proofs")
	} else {
		v.lacks("copies", "at another path, where large builds start cold and some checks cannot be proved: %v", err)
	}
}

func (v *inventory) listSettings() {
	v.has("config", "%s", v.UserFile())
	if v.Trusted != "" {
		v.has("config", "%s", v.short(v.Trusted))
	}
	for _, g := range v.Guards {
		v.has("guard", "%s: %d deny and %d ask rules", v.short(g.Path), len(g.Deny), len(g.Ask))
		for _, remark := range g.Remarks {
			v.lacks("left out", "%s: %s", v.short(g.Path), remark)
		}
	}
	for _, f := range v.Claude {
		if !f.Untrusted && len(f.Hooks)+len(f.MCP)+len(f.Allow) > 0 {
			v.has("config", "%s: %d allow rules", v.short(f.Path), len(f.Allow))
		}
		for _, remark := range f.Remarks {
			v.lacks("left out", "%s: %s", v.short(f.Path), remark)
		}
		if idle := slices.DeleteFunc(slices.Clone(f.Allow), func(rule string) bool { return !config.NamesNoTool(rule) }); len(idle) > 0 {
			v.lacks("left out", "%s: cairn has no tool for the rules %s", v.short(f.Path), strings.Join(idle, ", "))
		}
	}
	for _, problem := range workspace.SettingsProblems(v.Config) {
		v.lacks("config", "%s", problem)
	}
	for _, remark := range v.OtherSettings() {
		v.lacks("left out", "%s", remark)
	}
	for _, h := range v.Hooks {
		v.has("hook", "%s %s: %.80s (%s)", h.Event, cmp.Or(h.Match, "*"), h.Command, v.short(h.Path))
	}
}

func (v *inventory) listGuide(g guide.Guide) {
	for _, rules := range g.Rules {
		v.has("rules", "%s", v.short(rules.Path))
	}
	for _, rules := range g.Scoped {
		v.has("rules", "%s, once a file that it is for is touched", v.short(rules.Path))
	}
	for _, p := range g.Skills {
		v.has("skill", "%s%s (%s)", p.Name, map[bool]string{true: ", only when typed"}[p.Manual], v.short(p.Path))
	}
	for _, p := range g.Commands {
		v.has("command", "/%s (%s)", p.Name, v.short(p.Path))
	}
	for _, a := range g.Agents {
		if a.Path == "" {
			continue
		}
		v.has("agent", "%s (%s)", a.Name, v.short(a.Path))
		if idle := slices.DeleteFunc(slices.Clone(a.Tools), func(rule string) bool { return !config.NamesNoTool(rule) }); len(idle) > 0 {
			v.lacks("left out", "%s: cairn has no tool %s", v.short(a.Path), strings.Join(idle, ", "))
		}
	}
	for _, problem := range g.Problems {
		v.lacks("left out", "%v", problem)
	}
	for _, remark := range g.Remarks {
		v.lacks("left out", "%s: %s", v.short(remark.Path), remark.Text)
	}
	for _, wish := range g.Untrusted {
		v.lacks("left out", "the project wants to %s: see cairn trust", wish)
	}
}

func (v *inventory) listLanguageServers() {
	kit, err := tools.New(tools.Config{Root: v.Project})
	if err != nil {
		v.lacks("language server", "%v", err)
		return
	}
	defer kit.Close()
	for _, server := range lsp.New(lsp.Config{Kit: kit, Servers: v.LSP}).Status() {
		switch {
		case server.Error != "":
			v.lacks("language server", "%s: %s", server.Name, server.Error)
		case workspace.TrustsLanguageServers(v.Config):
			v.has("language server", "%s is found, and starts with the first file that is for it", server.Name)
		default:
			v.has("language server", "%s is found. It runs only in auto mode, until: cairn trust --lsp", server.Name)
		}
	}
}
