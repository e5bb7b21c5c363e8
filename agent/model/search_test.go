package model

import (
	"fmt"
	"math"
	"testing"
)

func TestEachProvidersSearch(t *testing.T) {
	const onMessages = `{"content":[{"type":"web_search_tool_result","content":[{"type":"web_search_result","title":"鹭","url":"https://a.test"}]},` +
		`{"type":"text","text":"Wades."}],"usage":{"input_tokens":1000000,"server_tool_use":{"web_search_requests":2}}}`
	for _, c := range []struct {
		name, maker, reply, path, sent string
		cost                           float64
	}{
		{"anthropic:claude-sonnet-5", "anthropic", onMessages, "/v1/messages", `"type":"web_search_20250305"`, 2.02},
		{"deepseek:deepseek-flash", "deepseek", onMessages, "/anthropic/v1/messages", `"name":"web_search"`, 0.3},
		{"openai:gpt-6.2-sol", "openai", `{"output":[{"type":"web_search_call","action":{"type":"search"}},{"type":"message","content":[{"text":"Wades.",` +
			`"annotations":[{"title":"鹭","url":"https://a.test"}]}]}],"usage":{"input_tokens":300000}}`, "/v1/responses", `"store":false`, 1.21},
		{"kimi-coding:k3", "kimi-coding", `{"search_results":[{"title":"鹭","url":"https://a.test","snippet":"Wades."}]}`, "/v1/search", `"text_query":"苍鹭"`, 0},
		{"glm:glm-5.3", "glm", `{"search_result":[{"title":"鹭","link":"https://a.test","content":"Wades."}]}`, "/v1/web_search", `"search_query":"苍鹭"`, 0.01},
	} {
		s := serve(t, raw(200, c.reply), refuse(401, "bad key "+testKey))
		client := s.open(t, c.name)
		if client.WebSearch() != nil {
			t.Errorf("%s: a relay is taken to have a search", c.name)
		}
		client.builtin.maker = c.maker
		found, err := client.WebSearch()(t.Context(), "苍鹭")
		if err != nil || s.paths[0] != c.path || math.Abs(found.Usage.Cost-c.cost) > 1e-9 {
			t.Errorf("%s: %v gave %+v, %v", c.name, s.paths, found, err)
		}
		wantAll(t, s.last(), c.sent, "苍鹭")
		wantAll(t, fmt.Sprint(found), "鹭 https://a.test", "Wades.")
		_, err = client.WebSearch()(t.Context(), "苍鹭")
		wantAll(t, fmt.Sprint(err), "bad key [key]")
	}
}

func TestAnAnswerFromMemoryIsNoSearch(t *testing.T) {
	for reply, want := range map[string]string{`{"content":[{"type":"text","text":"I think so."}]}`: "without searching",
		`{"content":[{"type":"web_search_tool_result","content":{"error_code":"unavailable"}}]}`: "unavailable"} {
		c := serve(t, raw(200, reply)).open(t, "anthropic:m")
		_, err := c.searchOnMessages(c.BaseURL(), 0)(t.Context(), "x")
		wantAll(t, fmt.Sprint(err), want)
	}
}
