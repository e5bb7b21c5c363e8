package config

import (
	"cmp"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/agent/notice"
)

// The variables by which Claude Code is pointed at a relay.
const relayAddress, relayKey, relayToken = "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"

// relayOf returns the env of the last trusted file that has an address or a key. As in Claude Code, a key
// alone is for the address that an earlier file gives. An earlier file's key never goes to a later one's address.
func relayOf(files []ClaudeFile) (env map[string]string) {
	var addressed ClaudeFile
	for _, f := range files {
		if f.env[relayAddress] != "" {
			addressed = f
		}
		if f.Untrusted || addressed.Untrusted || f.env[relayAddress]+f.env[relayKey]+f.env[relayToken] == "" {
			continue
		}
		env = map[string]string{}
		maps.Copy(env, addressed.env)
		delete(env, relayKey)
		delete(env, relayToken)
		maps.Copy(env, f.env)
		env[relayAddress] = addressed.env[relayAddress]
	}
	return env
}

// takeRelay lets the relay in Claude Code's settings stand for anthropic, unless cairn has been given its own
// address or key for that. An address and a key are never taken from two places that each have both.
func (c *Config) takeRelay() {
	const address, key, token = relayAddress, relayKey, relayToken
	env := c.claudeEnv
	hasKey := env[key]+env[token] != ""
	isOther := func(value string) bool { return value != "" && value != env[key] && value != env[token] } // a shell may export the relay's own
	setUp := model.AddressOf(key, c.variable) != "" || c.Providers["anthropic"].BaseURL+c.Providers["anthropic"].APIKeyEnv != "" ||
		hasKey && (isOther(c.Getenv(key)) || isOther(c.Getenv(token)))
	if !setUp && (env[address] != "" || hasKey) {
		c.relay = env
	}
	if name := cmp.Or(c.Getenv("ANTHROPIC_MODEL"), "sonnet"); c.Model == "" && c.Getenv(address) != "" {
		if name = c.RelayModel(name); name != "" {
			c.Model = "anthropic:" + name
		}
	}
}

// RelayModel returns what a relay calls a model that Claude Code's files name, or "" for a family that it has no name for.
func (c Config) RelayModel(name string) string {
	name = strings.TrimSuffix(strings.TrimSuffix(name, "[1m]"), "[1M]")
	if !slices.Contains([]string{"haiku", "sonnet", "opus", "fable"}, name) {
		return name
	}
	name = c.Getenv("ANTHROPIC_DEFAULT_" + strings.ToUpper(name) + "_MODEL")
	return strings.TrimSuffix(strings.TrimSuffix(name, "[1m]"), "[1M]")
}

// UsesClaudeRelay reports whether anthropic's address or key comes from Claude Code's settings.
func (c Config) UsesClaudeRelay() bool { return c.relay != nil }

// relayVariables picks those of a settings file's env that say where Claude Code's requests go.
func relayVariables(env map[string]any) (picked map[string]string, others []string) {
	picked = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if value, isText := env[name].(string); isText && strings.HasPrefix(name, "ANTHROPIC_") {
			picked[name] = strings.TrimSpace(value)
		} else {
			others = append(others, name)
		}
	}
	return picked, others
}

// checkFallback lets no name through that would lead to a provider by default.
func (c Config) checkFallback() error {
	for _, name := range c.Fallback {
		provider, rest, _ := strings.Cut(name, ":")
		_, own := c.Providers[provider]
		if _, builtIn := model.Providers(c.Getenv)[provider]; rest == "" || !own && !builtIn && provider != "local" {
			return notice.New("fallback has %q, which is not PROVIDER:NAME with a provider that cairn knows", name)
		}
	}
	return nil
}

func (c Config) checkSearch() error {
	if address := c.Search.SearXNG; address != "" && !isWebAddress(address) {
		return notice.New("searxng must be a whole address, such as http://localhost:8888")
	}
	return nil
}

// savedProvider is a server that was set up on screen.
type savedProvider struct {
	BaseURL string `json:"base_url"`
	API     string `json:"api"`
	KeyEnv  string `json:"api_key_env,omitempty"`
}

func (p savedProvider) provider() model.Provider {
	return model.Provider{BaseURL: p.BaseURL, API: p.API, APIKeyEnv: p.KeyEnv}
}

func (p Places) providersFile() string { return filepath.Join(p.ConfigDir, "providers.json") }

func isWebAddress(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Hostname() != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// CheckAddress returns a typed address with its scheme.
func CheckAddress(typed string) (string, error) {
	address := strings.TrimSpace(typed)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	if !isWebAddress(address) || strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", notice.New("that is no address: it should look like https://relay.example.com/v1")
	}
	return address, nil
}

// WithProvider returns c with a server of the user's own, and the name that it has been given. The
// address is one from [CheckAddress]. The key, which may be empty, is tied to it.
func (c Config) WithProvider(address, key, api string) (_ Config, name string) {
	parsed, _ := url.Parse(address) // it has been checked
	path := regexp.MustCompile(`(/chat/completions|/responses|/messages)?/*$`).ReplaceAllString(parsed.Path, "")
	if path == "" || api == "messages" && !strings.HasSuffix(path, "/v1") { // as each API's own SDK has it
		path += "/v1"
	}
	parsed.Path = path
	p := savedProvider{BaseURL: parsed.String(), API: api}
	name = strings.Trim(strings.NewReplacer(":", "-", "[", "", "]", "").Replace(strings.ToLower(parsed.Host)), "-")
	_, builtIn := model.Providers(c.Getenv)[name]
	if other, taken := c.Providers[name]; builtIn || taken && (other.BaseURL != p.BaseURL || other.API != api) {
		name += "-" + digest(p.BaseURL + api)[:4]
	}
	if key != "" {
		p.KeyEnv = "CAIRN_KEY_" + strings.ToUpper(digest(p.BaseURL)[:12])
		c = c.WithKey(p.KeyEnv, key)
	}
	c.Providers = maps.Clone(c.Providers)
	c.Providers[name] = p.provider()
	c.newProviders = append(slices.Clip(c.newProviders), name)
	return c, name
}

// SaveProviders stores the servers given to WithProvider.
func (c Config) SaveProviders() error {
	if len(c.newProviders) == 0 {
		return nil
	}
	return update(c.providersFile(), func(stored map[string]savedProvider) map[string]savedProvider {
		all := map[string]savedProvider{}
		maps.Copy(all, stored)
		for _, name := range c.newProviders {
			p := c.Providers[name]
			all[name] = savedProvider{p.BaseURL, p.API, p.APIKeyEnv}
		}
		return all
	})
}
