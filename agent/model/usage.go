package model

import (
	"cmp"

	"github.com/cairn/cairn/agent"
)

// cacheWriteFactor is what Anthropic, OpenAI and Alibaba charge for writing to a cache, relative to plain input.
const cacheWriteFactor = 1.25

// usage has the token counts of OpenAI's two wires, under every name that they go by.
type usage struct {
	Prompt        int         `json:"prompt_tokens"`
	Input         int         `json:"input_tokens"`
	Completion    int         `json:"completion_tokens"`
	Output        int         `json:"output_tokens"`
	Total         int         `json:"total_tokens"`
	PromptDetails cacheCounts `json:"prompt_tokens_details"`
	InputDetails  cacheCounts `json:"input_tokens_details"`
	CacheHits     int         `json:"prompt_cache_hit_tokens"`
	Cost          float64     `json:"cost"`
	// With the user's own key, OpenRouter's cost is only its fee.
	OwnKey      bool `json:"is_byok"`
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
	cacheCounts
}

type cacheCounts struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
	Created int `json:"cache_creation_input_tokens"`
}

func (d *draft) count(u *usage) {
	if u == nil || *u == (usage{}) {
		return
	}
	input := max(u.Prompt, u.Input, 0)
	output := max(u.Completion, u.Output, 0)
	if input > 0 { // Gemini counts thinking only in the total
		output = max(output, u.Total-input)
	}
	read, written := max(u.CacheHits, 0), 0
	for _, counts := range []cacheCounts{u.cacheCounts, u.PromptDetails, u.InputDetails} {
		read = max(read, counts.Read)
		written = max(written, counts.Written, counts.Created)
	}
	d.usage = agent.Usage{Input: input, Cached: min(read, input), Output: output, Cost: max(u.Cost, 0)}
	if u.OwnKey {
		d.usage.Cost += max(u.CostDetails.Upstream, 0)
	}
	d.cacheWrites = min(written, input-d.usage.Cached)
}

// priced returns an attempt's usage, at the user's prices, else at the cost that the server names, else at the catalogue's prices.
func (c *Client) priced(d *draft) agent.Usage {
	u := d.usage
	p, given := c.provider.Prices[c.model]
	if !given && u.Cost > 0 {
		return u
	}
	for _, tier := range c.known.Tiers {
		if !given && (tier.Above == 0 || u.Input > tier.Above) {
			p = Price{Input: tier.Input, Cached: tier.Cached, CacheWrite: tier.CacheWrite, Output: tier.Output}
		}
	}
	plain := float64(u.Input-u.Cached-d.cacheWrites) * p.Input
	read := float64(u.Cached) * cmp.Or(p.Cached, p.Input)
	written := float64(d.cacheWrites) * cmp.Or(p.CacheWrite, cacheWriteFactor*p.Input)
	u.Cost = (plain + read + written + float64(u.Output)*p.Output) / 1e6
	return u
}

// IsFree reports whether requests are known to cost nothing: by the user's prices, in a coding
// plan, or at a built-in server on this machine.
func (c *Client) IsFree() bool {
	if p, given := c.provider.Prices[c.model]; given {
		return p == Price{}
	}
	return c.builtin.subscription || c.builtin.keyEnvs == nil && c.provider.BaseURL == c.builtin.url
}
