package model

import (
	"os"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
)

// TestARealServer makes a call and returns its result, on every wire. Set CAIRN_TEST_SERVER to the base URL of a llama-server.
func TestARealServer(t *testing.T) {
	base := os.Getenv("CAIRN_TEST_SERVER")
	if base == "" {
		t.Skip("CAIRN_TEST_SERVER is not set")
	}
	weather := agent.Tool{Name: "weather", Description: "Get the weather in a city.",
		Schema: []byte(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`)}
	for _, p := range []Provider{{API: "chat"}, {API: "responses"}, {API: "messages"}, {API: "chat", Tools: "text"}, {API: "messages", Tools: "text"}} {
		t.Run(p.API+p.Tools, func(t *testing.T) {
			p.BaseURL, p.ExtraBody = base, object{"temperature": 0}
			c, err := Open("real:m", Options{Providers: map[string]Provider{"real": p}, Effort: "low"})
			if err != nil {
				t.Fatal(err)
			}
			req := agent.Request{System: "You are helpful.", Tools: []agent.Tool{weather}, Messages: []agent.Message{user("What is the weather in Oslo?")}}
			first := send(t, c, req)
			if len(first.Calls) != 1 || !strings.Contains(string(first.Calls[0].Args), "Oslo") {
				t.Fatalf("got %q: %v", first.summary(), first.err)
			}
			first.Calls[0].ID = "call_1"
			req.Messages = append(req.Messages, first.Message, agent.Message{Role: agent.RoleTool, CallID: "call_1", Text: "17 degrees"})
			second := send(t, c, req)
			if !strings.Contains(second.Text, "17") || second.Usage.Cached == 0 || second.Usage.Input <= first.Usage.Input || second.retries != nil {
				t.Errorf("got %q, %+v after %+v, %v: %v", second.summary(), second.Usage, first.Usage, second.retries, second.err)
			}
			t.Logf("%+v, then %+v", first.Usage, second.Usage)
		})
	}
}
