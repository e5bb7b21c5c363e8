package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/local"
)

// Source is somewhere that a model could come from.
type Source struct {
	Provider, KeyEnv string
	// Ready sources have their key, or have answered. Remark says which.
	Ready  bool
	Remark string
	// Local sources need no key, and are ready if Probe finds them.
	Local bool
}

// Sources lists the providers, built in and configured, without contacting any.
func Sources(cfg config.Config) (sources []Source) {
	builtins := model.Providers(cfg.Getenv)
	providers := maps.Clone(builtins)
	maps.Copy(providers, cfg.Providers)
	if runsLocal(cfg) {
		delete(providers, localProvider)
	}
	for _, name := range slices.Sorted(maps.Keys(providers)) {
		builtin, isBuiltin := builtins[name]
		s := Source{Provider: name, KeyEnv: providers[name].APIKeyEnv}
		if s.KeyEnv == "" {
			s.KeyEnv = builtin.APIKeyEnv
		}
		switch {
		case name == "openai" && cfg.Getenv("OPENAI_BASE_URL") != "":
			s.Ready, s.Remark = true, "the server that OPENAI_BASE_URL names"
		case name == "anthropic" && cfg.UsesClaudeRelay() && cfg.Getenv(s.KeyEnv) != "":
			s.Ready, s.Remark = true, "from Claude Code's settings"
		case strings.HasPrefix(s.KeyEnv, "CAIRN_KEY_") && cfg.Getenv(s.KeyEnv) != "":
			s.Ready, s.Remark = true, "your own address"
		case s.KeyEnv != "":
			s.Ready, s.Remark = cfg.Getenv(s.KeyEnv) != "", "found "+s.KeyEnv
		case isBuiltin:
			s.Local = true
		default:
			s.Ready, s.Remark = true, "from your config"
		}
		sources = append(sources, s)
	}
	if runsLocal(cfg) && local.Installed() {
		sources = append(sources, Source{Provider: localProvider, Ready: true, Remark: "found llama-server, which cairn can start"})
	}
	return sources
}

// IsCodingPlan reports whether the source is a subscription, whose key and address are not the company's usual ones.
func (s Source) IsCodingPlan() bool {
	return strings.Contains(s.Provider, "-coding") || strings.Contains(s.Provider, "-token-plan")
}

// Name returns what --model takes for one of the source's models.
func (s Source) Name(model string) string { return s.Provider + ":" + model }

// Models asks the server which models it has.
func (s Source) Models(ctx context.Context, cfg config.Config) ([]string, error) {
	if s.Provider == localProvider && runsLocal(cfg) {
		return nil, local.ErrNoSource
	}
	client, err := openModel(cfg, s.Name(""))
	if err != nil {
		return nil, err
	}
	return client.Models(ctx)
}

// Probe returns a local source as ready if it answers within a moment.
func (s Source) Probe(ctx context.Context, cfg config.Config) Source {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	names, err := s.Models(ctx, cfg)
	s.Ready, s.Remark = err == nil, fmt.Sprintf("running here, with %d models", len(names))
	if len(names) == 1 {
		s.Remark = "running here, with 1 model"
	}
	return s
}

// TryModel makes one real tool call with the model called name, and says what it found.
// A server that it has to start tells progress how far it has got.
func TryModel(ctx context.Context, cfg config.Config, name string, progress func(string)) []model.Finding {
	m, err := new(Engine).Connect(cfg, name)
	defer m.Release()
	if err == nil {
		err = m.awaitServer(ctx, progress)
	}
	if err != nil {
		return []model.Finding{{Topic: "model", Text: err.Error()}}
	}
	return m.Diagnose(ctx)
}
