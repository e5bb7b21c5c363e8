package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/model/internal/catalog"
)

// builtin is a provider and what cairn knows of its ways.
type builtin struct {
	url string
	// keyEnvs are the variables that may hold the key, the usual one first. Only hosted services have any.
	keyEnvs []string
	habits  habits
	// catalog is the provider whose rows of the catalogue apply.
	catalog string
	// maker is the built-in provider whose own address this is, if it is one's.
	maker string
	// codingPlan names the same company's provider for subscribers.
	codingPlan string
	// subscription is set for a coding plan, which does not charge by the token.
	subscription bool
	// hosted services need a key, and have none of the status pages of a local server.
	hosted bool
}

func builtins() map[string]builtin {
	service := func(url, keyEnvs, catalog string, h habits) builtin {
		return builtin{url: url, keyEnvs: strings.Fields(keyEnvs), catalog: catalog, habits: h, hosted: true}
	}
	const (
		glmKeys  = "ZHIPUAI_API_KEY ZHIPU_API_KEY ZAI_API_KEY"
		zaiKeys  = "ZAI_API_KEY ZHIPUAI_API_KEY ZHIPU_API_KEY"
		openAI   = useResponses | takesSchema | takesCacheKey | completionLimit
		glm      = thinkingType | glmFields
		moonshot = typedSchemas | thinkingType | takesCacheKey
	)
	all := map[string]builtin{
		"openai":     service("https://api.openai.com/v1", "OPENAI_API_KEY", "openai", openAI),
		"azure":      service("", "AZURE_OPENAI_API_KEY", "openai", openAI),
		"anthropic":  service("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "anthropic", useMessages|anthropicHeaders|movesCacheMark),
		"gemini":     service("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY GOOGLE_API_KEY", "gemini", signedCalls|typedSchemas),
		"deepseek":   service("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", "deepseek", alwaysReasoning|thinkingType),
		"qwen":       service("https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "qwen", thinkingFlag),
		"qwen-intl":  service("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "qwen", thinkingFlag),
		"kimi":       service("https://api.moonshot.cn/v1", "MOONSHOT_API_KEY", "kimi", moonshot),
		"kimi-intl":  service("https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", "kimi", moonshot),
		"glm":        service("https://open.bigmodel.cn/api/paas/v4", glmKeys, "glm", glm),
		"glm-intl":   service("https://api.z.ai/api/paas/v4", zaiKeys, "glm", glm),
		"minimax":    service("https://api.minimaxi.com/v1", "MINIMAX_API_KEY", "minimax", inlineThinking),
		"openrouter": service("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter", routed|takesCacheKey),
		"mistral":    service("https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral", strictTurns|noUsage),

		"glm-coding":           service("https://open.bigmodel.cn/api/coding/paas/v4", glmKeys, "glm-coding", glm),
		"glm-coding-intl":      service("https://api.z.ai/api/coding/paas/v4", zaiKeys, "glm-coding", glm),
		"qwen-coding":          service("https://coding.dashscope.aliyuncs.com/v1", "BAILIAN_CODING_PLAN_API_KEY", "", thinkingFlag),
		"qwen-coding-intl":     service("https://coding-intl.dashscope.aliyuncs.com/v1", "BAILIAN_CODING_PLAN_API_KEY", "", thinkingFlag),
		"qwen-token-plan":      service("https://token-plan.maas.qianwenaiapi.com/compatible-mode/v1", "QWEN_TOKEN_PLAN_CN_API_KEY", "qwen", thinkingFlag),
		"qwen-token-plan-intl": service("https://token-plan.maas.qwencloudapi.com/compatible-mode/v1", "QWEN_TOKEN_PLAN_API_KEY", "qwen", thinkingFlag),
		"ark-coding":           service("https://ark.cn-beijing.volces.com/api/coding/v3", "ARK_API_KEY", "", thinkingType),
		"ark-coding-intl":      service("https://ark.ap-southeast.bytepluses.com/api/coding/v3", "ARK_API_KEY", "", thinkingType),
		"kimi-coding":          service("https://api.kimi.com/coding/v1", "KIMI_API_KEY KIMI_CODING_API_KEY", "kimi-coding", useMessages|typedSchemas),

		"ollama":   {url: "http://localhost:11434/v1"},
		"llamacpp": {url: "http://localhost:8080/v1"},
		"vllm":     {url: "http://localhost:8000/v1"},
		"lmstudio": {url: "http://localhost:1234/v1"},
	}
	for name, b := range all {
		company, region, _ := strings.Cut(name, "-")
		b.subscription = strings.HasPrefix(region, "coding") || strings.HasPrefix(region, "token-plan")
		for _, plan := range []string{company + "-coding", company + "-coding-" + region} {
			if _, exists := all[plan]; exists && !b.subscription {
				b.codingPlan = plan
			}
		}
		all[name] = b
	}
	return all
}

func (b builtin) provider(getenv func(string) string) Provider {
	p := Provider{BaseURL: b.url, API: "chat"}
	if len(b.keyEnvs) > 0 {
		set := slices.IndexFunc(b.keyEnvs, func(name string) bool { return strings.TrimSpace(getenv(name)) != "" })
		p.APIKeyEnv = b.keyEnvs[max(set, 0)]
	}
	switch {
	case b.habits.has(useMessages):
		p.API = "messages"
	case b.habits.has(useResponses):
		p.API = "responses"
	}
	return p
}

// Providers lists the built-in providers. Where a key goes by several names, APIKeyEnv is the one that
// getenv has. Azure's has no BaseURL, since each account has its own.
func Providers(getenv func(string) string) map[string]Provider {
	providers := map[string]Provider{}
	for name, b := range builtins() {
		providers[name] = b.followKey(name, Provider{}, getenv).provider(getenv)
	}
	return providers
}

// locate finds what is built in for a provider, once the environment and the user's own entry have had their say.
func locate(name string, own Provider, getenv func(string) string) builtin {
	all := builtins()
	b := all[name].followKey(name, own, getenv)
	if url := strings.TrimRight(strings.TrimSpace(getenv("AZURE_OPENAI_ENDPOINT")), "/"); name == "azure" && url != "" {
		b.url = strings.TrimSuffix(url, "/openai/v1") + "/openai/v1"
	}
	if own.BaseURL != "" && hostOf(own.BaseURL) != hostOf(all[name].url) {
		b.habits &^= anthropicHeaders | movesCacheMark // a relay may read either header, and drop a mark that it does not know
	}
	// An address that belongs to a built-in provider has that provider's models and prices, under any name.
	url := strings.TrimSuffix(strings.TrimRight(cmp.Or(own.BaseURL, b.url), "/"), "/v1")
	for _, other := range slices.Sorted(maps.Keys(all)) {
		if same := all[other]; same.hosted && url != "" && strings.TrimSuffix(same.url, "/v1") == url {
			b.catalog, b.subscription, b.codingPlan = same.catalog, same.subscription, same.codingPlan
			b.maker = other
			b.habits |= same.habits & (thinkingFlag | thinkingType | glmFields)
		}
	}
	return b
}

// lookUp returns what the catalogue knows of a model here. Another server may have the model at other
// prices and limits, and a name that is newer than the catalogue takes after its family.
func (b builtin) lookUp(model string, h habits) catalog.Model {
	if model == "" {
		return catalog.Model{}
	}
	m, listed := catalog.Find(b.catalog, model)
	if !listed {
		var found bool
		if m, found = catalog.FindAnywhere(model); !found {
			m, _ = catalog.Predecessor(model)
		}
	}
	if !listed && !h.has(useMessages) { // only Messages must name a limit
		m.Output = 0
	}
	if !listed || b.subscription {
		m.Tiers = nil
	}
	return m
}
