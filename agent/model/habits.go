package model

import (
	"slices"
	"strings"
)

// habits are the ways in which a server differs from plain Chat Completions.
type habits uint64

const (
	useResponses habits = 1 << iota
	useMessages
	textTools        // tools are described in the prompt, and calls and results are text
	takesSchema      // a schema for the answer works together with tools
	takesCacheKey    // prompt_cache_key is taken on Chat Completions too
	anthropicHeaders // the key goes only in Anthropic's own header
	movesCacheMark   // a cache mark at the top of a request stands for one on its last block
	marksOnBlocks    // the server has refused that, so the last block is marked
	routed           // OpenRouter's spelling of effort and caching
	thinkingFlag     // enable_thinking switches thinking
	thinkingType     // thinking.type does
	adaptiveThinking // on the Messages wire, the model takes an effort
	budgetThinking   // the server has refused that, so the model gets a budget
	completionLimit  // the output limit is called max_completion_tokens
	strictTurns      // a user message follows only an assistant's, and call ids are nine characters
	ownCallIDs       // the model needs its ids back as they were, though they hold dots and colons
	typedSchemas     // every schema node has a type, and every array has items
	signedCalls      // calls that another model made need a stand-in signature
	alwaysReasoning  // every assistant message has reasoning, even if it is blank
	inlineThinking   // <think> blocks go back inside the text
	glmFields        // calls stream only if asked to, and earlier reasoning is kept only if asked for
	reasons          // the model reasons, so a summary can be asked for with no effort set
	notesInThinking  // what the model tells the user between calls comes as thinking blocks
	staleReasoning   // the reasoning so far is refused, but new reasoning will not be
	restThinking     // thinking cannot begin in the middle of a turn that had none
	noReasoning
	noGLMFields
	noNotes
	noDeferring
	noUsage
	noEffort
	noSwitch
	noSummary
	noSchema
	noStore
	noInclude
	noCacheHint
	noCacheKey
	noLimit
	noStop

	// oneRequest are the habits that are not kept for later requests.
	oneRequest = staleReasoning | restThinking
)

// has reports whether h has any of the given habits.
func (h habits) has(some habits) bool { return h&some != 0 }

// habitsOf returns the habits that come with a model, on any server.
func habitsOf(model string) habits {
	switch {
	case mentions(model, "mistral", "mixtral", "ministral", "magistral", "codestral", "devstral", "pixtral"):
		return strictTurns
	case mentions(model, "minimax"):
		return inlineThinking
	case mentions(model, "kimi", "moonshot"):
		return ownCallIDs
	case mentions(model, "claude") && !mentions(model, "claude-3", "-4-0", "-4-1", "-4-2025", "-4-5", "-4.1", "-4.5"):
		return adaptiveThinking
	}
	return 0
}

// writesNotes are the models whose notes between calls are thinking blocks.
var writesNotes = lazily(`^claude-(fable|mythos)-\d|^claude-(opus|sonnet)-(5-[5-9]|[6-9])`)

// habitsHere returns the habits that depend on both the model and its server.
func (c *Client) habitsHere() (h habits) {
	if len(c.known.Efforts) > 0 {
		h |= reasons
	}
	if c.learned().has(anthropicHeaders) && writesNotes().MatchString(c.model) {
		h |= notesInThinking
	}
	return h
}

// showsNotes reports whether every thinking block that has text is a note for the user.
func (h habits) showsNotes() bool {
	return h.has(notesInThinking) && h.has(useMessages) && !h.has(noNotes|budgetThinking)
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
	"function calling is not", "function call is not supported", "unsupported parameter: 'tools'", "argument supplied: tools",
	"不支持工具", "不支持 function", "不支持function"}

// remedies are tried in order, and one that would leave the request as it was is passed over.
var remedies = []remedy{
	{habit: useResponses, signs: []string{"v1/responses", "responses api", "responses endpoint"}},
	{habit: textTools, signs: noToolSigns},
	{habit: noStop, signs: []string{"stop"}},
	{habit: noUsage, signs: []string{"stream_options", "include_usage"}},
	{habit: completionLimit, signs: []string{"max_completion_tokens", "maxcompletiontokens"}},
	{habit: noLimit, signs: limitFields},
	{habit: noCacheKey, signs: []string{"prompt_cache_key"}},
	{habit: noGLMFields, signs: []string{"tool_stream", "clear_thinking"}},
	{habit: noDeferring, signs: []string{"defer_loading", "tool_reference", "tool reference"}},
	{habit: noNotes, signs: []string{"display", "anthropic-beta"}},
	{habit: marksOnBlocks, signs: []string{"cache_control"}},
	{habit: noCacheHint, signs: []string{"cache_control"}},
	{habit: adaptiveThinking, signs: []string{"adaptive"}},
	{habit: budgetThinking, signs: []string{"adaptive", "thinking.display"}},
	{habit: restThinking, signs: []string{"expected `thinking`", "must start with a thinking block"}},
	{habit: noSummary, signs: []string{"reasoning.summary", "reasoning summar"}},
	{habit: alwaysReasoning, signs: []string{"must be passed back", "reasoning_content is missing", "missing `reasoning_content", "missing reasoning_content"}},
	{habit: signedCalls, signs: []string{"missing a thought_signature", "missing a `thought_signature"}},
	{habit: staleReasoning, signs: []string{"signature", "encrypted", "cannot be modified", "redacted_thinking", "different conversation"}},
	{habit: noSwitch, signs: []string{"enable_thinking", "thinking.type", "thinking type", "'thinking'", `"thinking"`, "supplied: thinking", "关闭思考"}},
	{habit: noEffort, signs: []string{"effort", "support thinking", "reasoning value", "budget_tokens", "thinking.type"}, loss: "a reasoning effort"},
	{habit: noSchema, signs: []string{"response_format", "text.format", "json_schema", "output_config.format"}},
	{habit: noStore, signs: []string{"store"}},
	{habit: noInclude, signs: []string{"include"}},
	{habit: noReasoning, signs: []string{"reasoning", "thinking", "extra_content", "signature", "encrypted"}},
	{habit: noEffort | noSwitch | noSummary, signs: []string{"reasoning", "thinking", "思考"}, loss: "a reasoning effort"},
	{habit: strictTurns, signs: []string{"role", "call id", "call_id"}},
	{habit: typedSchemas, signs: []string{"schema", "items", "parameters", "properties"}},
}

// guesses are for a bad request that gives no reason. Each is tried alone first.
var guesses = []remedy{{habit: typedSchemas}, {habit: strictTurns}, {habit: strictTurns | typedSchemas}, {habit: noGLMFields}}

// mentions reports whether text holds any of the lower-case signs, in any case.
func mentions(text string, signs ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}
