package model

import (
	"cmp"
	"maps"
	"strings"
)

// Provider is a server that models are reached at.
type Provider struct {
	// BaseURL is what comes before /chat/completions.
	BaseURL string `toml:"base_url"`
	// APIKeyEnv names the environment variable that holds the key.
	APIKeyEnv string `toml:"api_key_env"`
	// API is "chat" (the default) or "responses".
	API string `toml:"api"`
	// Tools is "native" for the API's own tool calls, or "text" to describe the tools in the prompt and read calls
	// from the reply. By default they are native unless the server says that it has none.
	Tools   string            `toml:"tools"`
	Headers map[string]string `toml:"headers"`
	// ExtraBody is merged into the top level of every request.
	ExtraBody map[string]any `toml:"extra_body"`
	// Prices are by model name.
	Prices map[string]Price `toml:"prices"`
}

// Price is in US dollars for a million tokens. A Cached of zero means the same as Input.
type Price struct {
	Input  float64 `toml:"input"`
	Cached float64 `toml:"cached"`
	Output float64 `toml:"output"`
}

// builtin is a provider and what cairn knows of its ways.
type builtin struct {
	url, keyEnv string
	habits      habits
	// hosted services need a key, and have none of the status pages of a local server.
	hosted bool
}

func builtins() map[string]builtin {
	return map[string]builtin{
		"openai":     {"https://api.openai.com/v1", "OPENAI_API_KEY", useResponses | takesSchema, true},
		"azure":      {"", "AZURE_OPENAI_API_KEY", useResponses | takesSchema, true},
		"anthropic":  {"https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", anthropicHeaders, true},
		"gemini":     {"https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", signedCalls | typedSchemas, true},
		"deepseek":   {"https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", alwaysReasoning, true},
		"qwen":       {"https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", 0, true},
		"qwen-intl":  {"https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", 0, true},
		"kimi":       {"https://api.moonshot.cn/v1", "MOONSHOT_API_KEY", typedSchemas, true},
		"glm":        {"https://open.bigmodel.cn/api/paas/v4", "ZHIPUAI_API_KEY", 0, true},
		"minimax":    {"https://api.minimaxi.com/v1", "MINIMAX_API_KEY", inlineThinking, true},
		"openrouter": {"https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", routed, true},
		"mistral":    {"https://api.mistral.ai/v1", "MISTRAL_API_KEY", strictTurns | noUsage, true},
		"ollama":     {"http://localhost:11434/v1", "", 0, false},
		"llamacpp":   {"http://localhost:8080/v1", "", 0, false},
		"vllm":       {"http://localhost:8000/v1", "", 0, false},
		"lmstudio":   {"http://localhost:1234/v1", "", 0, false},
	}
}

func (b builtin) provider() Provider {
	p := Provider{BaseURL: b.url, APIKeyEnv: b.keyEnv, API: "chat"}
	if b.habits.has(useResponses) {
		p.API = "responses"
	}
	return p
}

// Providers lists the built-in providers. Azure's has no BaseURL, since each account has its own.
func Providers() map[string]Provider {
	providers := map[string]Provider{}
	for name, b := range builtins() {
		providers[name] = b.provider()
	}
	return providers
}

// locate finds what is built in for a provider, once the environment has had its say.
func locate(name string, getenv func(string) string) builtin {
	b := builtins()[name]
	switch name {
	case "openai":
		// OPENAI_API_KEY belongs to whichever server OPENAI_BASE_URL names, and must not go to another.
		if url := strings.TrimRight(strings.TrimSpace(getenv("OPENAI_BASE_URL")), "/"); url != "" && url != b.url {
			return builtin{url: url, keyEnv: b.keyEnv}
		}
	case "azure":
		if url := strings.TrimRight(strings.TrimSpace(getenv("AZURE_OPENAI_ENDPOINT")), "/"); url != "" {
			b.url = strings.TrimSuffix(url, "/openai/v1") + "/openai/v1"
		}
	}
	return b
}

// over returns base with the fields that p sets.
func (p Provider) over(base Provider) Provider {
	p.BaseURL = cmp.Or(p.BaseURL, base.BaseURL)
	p.APIKeyEnv = cmp.Or(p.APIKeyEnv, base.APIKeyEnv)
	p.API = cmp.Or(p.API, base.API)
	p.Headers = maps.Clone(p.Headers)
	return p
}
