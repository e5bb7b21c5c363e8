package model

import (
	"net/http/httptest"
	"testing"
)

func TestAKeyGoesOnlyToTheAddressThatItWasSetUpWith(t *testing.T) {
	const relay = "https://relay.invalid"
	for _, c := range []struct {
		model     string
		env       []string
		own       Provider
		url, sent string
	}{
		{"anthropic:m", []string{"ANTHROPIC_BASE_URL", relay + "/anthropic/", "ANTHROPIC_API_KEY", "k"}, Provider{}, relay + "/anthropic/v1", "Bearer k,k"},
		{"anthropic:", []string{"ANTHROPIC_BASE_URL", relay + "/v1", "ANTHROPIC_API_KEY", "k", anthropicToken, "t"}, Provider{}, relay + "/v1", "Bearer t,"},
		{"anthropic:m", []string{"ANTHROPIC_API_KEY", "k", anthropicToken, "t"}, Provider{}, "https://api.anthropic.com/v1", ",k"},
		{"anthropic:m", []string{"ANTHROPIC_BASE_URL", relay, "MINE", "k"}, Provider{APIKeyEnv: "MINE"}, "https://api.anthropic.com/v1", ",k"},
		{"anthropic:m", []string{"ANTHROPIC_BASE_URL", relay, "ANTHROPIC_API_KEY", "k"}, Provider{BaseURL: "https://other.invalid"}, "https://other.invalid", ","},
		{"anthropic:m", []string{"ANTHROPIC_BASE_URL", relay, "ANTHROPIC_API_KEY", "k"}, Provider{BaseURL: "https://api.anthropic.com/v1"}, "https://api.anthropic.com/v1", ","},
		{"m", []string{"OPENAI_API_BASE", relay, "OPENAI_API_KEY", "k"}, Provider{}, relay, "Bearer k,"},
		{"gemini:m", []string{"GOOGLE_GEMINI_BASE_URL", relay, "GEMINI_API_KEY", "k"}, Provider{}, relay + "/v1beta/openai", "Bearer k,"},
		{"deepseek:m", []string{"DEEPSEEK_BASE_URL", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "k"}, Provider{}, "https://api.deepseek.com/v1", "Bearer k,"},
	} {
		client, err := Open(c.model, Options{Getenv: env(c.env...), Providers: map[string]Provider{"anthropic": c.own}})
		if err != nil {
			t.Fatal(c, err)
		}
		req := httptest.NewRequestWithContext(t.Context(), "POST", "/", nil)
		client.addHeaders(req)
		if sent := req.Header.Get("Authorization") + "," + req.Header.Get("X-Api-Key"); client.BaseURL() != c.url || sent != c.sent {
			t.Errorf("%v: %q goes to %s", c, sent, client.BaseURL())
		}
	}
}
