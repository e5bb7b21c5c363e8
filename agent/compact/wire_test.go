package compact_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/agent/history"
	"github.com/cairn/cairn/agent/model"
)

func TestRequestsExtendEachOtherAcrossRestartsUntilACompaction(t *testing.T) {
	var accepted []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply := `"content":"Done."`
		if len(body) > 32_000 {
			http.Error(w, `{"error":{"message":"This model's maximum context length is 8000 tokens."}}`, http.StatusBadRequest)
			return
		} else if strings.Contains(string(body), `"tools"`) {
			if accepted = append(accepted, string(body)); len(accepted)%5 > 0 {
				reply = `"reasoning_content":"<hm>","tool_calls":[{"id":"same","function":{"name":"dump","arguments":"{\"a\": \"<&>\"}"}}]`
			}
		}
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{%s}}]}\n\ndata: [DONE]\n\n", reply)
	}))
	defer server.Close()
	dump := agent.Tool{Name: "dump", Run: func(context.Context, json.RawMessage) (agent.Result, error) {
		return agent.Result{Output: strings.Repeat("输出 output \xff\n", 90)}, nil
	}}

	dir, compactions := history.Dir(t.TempDir()), 0
	for turn := range 20 {
		client, err := model.Open("mine:m", model.Options{Providers: map[string]model.Provider{"mine": {BaseURL: server.URL}}})
		if err != nil {
			t.Fatal(err)
		}
		a, _ := agent.New(agent.Config{Model: client, Tools: []agent.Tool{dump},
			Middleware: []agent.Middleware{compact.Middleware(compact.Config{Window: client.Window})}})
		thread, err := agent.OpenThread(t.Context(), dir, "t")
		if err != nil {
			t.Fatal(err)
		}
		for event, err := range a.Stream(t.Context(), fmt.Sprint("Task ", turn), agent.WithThread(thread)) {
			if err != nil {
				t.Fatal(err)
			} else if event.Type() == "compact" {
				compactions++
			}
		}
	}
	breaks := 0
	for i, body := range accepted[1:] {
		if !strings.HasPrefix(body, strings.TrimSuffix(accepted[i], "]}")) {
			breaks++
		}
	}
	if len(accepted) != 100 || compactions == 0 || compactions > 15 || breaks > compactions {
		t.Errorf("%d requests, %d compactions, %d changes of prefix", len(accepted), compactions, breaks)
	}
}
