package engine

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/tools/mcp"
)

func TestAPlansSearchIsCalledThroughItsServer(t *testing.T) {
	type args struct {
		Query string `json:"search_query"`
	}
	plan := sdk.NewServer(&sdk.Implementation{Name: "plan"}, nil)
	sdk.AddTool(plan, &sdk.Tool{Name: "webSearchPrime"}, func(_ context.Context, _ *sdk.CallToolRequest, in args) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "about " + in.Query}}}, nil, nil
	})
	server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return plan }, nil))
	defer server.Close()
	if found, err := searchByMCP(mcp.Server{URL: server.URL})(t.Context(), "苍鹭"); err != nil || found.Answer != "about 苍鹭" {
		t.Errorf("got %+v, %v", found, err)
	}
}
