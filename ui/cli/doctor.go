package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/program"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/core/engine"
	"github.com/cairn/cairn/ui/internal/guide"
	"github.com/cairn/cairn/ui/internal/view/text"
)

func doctorCommand() *cobra.Command {
	var f flags
	cmd := &cobra.Command{Use: "doctor", Short: "Try the model, git, the sandbox and the config, and say what is wrong", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, err := f.load()
			if err != nil {
				return err
			}
			// What only limits cairn is told, but is no failure.
			for _, finding := range surroundings(cfg) {
				show(finding, "!")
			}
			findings := []model.Finding{{Topic: "model", Text: noModel}}
			ctx, stop := interruptible()
			defer stop()
			if cfg.Model != "" {
				findings = engine.TryModel(ctx, cfg, cfg.Model, func(stage string) { fmt.Fprintln(os.Stderr, text.Line(stage)) })
			}
			for _, finding := range findings {
				if show(finding, "✗"); !finding.OK {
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

func surroundings(cfg config.Config) []model.Finding {
	findings := []model.Finding{{Topic: "config", Text: cfg.UserFile(), OK: true}}
	if cfg.Untrusted != nil {
		findings = append(findings, model.Finding{Topic: "config", Text: cfg.Untrusted.Path + " is not trusted, so only its deny rules apply: see cairn trust"})
	}
	for _, problem := range guide.Load(cfg).Problems {
		findings = append(findings, model.Finding{Topic: "rules", Text: problem.Error()})
	}
	git := model.Finding{Topic: "git", Text: "not found, so what commands change cannot be rewound"}
	if version, err := program.Command(context.Background(), "git", "--version").Output(); err == nil {
		git.Text, git.OK = strings.TrimSpace(string(version)), true
	}
	sandbox := model.Finding{Topic: "sandbox", Text: "enforced, so auto mode is available", OK: true}
	if err := tools.CheckSandbox(); err != nil {
		sandbox.Text, sandbox.OK = err.Error()+"; auto mode needs --no-sandbox", false
	}
	return append(findings, git, sandbox)
}
