package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/tools/secret"
)

// Getenv reads the environment, Claude Code's relay, and then the keys that were pasted on screen.
func (c Config) Getenv(name string) string {
	return cmp.Or(c.variable(name), c.keys[c.storedName(name)])
}

func (c Config) variable(name string) string {
	value, _ := secret.LookupEnv(name)
	return cmp.Or(value, c.relay[name])
}

// storedName ties a pasted key to the address that the environment gives its variable, if any.
func (c Config) storedName(variable string) string {
	if address := model.AddressOf(variable, c.variable); address != "" {
		return variable + "@" + address
	}
	return variable
}

// WithholdKeys keeps the keys of the built-in providers, and of these, from every child of this process.
func WithholdKeys(providers map[string]model.Provider) {
	names := model.KeyVariables()
	for _, provider := range providers {
		names = append(names, provider.APIKeyEnv)
	}
	secret.Withhold(names...)
}

// Secrets returns the filter for this project. It also knows the keys that only the config has.
func (c Config) Secrets() *secret.Filter {
	filter := secret.New(append([]string{c.Project}, c.Dirs...)...)
	for _, key := range c.keys {
		filter.Add("key", key)
	}
	tables := []map[string]string{c.claudeEnv}
	for _, provider := range c.Providers {
		tables = append(tables, provider.Headers)
	}
	for _, server := range c.MCP {
		tables = append(tables, server.Headers, server.Env, map[string]string{"client_secret": server.ClientSecret})
	}
	for _, table := range tables {
		for name, value := range table {
			filter.Add(name, value)
		}
	}
	return filter
}

// WithKey returns c with a key that stands in for the environment variable.
func (c Config) WithKey(variable, key string) Config {
	variable = c.storedName(variable)
	keys := map[string]string{}
	maps.Copy(keys, c.keys)
	keys[variable] = key
	c.keys = keys
	c.newKeys = append(slices.Clip(c.newKeys), variable)
	return c
}

// SaveKeys stores the keys given to WithKey.
func (c Config) SaveKeys() error {
	if len(c.newKeys) == 0 {
		return nil
	}
	return update(c.keysFile(), func(stored map[string]string) map[string]string {
		keys := map[string]string{}
		maps.Copy(keys, stored)
		for _, variable := range c.newKeys {
			keys[variable] = c.keys[variable]
		}
		return keys
	})
}
