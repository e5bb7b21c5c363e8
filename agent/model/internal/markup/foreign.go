package markup

import (
	"encoding/json"
	"strings"
)

// reach is how many bytes after its mark a call names its tool.
const reach = 200

var (
	// callMark is a tag or a label of any model's that announces a call.
	callMark = lazily(`(?im)(?:^[ \t]*|[.:。：>])[<\[【][|｜]?[\w:.|｜▁ -]{0,24}?(?:(?:tool|function|action)s?[_▁ -]?(?:call|use|code|request|name|invo)|` +
		`(?:call(?:ing|ed)?|use|using)[_ -](?:mcp_)?(?:tool|function)|(?:tool|function|invoke)[ =:>]|python_tag|调用工具|工具调用)|` +
		`\bto=functions\.`)
	// label is a line that holds only a tool's name after a word for a call.
	label = lazily(`(?im)^[ \t]*(?:action|tool[_ ]call|call): ?(\w+)[ \t]*(?:$|[{(\[])`)
	link  = lazily(`^[^\]\n]*\]\(`)
	// namedCall is a tool's name as a tag with more inside, or as a function with a named argument.
	namedCall = lazily(`(?m)^[ \t]*(?:<([\w-]+)(?:>\s*[<{]\W?\w| \w+=["'])|<([\w-]+)>[^<]+</[\w-]+>\s*\z|\[?(?:functions\.)?(\w+)\((?:\w+ ?= ?["'\[]|\{))`)
	// otherAgents is a last element with an argument inside, as Cline's tools are written. Its name may be none of ours.
	otherAgents = lazily(`(?ms)^<([a-z]+_[a-z_]+)>\s*<(?:command|path|args)>.*</[a-z]+_[a-z_]+>\s*\z`)
	// toolCode is a last code fence that Gemini and Gemma mean as a call.
	toolCode = lazily("^```tool_(?:code|call)\\s[^`]*(?:```\\s*)?$")
	word     = lazily(`[A-Za-z][\w-]*`)
)

const foreignFault = "that looks like a call, but in a form that cairn cannot read, so nothing ran. " +
	"If it was only an example, put it in a code fence. Otherwise use your tools directly. " + howToCall

// foreign sends back prose that tries to call a tool in a markup that is not known, lest it pass for an answer.
func (r reader) foreign(prose, lastFence string) []Call {
	if len(r.tools) == 0 {
		return nil
	}
	sentBack := func(name string) []Call {
		return []Call{{Name: name, Args: json.RawMessage("{}"), Fault: foreignFault}}
	}
	if match := otherAgents().FindStringSubmatch(prose); match != nil {
		return sentBack(match[1])
	}
	var names []string
	if toolCode().MatchString(lastFence) {
		names = word().FindAllString(lastFence[:min(reach, len(lastFence))], -1)
	}
	for _, at := range callMark().FindAllStringIndex(prose, maxArguments) {
		if after := prose[at[1]:min(at[1]+reach, len(prose))]; !link().MatchString(after) {
			names = append(names, word().FindAllString(after, -1)...)
		}
	}
	for _, match := range label().FindAllStringSubmatch(prose, maxArguments) {
		names = append(names, match[1])
	}
	for _, match := range namedCall().FindAllStringSubmatch(prose, maxArguments) {
		names = append(names, match[1]+match[2]+match[3])
	}
	if strings.Contains("\n"+prose, "\n*** Begin Patch") {
		names = append(names, "apply_patch", "edit")
	}
	for _, name := range names {
		if r.offered(name) {
			return sentBack(name)
		}
	}
	return nil
}
