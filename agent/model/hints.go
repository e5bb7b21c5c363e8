package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

// This file helps a model that gets its tools as text. Such a model is often small: it has forgotten
// the guide by the time that it answers, and describes a change where it should make it.

// progress is how far a model has got with a request.
type progress int

const (
	notBegun progress = iota
	justFailed
	onlyLooked
	mayHaveChanged
)

// progressOf also returns the start of the request.
func progressOf(history []agent.Message, tools []agent.Tool) (p progress, request string) {
	for _, m := range slices.Backward(history) {
		switch {
		case m.Role == agent.RoleUser && m.Source == "":
			return p, fmt.Sprintf("%.300s", m.Text)
		case m.Role == agent.RoleTool && m.Failed && p == notBegun:
			p = justFailed
		case p == justFailed, p == mayHaveChanged:
		case slices.ContainsFunc(m.Calls, func(call agent.Call) bool { return mayChange(call, tools) }):
			p = mayHaveChanged
		case m.Role == agent.RoleAssistant:
			p = onlyLooked
		}
	}
	return p, "as above"
}

func mayChange(call agent.Call, tools []agent.Tool) bool {
	i := slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Name == call.Name })
	if i < 0 || call.Fault != "" {
		return false
	}
	return tools[i].Effects == nil || !slices.Contains([]agent.Action{agent.Harmless, agent.Reads, agent.Fetches}, tools[i].Effects(call.Args).Action)
}

// changers says which of the tools make changes, or is empty if none declares that it does.
func changers(tools []agent.Tool) string {
	var uses []string
	for _, tool := range tools {
		if tool.Effects == nil {
			continue
		}
		use := map[agent.Action]string{agent.Edits: " to replace some text", agent.Writes: " for a whole file", agent.Runs: " to move, rename or delete files"}
		if purpose := use[tool.Effects([]byte("{}")).Action]; purpose != "" {
			uses = append(uses, tool.Name+purpose)
		}
	}
	slices.Sort(uses)
	return strings.Join(uses, ", ")
}

// hintAfter returns the line that ends the user's turn, which ends history.
func hintAfter(history []agent.Message, tools []agent.Tool) string {
	p, request := progressOf(history, tools)
	switch uses := changers(tools); {
	case p == justFailed:
		return "(That call failed. Reply with a better <tool_call>.)"
	case uses == "":
		return "(Reply with a <tool_call>, or with your answer.)"
	case p == notBegun:
		return "(To act, reply with a <tool_call>. Read a file before you change it.)"
	case p == onlyLooked:
		return "The request: " + request + "\nIf that needs a change, make it now with a <tool_call>: " + uses + "."
	}
	return "The request: " + request + "\nIf a part of that is not done yet, reply with the next <tool_call>. Otherwise answer in one line."
}
