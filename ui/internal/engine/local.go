package engine

import (
	"strings"

	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/local"
)

const localProvider = "local"

// runsLocal is false for a user who has given the name to a server of their own.
func runsLocal(cfg config.Config) bool { return cfg.Providers[localProvider].BaseURL == "" }

func localSource(cfg config.Config, name string) (source string, isLocal bool) {
	source, isLocal = strings.CutPrefix(name, localProvider+":")
	return local.Resolve(source, cfg.Project, cfg.Home), isLocal && runsLocal(cfg)
}

// LocalModel reports whether cairn would run the model itself, and gives it a name that holds in any folder.
func LocalModel(cfg config.Config, name string) (fullName string, isLocal bool) {
	if source, isLocal := localSource(cfg, name); isLocal {
		return localProvider + ":" + source, true
	}
	return name, false
}

// servedBy returns a config and a name that lead to server. The user's extra_body still counts.
func servedBy(server *local.Server, cfg config.Config) (config.Config, string) {
	provider := cfg.Providers[localProvider]
	provider.BaseURL, provider.Headers = server.URL, map[string]string{"Authorization": "Bearer " + server.Key}
	cfg.Providers = map[string]model.Provider{localProvider: provider}
	return cfg, localProvider + ":" + server.Name
}
