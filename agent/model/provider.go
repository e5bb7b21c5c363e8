package model

import (
	"cmp"
	"maps"
)

// Provider is a server that models are reached at.
type Provider struct {
	// BaseURL is what comes before /chat/completions, /responses or /messages.
	BaseURL string `toml:"base_url"`
	// APIKeyEnv names the environment variable that holds the key.
	APIKeyEnv string `toml:"api_key_env"`
	// API is "chat" (the default), "responses" or "messages".
	API string `toml:"api"`
	// Tools is "native" for the API's own tool calls, or "text" to describe the tools in the prompt and read calls
	// from the reply. By default they are native unless the server says that it has none.
	Tools string `toml:"tools"`
	// Small says whether the models need the help that small ones get. By default llama-server is asked for their size.
	Small   *bool             `toml:"small"`
	Headers map[string]string `toml:"headers"`
	// ExtraBody is merged into the top level of every request.
	ExtraBody map[string]any `toml:"extra_body"`
	// Prices are by model name. They win over the catalogue's.
	Prices map[string]Price `toml:"prices"`
}

// Price is in US dollars for a million tokens. A Cached of zero means the same as Input,
// and a CacheWrite of zero a quarter more than Input.
type Price struct {
	Input      float64 `toml:"input"`
	Cached     float64 `toml:"cached"`
	Output     float64 `toml:"output"`
	CacheWrite float64 `toml:"cache_write"`
}

// over returns base with the fields that p sets.
func (p Provider) over(base Provider) Provider {
	p.BaseURL = cmp.Or(p.BaseURL, base.BaseURL)
	p.APIKeyEnv = cmp.Or(p.APIKeyEnv, base.APIKeyEnv)
	p.API = cmp.Or(p.API, base.API)
	p.Headers = maps.Clone(p.Headers)
	return p
}
