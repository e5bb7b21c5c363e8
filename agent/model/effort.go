package model

import (
	"slices"
	"strconv"
)

// noThinking is the effort that turns thinking off.
const noThinking = "none"

// minBudget is the smallest budget for thinking that Anthropic takes.
const minBudget = 1024

// Efforts returns the values of [Options.Effort] that suit the model, weakest first.
func (c *Client) Efforts() []string {
	if listed := c.listedEfforts.Load(); listed != nil {
		return slices.Clone(*listed)
	}
	if c.known.Name != "" {
		return slices.Clone(c.known.Efforts)
	}
	return []string{noThinking, "low", "medium", "high", "xhigh", "max"}
}

// thinkingBudget turns an effort, or a number of tokens, into a budget that leaves part of the output limit for the answer.
func thinkingBudget(effort string, limit int) int {
	budget, err := strconv.Atoi(effort)
	if err != nil {
		budget = 16_000
	}
	switch effort {
	case "minimal":
		budget = minBudget
	case "low":
		budget = 4_000
	case "medium":
		budget = 10_000
	case "xhigh":
		budget = 24_000
	case "max":
		budget = 32_000
	}
	return max(minBudget, min(budget, limit*4/5))
}
