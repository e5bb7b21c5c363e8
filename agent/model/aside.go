package model

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

// onlyDescribes reports whether a reply may be a change in words. One that ends in a question waits for the user.
func onlyDescribes(req agent.Request, reply agent.Message) bool {
	p, _ := progressOf(req.Messages, req.Tools)
	text := strings.TrimSpace(reply.Text)
	isStatement := strings.Contains(text, "\n") && !strings.HasSuffix(text, "?") && !strings.HasSuffix(text, "？")
	return len(reply.Calls) == 0 && isStatement && (p == onlyLooked || p == justFailed) && changers(req.Tools) != ""
}

// askForCall asks, aside, for the call that a reply describes. Without one, the reply stands as the answer.
// Whether a change is wanted is a question of its own, since a small model takes any way out that it is offered.
func (c *Client) askForCall(ctx context.Context, req agent.Request, reply agent.Message) (agent.Message, error) {
	_, request := progressOf(req.Messages, req.Tools)
	reply.Role = agent.RoleAssistant
	req.Messages = append(slices.Clip(req.Messages), reply)
	wanted := c.askAside(ctx, req, "My request was: "+request+"\nIs that a request to change something? Reply with one word, YES or NO.")
	if !strings.HasPrefix(strings.ToUpper(strings.Trim(wanted.Text, " \n*")), "YES") {
		return reply, ctx.Err()
	}
	// A reply without code may be a refusal, which the model must stay free to repeat.
	tools := req.Tools
	if _, code, found := strings.Cut(reply.Text, "```"); found {
		language, _, _ := strings.Cut(code, "\n")
		tools = toolsFor(language, tools)
		req.Schema = callSchema(tools)
	}
	question := "No file has changed yet, since words change nothing. Reply with only the <tool_call> that makes the change: " + changers(tools) + "."
	reply.Calls = c.askAside(ctx, req, question).Calls
	return reply, ctx.Err()
}

// askAside asks a question that stays out of the conversation, apart from its cost. If it fails, the reply is empty.
func (c *Client) askAside(ctx context.Context, req agent.Request, question string) agent.Message {
	emit := req.Emit
	req.Messages = append(slices.Clip(req.Messages), agent.Message{Role: agent.RoleUser, Source: asideSource, Text: question})
	req.Emit = func(event agent.Event) {
		if _, billed := event.(agent.UsageEvent); billed && emit != nil {
			emit(event)
		}
	}
	reply, err := c.generate(ctx, req, 0)
	if err == nil {
		req.Emit(agent.UsageEvent{Usage: reply.Usage})
	}
	return reply
}

// toolsFor returns the tools that can apply a block of code. One in any language but the shell's belongs in a file.
func toolsFor(language string, tools []agent.Tool) []agent.Tool {
	actions := []agent.Action{agent.Edits, agent.Writes}
	if slices.Contains([]string{"", "bash", "sh", "shell", "json"}, language) { // JSON may be a quoted call
		actions = append(actions, agent.Runs)
	}
	return slices.DeleteFunc(slices.Clone(tools), func(tool agent.Tool) bool {
		return tool.Effects == nil || !slices.Contains(actions, tool.Effects([]byte("{}")).Action)
	})
}

// callSchema lets a server hold a reply to a call of one of the tools.
func callSchema(tools []agent.Tool) json.RawMessage {
	if len(tools) == 0 {
		return nil
	}
	var calls []string
	for _, tool := range tools {
		arguments, _ := requiredOnly(tool.Schema)
		calls = append(calls, fmt.Sprintf(`{"type":"object","properties":{"name":{"const":%s},"arguments":%s},"required":["name","arguments"]}`, encode(tool.Name), arguments))
	}
	return json.RawMessage(`{"anyOf":[` + strings.Join(calls, ",") + `]}`)
}

// asideSource marks such a question, which needs no hint after it.
const asideSource = "aside"
