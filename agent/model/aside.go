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
	return len(reply.Calls) == 0 && isStatement && (p == onlyLooked || p == justFailed) && slices.ContainsFunc(req.Tools, edits)
}

// askForCall asks, aside, for the edit that a reply describes. Without one, the reply stands as the answer.
// Whether a change is wanted is a question of its own, since a small model takes any way out that it is offered.
func (c *Client) askForCall(ctx context.Context, req agent.Request, reply agent.Message) (agent.Message, error) {
	_, request := progressOf(req.Messages, req.Tools)
	reply.Role = agent.RoleAssistant
	req.Messages = append(slices.Clip(req.Messages), reply)
	wanted := c.askAside(ctx, req, "My request was: "+request+"\nIs that a request to change something? Reply with one word, YES or NO.")
	if !strings.HasPrefix(strings.ToUpper(strings.Trim(wanted.Text, " \n*")), "YES") {
		return reply, ctx.Err()
	}
	tools := slices.DeleteFunc(slices.Clone(req.Tools), func(tool agent.Tool) bool { return !edits(tool) })
	// A reply without code may be a refusal, which the model must stay free to repeat.
	if strings.Contains(reply.Text, "```") {
		req.Schema = callSchema(tools)
	}
	question := "No file has changed yet, since words change nothing. Reply with only the <tool_call> that makes the change: " + changers(tools) + "."
	reply.Calls = slices.DeleteFunc(c.askAside(ctx, req, question).Calls, func(call agent.Call) bool { return !isSafeToPress(call, req) })
	return reply, ctx.Err()
}

// isSafeToPress reports whether a call may stand although the model made it only when pressed. It then
// copies what it has shown, so that must not run, nor replace a file of which it may be a fragment.
func isSafeToPress(call agent.Call, req agent.Request) bool {
	action := effectsOf(call, req.Tools).Action
	return action == agent.Edits || action == agent.Reads
}

func edits(tool agent.Tool) bool {
	return tool.Effects != nil && tool.Effects([]byte("{}")).Action == agent.Edits
}

func effectsOf(call agent.Call, tools []agent.Tool) agent.Effects {
	i := slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Name == call.Name })
	if i < 0 || tools[i].Effects == nil {
		return agent.Effects{}
	}
	return tools[i].Effects(call.Args)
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
