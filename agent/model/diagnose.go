package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/agent"
)

const (
	// minWindow is the smallest window that holds the instructions and leaves room to work.
	minWindow = 8000
	// probeTimeout allows for a local server that must load the model first.
	probeTimeout = 3 * time.Minute
)

// Finding is one thing that [Client.Diagnose] looked at.
type Finding struct {
	Topic, Text string
	OK          bool
}

// Diagnose tries the key, the server, one real tool call and the window, and says in plain words what it found.
func (c *Client) Diagnose(ctx context.Context) []Finding {
	findings := []Finding{c.checkKey()}
	if !c.builtin.hosted {
		c.askLlama(ctx)
	}
	reply, err := c.probe(ctx)
	warnings := c.discover(ctx)
	findings = append(findings, c.checkServer(ctx, reachedModel(err)), c.checkCalling(reply, err))
	window := Finding{"context window", fmt.Sprintf("%d tokens", c.Window()), c.Window() >= minWindow}
	if c.knownWindow() == 0 {
		window.Text = fmt.Sprintf("the server does not say, so %d tokens are assumed until an error says otherwise", defaultWindow)
	} else if !window.OK {
		window.Text += fmt.Sprintf(", which is too small to work in. Give the model %d at the very least.", minWindow)
	}
	findings = append(findings, window)
	for _, warning := range warnings {
		findings = append(findings, Finding{Topic: window.Topic, Text: warning})
	}
	return findings
}

func (c *Client) checkKey() Finding {
	switch {
	case c.key != "":
		return Finding{"key", c.KeyEnv() + " is set", true}
	case c.builtin.hosted:
		return Finding{"key", "no key: set " + c.KeyEnv(), false}
	}
	return Finding{"key", "none is set, which suits most local servers", true}
}

// reachedModel reports whether a request that ended with err had the right address and model.
func reachedModel(err error) bool {
	_, overflows := errors.AsType[*agent.OverflowError](err)
	f, failed := errors.AsType[*failure](err)
	return err == nil || overflows || failed && (f.lacksTools() || f.kind == unanswered || f.kind == outOfOutput)
}

// checkServer looks for the model in the list only if it was not reached: llama-server answers to any name.
func (c *Client) checkServer(ctx context.Context, reached bool) Finding {
	names, err := c.Models(ctx)
	switch {
	case reached || slices.Contains(names, c.model):
		return Finding{"server", c.BaseURL() + " answers", true}
	case len(names) > 0:
		return Finding{"server", excerpt(fmt.Sprintf("%s does not list %s. It has: %s", c.BaseURL(), c.model, strings.Join(names, ", "))), false}
	}
	if models, _ := c.list(ctx, c.BaseURL()+"/v1"); len(models) > 0 {
		return Finding{"server", fmt.Sprintf("the base URL lacks /v1: use %s/v1", c.BaseURL()), false}
	}
	if err != nil {
		return Finding{"server", err.Error(), false}
	}
	return Finding{"server", c.BaseURL() + " lists no models", false}
}

func (c *Client) probe(ctx context.Context) (agent.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return c.generate(ctx, agent.Request{
		Messages: []agent.Message{{Role: agent.RoleUser, Text: `Call the echo tool with the word "cairn".`}},
		Tools: []agent.Tool{{Name: "echo", Description: "Repeat a word.",
			Schema: json.RawMessage(`{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`)}},
	}, 0)
}

func (c *Client) checkCalling(reply agent.Message, err error) Finding {
	const topic = "tool calling"
	switch {
	case err != nil:
		return Finding{topic, err.Error(), false}
	case len(reply.Calls) == 0 && c.toolless.Load() && c.provider.Tools == "native":
		return Finding{topic, toollessTemplate, false}
	case len(reply.Calls) == 0 && c.learned().has(textTools) && c.provider.Tools != "text":
		return Finding{topic, fmt.Sprintf("the server takes no tools (llama-server needs --jinja, vLLM --enable-auto-tool-choice), and %s answered (%.120q) "+
			"instead of calling the one that the prompt described. Start it with them, or use a larger model.", c.model, c.redact(reply.Text)), false}
	case len(reply.Calls) == 0 && c.learned().has(textTools):
		return Finding{topic, fmt.Sprintf("%s answered (%.120q) instead of calling the tool that the prompt described. A larger model will do better.",
			c.model, c.redact(reply.Text)), false}
	case len(reply.Calls) == 0:
		return Finding{topic, fmt.Sprintf("%s answered in text (%.120q) instead of calling the tool. The model may be too small for tools, or the server "+
			"started without them (llama-server needs --jinja, vLLM --enable-auto-tool-choice). Setting tools = \"text\" for the provider may help.", c.model, c.redact(reply.Text)), false}
	case reply.Calls[0].Name != "echo" || reply.Calls[0].Fault != "" || !json.Valid(reply.Calls[0].Args):
		return Finding{topic, c.model + " made a call, but a malformed one. A larger model will do better.", false}
	case c.learned().has(textTools):
		return Finding{topic, c.model + " called a tool that was described in the prompt", true}
	}
	return Finding{topic, c.model + " called a tool", true}
}
