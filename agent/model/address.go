package model

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
)

const anthropicToken = "ANTHROPIC_AUTH_TOKEN"

// KeyVariables lists the variables that may hold the key of a built-in provider.
func KeyVariables() []string {
	names := []string{anthropicToken, "CLAUDE_CODE_OAUTH_TOKEN"}
	for _, b := range builtins() {
		names = append(names, b.keyEnvs...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// AddressOf returns the address that the environment has for the key in a variable, if it has one.
// The key in NAME_API_KEY belongs to the server that NAME_BASE_URL or NAME_API_BASE names.
func AddressOf(keyVariable string, getenv func(string) string) string {
	name, isKey := strings.CutSuffix(strings.Replace(keyVariable, anthropicToken, "ANTHROPIC_API_KEY", 1), "_API_KEY")
	if !isKey {
		return ""
	}
	address := cmp.Or(getenv(name+"_BASE_URL"), getenv(name+"_API_BASE"))
	if name == "GEMINI" || name == "GOOGLE" {
		address = cmp.Or(address, getenv("GOOGLE_GEMINI_BASE_URL"))
	}
	return strings.TrimRight(strings.TrimSpace(address), "/")
}

// followKey returns the provider at the address that its key was set up with. An entry of the
// user's with yet another address does not get that key, unless it names the variable.
func (b builtin) followKey(name string, own Provider, getenv func(string) string) builtin {
	address := AddressOf(b.provider(getenv).APIKeyEnv, getenv)
	if address == "" || own.APIKeyEnv != "" && !slices.Contains(b.keyEnvs, own.APIKeyEnv) {
		return b
	}
	if name == "anthropic" {
		b.keyEnvs = []string{anthropicToken, b.keyEnvs[0]}
	}
	switch {
	case name == "openai" && address != b.url:
		b = builtin{url: address, keyEnvs: b.keyEnvs}
	case hostOf(address) != hostOf(b.url):
		b.url, b.catalog, b.codingPlan, b.subscription = withVersion(name, address), "", "", false
		b.habits &^= anthropicHeaders
	}
	if own.BaseURL != "" && own.APIKeyEnv == "" && hostOf(own.BaseURL) != hostOf(address) {
		b.keyEnvs = nil
	}
	return b
}

// withVersion adds the part of the path that a provider's own SDK adds.
func withVersion(name, address string) string {
	version := map[string]string{"anthropic": "/v1", "gemini": "/v1beta/openai"}[name]
	return strings.TrimSuffix(address, version) + version
}

func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return strings.ToLower(parsed.Host)
	}
	return address
}

// withCustomHeaders adds the lines of "Name: value" that a relay for Claude Code asks for. The entry's own win.
func withCustomHeaders(own map[string]string, getenv func(string) string) map[string]string {
	headers := map[string]string{}
	for line := range strings.Lines(getenv("ANTHROPIC_CUSTOM_HEADERS")) {
		if name, value, found := strings.Cut(line, ":"); found {
			headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	maps.Copy(headers, own)
	return headers
}
