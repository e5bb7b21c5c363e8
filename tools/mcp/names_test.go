package mcp

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAnOddArgumentGoesByAnotherName(t *testing.T) {
	schema, ownNames := withPlainNames(json.RawMessage(`{"properties":{"关键词":{"type":"string"},"$top":{},"top":{}},"required":["关键词"]}`))
	var shown struct {
		Properties map[string]struct{ Description string }
		Required   []string
	}
	if err := json.Unmarshal(schema, &shown); err != nil || len(shown.Properties) != 3 || shown.Properties[shown.Required[0]].Description != "关键词" || strings.Contains(string(schema), `"$top":`) {
		t.Fatalf("got %s, %v", schema, err)
	}
	if got := string(renamed(json.RawMessage(`{"`+shown.Required[0]+`":"鹭","top":1}`), ownNames)); got != `{"top":1,"关键词":"鹭"}` {
		t.Errorf("the server gets %s", got)
	}
}
