package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/ui/internal/config"
)

const listWait = 5 * time.Second

// Resolve returns cairn's name for the model that another agent's file calls name. m is the model of
// cfg. A name without a provider is one of the same provider's.
func (m *Model) Resolve(ctx context.Context, cfg config.Config, name string) (string, error) {
	isProvider := func(word string) bool {
		_, added := cfg.Providers[word]
		_, builtIn := model.Providers(cfg.Getenv)[word]
		return added || builtIn || word == localProvider
	}
	prefix := ""
	if provider, _, named := strings.Cut(cfg.Model, ":"); named && isProvider(provider) {
		prefix = provider + ":"
	}
	if provider, _, named := strings.Cut(name, ":"); named && isProvider(provider) {
		return name, nil
	}
	name, _, _ = strings.Cut(name, "#") // OpenCode's variant
	if provider, rest, named := strings.Cut(name, "/"); named && isProvider(provider) && !strings.Contains(cfg.Model, "/") {
		return provider + ":" + rest, nil
	}
	family := strings.ToLower(strings.TrimSuffix(name, "[1m]"))
	if !slices.Contains([]string{"haiku", "sonnet", "opus", "fable"}, family) {
		if strings.HasPrefix(name, "claude-") && !strings.Contains(cfg.Model, "claude") {
			return "", fmt.Errorf("its provider is not known to have %s", name)
		}
		return prefix + name, nil
	}
	if relayed := cfg.RelayModel(family); relayed != "" && prefix == "anthropic:" {
		return prefix + relayed, nil
	}
	if strings.Contains(cfg.Model, family) {
		return cfg.Model, nil
	}
	if strings.Contains(cfg.Model, "claude") {
		ctx, cancel := context.WithTimeout(ctx, listWait)
		defer cancel()
		served, _ := m.Models(ctx) // with no list, there is no such model
		for _, newest := range slices.Backward(served) {
			if strings.Contains(newest, "claude-"+family) && !strings.Contains(newest, ":") {
				return prefix + newest, nil
			}
		}
	}
	return "", fmt.Errorf("its provider is not known to have %s", name)
}
