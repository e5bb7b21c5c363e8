package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

// behind runs the test server after a script, which finds it as $0.
func behind(t *testing.T, script string) Server {
	server := self(t)
	server.Args[1] = script
	return server
}

func serving(t *testing.T, handler http.Handler) string {
	web := httptest.NewServer(handler)
	t.Cleanup(func() { web.CloseClientConnections(); web.Close() })
	return web.URL
}

func streaming(server *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func TestAServerThatDiesIsStartedByTheNextCall(t *testing.T) {
	pool, c := connected(t, t.TempDir(), map[string]Server{"s": self(t)})
	for range maxTries + 1 {
		c.Fails("mcp__s__exit", args{"Text": ""}, "MCP server s", "exit code 3", "listening", "may or may not")
		tooltest.Equal(t, pool.Status()[0].State, Stopped)
		c.OK("mcp__s__expand", args{"Text": "back"}, "back")
	}
}

func TestRestartsAreBounded(t *testing.T) {
	dir := t.TempDir()
	pool, c := connected(t, dir, map[string]Server{"s": behind(t, `echo >> starts; test "$(wc -l < starts)" -eq 1 && exec "$0"; echo no database >&2`)})
	c.Fails("mcp__s__exit", args{"Text": ""})
	c.Fails("mcp__s__expand", args{"Text": ""}, "no database")
	pool.Retry()
	pool.Wait(t.Context())
	c.Fails("mcp__s__expand", args{"Text": ""}, "no database")
	tooltest.Equal(t, len(tooltest.Get(dir+"/starts")), 1+maxTries)
	tooltest.Equal(t, len(pool.Tools()), 0)
}

func TestStrayOutputIsNoMessage(t *testing.T) {
	_, c := connected(t, t.TempDir(), map[string]Server{"s": behind(t, `echo 启动中; echo '{"level":30}'; echo '{'; echo; printf 'no {line} end'; exec "$0"`)})
	c.OK("mcp__s__expand", args{"Text": "hi"}, "hi")
}

func TestVariablesAreExpandedAndKeptOutOfErrors(t *testing.T) {
	t.Setenv("BIRD_TOKEN", "heron-12345")
	dir, server := t.TempDir(), self(t)
	server.Env["GIVEN"] = "${BIRD_TOKEN} ${NO_BIRD:-egret} ${CLAUDE_PROJECT_DIR} $BIRD_TOKEN"
	pool, c := connected(t, dir, map[string]Server{"s": server,
		"t": {URL: serving(t, http.NotFoundHandler()), Headers: map[string]string{"Key": "${NO_BIRD}"}},
		"u": behind(t, "echo ${BIRD_TOKEN} >&2")})
	tooltest.Equal(t, c.OK("mcp__s__expand", args{"Text": "$GIVEN"}), "heron-12345 egret "+dir+" $BIRD_TOKEN")
	tooltest.Equal(t, pool.Status()[1].Error, "it needs the variable NO_BIRD, which is not set")
	tooltest.Equal(t, strings.HasSuffix(pool.Status()[2].Error, ": ${BIRD_TOKEN}"), true)
}

func TestAnExpiredSessionIsRenewedAndTheCallSentOnce(t *testing.T) {
	for status, body := range map[int]string{404: `{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"gone"}}`, 400: "No valid session ID provided"} {
		var expire atomic.Bool
		handler := streaming(newServer())
		_, c := connected(t, "", map[string]Server{"s": {URL: serving(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && expire.Swap(false) {
				http.Error(w, body, status)
			} else {
				handler.ServeHTTP(w, r)
			}
		}))}})
		expire.Store(true)
		c.OK("mcp__s__expand", args{"Text": "hi"}, "hi")
	}
}

func TestTheOlderHTTPTransportIsFound(t *testing.T) {
	address := serving(t, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return newServer() }, nil))
	_, c := connected(t, "", map[string]Server{"told": {URL: address, SSE: true}, "found": {URL: address}})
	c.OK("mcp__told__expand", args{"Text": "hi"}, "hi")
	c.OK("mcp__found__expand", args{"Text": "hi"}, "hi")
}

func TestStructuredContentIsAddedUnlessTheTextHasIt(t *testing.T) {
	for want, structured := range map[string]any{
		"2 rows\n{\"rows\":[\"a<b\"]}": object{"rows": []any{"a<b"}},
		"plain":                        object{"result": "plain"},
		`{ "n": 1, "m": 2 }`:           object{"m": json.Number("2"), "n": 1.0},
		"item":                         object{"result": []any{"item"}},
	} {
		text, _, _ := strings.Cut(want, "\n")
		tooltest.Equal(t, resultOf(&sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, StructuredContent: structured}).Output, want)
	}
}

func TestOnlyWhatCannotBeAStringIsUnquoted(t *testing.T) {
	schema := `{"properties":{"n":{"type":"integer"},"s":{"type":"string"},"l":{"type":"array"},"m":{"type":"array"},"any":{}}}`
	got := unquoted([]byte(`{"n":"5","s":"5","l":"[1]","m":"5","any":"true"}`), []byte(schema))
	tooltest.Equal(t, string(got), `{"any":"true","l":[1],"m":"5","n":5,"s":"5"}`)
}

func addTool(server *sdk.Server, name, description string) {
	sdk.AddTool(server, &sdk.Tool{Name: name, Description: description}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: name + " ran"}}}, nil, nil
	})
}

// offering returns a conversation that gets its tools from the pool's middleware, and its last request.
func offering(t *testing.T, server *sdk.Server) (*Pool, *tooltest.Conversation, *agent.Request) {
	pool, _ := connected(t, "", map[string]Server{"s": {URL: serving(t, streaming(server))}})
	var c *tooltest.Conversation
	last := new(agent.Request)
	c = tooltest.New(t, nil, pool.Middleware(func() *agent.Registry { return c.Agent.Tools() }, func(name string) bool { return name != "mcp__s__hidden" }),
		agent.Middleware{WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
			*last = req
			return next.Generate(ctx, req)
		}})
	return pool, c, last
}

func names(req *agent.Request) (all string) {
	for _, tool := range req.Tools {
		all += " " + strings.TrimPrefix(tool.Name, "mcp__s__")
	}
	return strings.TrimSpace(all)
}

func TestAChangedListReachesTheModel(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{Instructions: "Count twice."})
	addTool(server, "old", "")
	addTool(server, "hidden", "")
	pool, c, last := offering(t, server)
	c.OK("mcp__s__old", args{}, "old ran")
	tooltest.Equal(t, names(last), "old")
	tooltest.Equal(t, strings.HasSuffix(last.System, "Count twice."), true)
	server.RemoveTools("old")
	addTool(server, "new", "")
	tooltest.Until(t, "the list has changed", func() bool { tools := pool.Tools(); return tools[len(tools)-1].Name == "mcp__s__new" })
	c.OK("mcp__s__new", args{}, "new ran")
	tooltest.Equal(t, names(last), "new")
}

func TestManyToolsAreOfferedThroughASearch(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	for i := range 200 {
		addTool(server, fmt.Sprint("tool_", i), strings.Repeat("filler ", 30))
	}
	addTool(server, "create_issue", "Opens a ticket.")
	addTool(server, "tianqi", "查询城市的天气预报")
	addTool(server, "hidden", "Opens a ticket too.")
	_, c, last := offering(t, server)
	c.OK(searchName, args{"query": "nothing"}, "No tool matches")
	tooltest.Equal(t, names(last), searchName)
	tooltest.Equal(t, strings.Contains(last.Tools[0].Description, "s (202): create_issue"), true)
	for _, query := range []string{"ticket", "北京天气", "tool_7", "mcp__s__create_issue"} {
		c.OK(searchName, args{"query": query}, "mcp__s__")
	}
	tooltest.Equal(t, names(last), searchName+" create_issue tianqi tool_7")
	c.OK("mcp__s__tianqi", args{}, "tianqi ran")
}

func TestAStuckServerHoldsUpNeitherAnInterruptNorClose(t *testing.T) {
	dir := t.TempDir()
	pool, c := connected(t, dir, map[string]Server{"s": behind(t, `echo $$ > pid; exec "$0"`)})
	tooltest.Sh(t, dir, "kill -STOP $(cat pid)")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	results, _ := c.Prompt(ctx, "go", tooltest.Call("mcp__s__expand", args{"Text": strings.Repeat("x", 1<<20)}))
	tooltest.Equal(t, results[0].Failed, true)
	pool.Close()
	tooltest.Equal(t, tooltest.Alive(tooltest.Get(dir+"/pid")), false)
}
