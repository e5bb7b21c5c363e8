package model

import (
	"slices"
	"strings"
)

// habits are the ways in which a server differs from plain Chat Completions.
type habits uint32

const (
	useResponses     habits = 1 << iota
	takesSchema             // a schema for the answer works together with tools
	anthropicHeaders        // the model list is Anthropic's own API, with its own headers
	routed                  // OpenRouter's spelling of effort and caching
	strictTurns             // a user message follows only an assistant's, and call ids are nine characters
	typedSchemas            // every schema node has a type, and every array has items
	signedCalls             // calls that another model made need a stand-in signature
	alwaysReasoning         // a message with calls has reasoning_content, even if empty
	inlineThinking          // <think> blocks go back inside the text
	textTools               // tools are described in the prompt, and calls and results are text
	noStop
	noReasoning
	noImages
	noUsage
	noEffort
	noSummary
	noSchema
	noStore
	noInclude
	noCacheHint
)

func (h habits) has(habit habits) bool { return h&habit != 0 }

// habitsOf returns the habits that come with a model's chat template, on any server.
func habitsOf(model string) habits {
	switch {
	case mentions(model, "mistral", "mixtral", "ministral", "magistral", "codestral", "devstral", "pixtral"):
		return strictTurns
	case mentions(model, "minimax"):
		return inlineThinking
	}
	return 0
}

// remedy is a habit to take up when a refusal mentions one of its signs.
type remedy struct {
	habit habits
	signs []string
	// loss is what the user should know that they go without.
	loss string
}

var noToolSigns = []string{"--jinja", "--enable-auto-tool-choice", "not support tool", "support tool use", "not support function",
	"tools is not supported", "tools are not supported", "tool calling is not supported", "tool use is not supported",
	"function calling is not", "function call is not supported", "unsupported parameter: 'tools'", "argument supplied: tools", "不支持工具", "不支持 function", "不支持function"}

// remedies are tried in order, and one that would leave the request as it was is passed over.
var remedies = []remedy{
	{habit: useResponses, signs: []string{"v1/responses", "responses api", "responses endpoint"}},
	{habit: textTools, signs: noToolSigns},
	{habit: noStop, signs: []string{"stop"}},
	{habit: noUsage, signs: []string{"stream_options", "include_usage"}},
	{habit: noCacheHint, signs: []string{"cache_control"}},
	{habit: noSummary, signs: []string{"reasoning.summary", "reasoning summar"}},
	{habit: noEffort, signs: []string{"effort", "support thinking", "reasoning value"}, loss: "a reasoning effort"},
	{habit: noSchema, signs: []string{"response_format", "text.format", "json_schema"}},
	{habit: noStore, signs: []string{"store"}},
	{habit: noInclude, signs: []string{"include"}},
	{habit: alwaysReasoning, signs: []string{"must be passed back", "reasoning_content is missing", "missing `reasoning_content", "missing reasoning_content"}},
	{habit: signedCalls, signs: []string{"missing a thought_signature", "missing a `thought_signature"}},
	{habit: noReasoning, signs: []string{"reasoning", "thinking", "extra_content", "signature", "encrypted"}},
	{habit: noEffort, signs: []string{"reasoning"}, loss: "a reasoning effort"},
	{habit: noImages, signs: []string{"image", "vision", "multimodal", "multi-modal", "图片", "图像"}, loss: "images"},
	{habit: strictTurns, signs: []string{"role", "call id", "call_id"}},
	{habit: typedSchemas, signs: []string{"schema", "items", "parameters", "properties"}},
}

// guesses are for a bad request that gives no reason. They are kept only if the request then succeeds.
var guesses = []remedy{{habit: strictTurns | typedSchemas}, {habit: noImages, loss: "images"}}

// mentions reports whether text holds any of the lower-case signs, in any case.
func mentions(text string, signs ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}
