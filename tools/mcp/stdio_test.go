package mcp

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

func TestAnAnswerThatCannotBeReadFailsItsCall(t *testing.T) {
	for _, depth := range []int{5000, 50_000} {
		result := `"result":{"id":1,"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
		got := string(messageIn([]byte(`a log {"jsonrpc":"2.0",` + result + `,"id":7}` + "\n")))
		if !strings.Contains(got, `"id":7`) || !strings.Contains(got, "nested too deeply") {
			t.Errorf("got %.200s", got)
		}
	}
}

func FuzzOnlyMessagesReachTheSDK(f *testing.F) {
	f.Add([]byte(`log {"a"} {"jsonrpc":"2.0","id":1,"result":{}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"error":"text"}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if message := messageIn(line); message != nil {
			if _, err := jsonrpc.DecodeMessage(message); err != nil {
				t.Errorf("%s: %v", message, err)
			}
		}
	})
}
