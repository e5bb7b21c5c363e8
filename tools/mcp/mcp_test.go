package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

type args = tooltest.Args

// The test binary is also the server that the tests start.
func TestMain(m *testing.M) {
	if os.Getenv("BE_A_SERVER") == "" {
		os.Exit(m.Run())
	}
	fmt.Fprintln(os.Stderr, "listening")
	_ = newServer().Run(context.Background(), &sdk.StdioTransport{})
}

func newServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	add := func(name string, run func(ctx context.Context, text string) (sdk.Content, error)) {
		sdk.AddTool(server, &sdk.Tool{Name: name}, func(ctx context.Context, _ *sdk.CallToolRequest, in struct{ Text string }) (*sdk.CallToolResult, any, error) {
			content, err := run(ctx, in.Text)
			return &sdk.CallToolResult{Content: []sdk.Content{content}}, nil, err
		})
	}
	add("expand", func(_ context.Context, text string) (sdk.Content, error) {
		return &sdk.TextContent{Text: os.ExpandEnv(text)}, nil
	})
	add("fail", func(_ context.Context, text string) (sdk.Content, error) { return nil, errors.New(text) })
	add("hang", func(ctx context.Context, _ string) (sdk.Content, error) { <-ctx.Done(); return nil, ctx.Err() })
	add("exit", func(context.Context, string) (sdk.Content, error) { os.Exit(3); return nil, nil })
	add("draw.dot", func(context.Context, string) (sdk.Content, error) {
		var dot bytes.Buffer
		err := png.Encode(&dot, image.NewGray(image.Rect(0, 0, 1, 1)))
		return &sdk.ImageContent{Data: dot.Bytes(), MIMEType: "image/png"}, err
	})
	return server
}

func self(t *testing.T) Server {
	binary, err := os.Executable()
	tooltest.Must(t, err)
	return Server{Command: "sh", Args: []string{"-c", `sleep 600 >/dev/null & echo $! > child; exec "$0"`, binary}, Env: map[string]string{"BE_A_SERVER": "yes"}}
}

func connected(t *testing.T, dir string, servers map[string]Server) (*Pool, *tooltest.Conversation) {
	pool := Start(servers, dir, []string{"MODEL_KEY="})
	t.Cleanup(pool.Close)
	pool.Wait(t.Context())
	return pool, tooltest.New(t, pool.Tools())
}

func TestAServerOverStdio(t *testing.T) {
	t.Setenv("MODEL_KEY", "hunter2")
	dir := t.TempDir()
	pool, c := connected(t, dir, map[string]Server{"s": self(t)})
	tooltest.Equal(t, pool.Status()[0], Status{Name: "s", State: Ready, Tools: 5})
	tooltest.Equal(t, c.OK("mcp__s__expand", args{"Text": "好 $BE_A_SERVER$MODEL_KEY"}), "好 yes")
	tooltest.Equal(t, c.Fails("mcp__s__fail", args{"Text": "no such row"}), "Error: no such row")
	c.Fails("mcp__s__expand", args{"Text": 5}, "Error:")
	tooltest.Equal(t, c.Run("mcp__s__draw_dot", args{"Text": ""}).Images[0].MIME, "image/png")

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	results, _ := c.Prompt(ctx, "go", tooltest.Call("mcp__s__hang", args{"Text": ""}))
	tooltest.Equal(t, results[0].Failed, true)
	c.OK("mcp__s__expand", args{"Text": "still here"}, "still here")

	pool.Close()
	tooltest.Equal(t, tooltest.Alive(tooltest.Get(dir+"/child")), false)
}

func TestAServerOverHTTP(t *testing.T) {
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return newServer() }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token" || r.FormValue("key") != "hunter2" {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	url := web.URL + "?key=hunter2"
	pool, c := connected(t, "", map[string]Server{"in": {URL: url, Headers: map[string]string{"Authorization": "Bearer token"}}, "out": {URL: url}})
	c.OK("mcp__in__expand", args{"Text": "hi"}, "hi")
	if status := pool.Status()[1]; status.State != Failed || !strings.Contains(status.Error, "Unauthorized") || strings.Contains(status.Error, "hunter2") {
		t.Errorf("got %+v", status)
	}
}

func TestBadServersHoldNothingUp(t *testing.T) {
	dir := t.TempDir()
	servers := map[string]Server{
		"did not answer": {Command: "sh", Args: []string{"-c", "echo $$ > mute; exec sleep 600"}},
		"no database":    {Command: "sh", Args: []string{"-c", "echo no database >&2; exit 1"}},
		"not found":      {Command: "no-such-program"},
		"either command": {},
		"http://":        {URL: "nowhere"},
	}
	pool := start(servers, dir, nil, time.Second)
	defer pool.Close()
	tooltest.Equal(t, pool.Status()[0].State, Starting)
	pool.Wait(t.Context())
	for _, status := range pool.Status() {
		if status.State != Failed || !strings.Contains(status.Error, status.Name) {
			t.Errorf("got %+v", status)
		}
	}
	tooltest.Equal(t, tooltest.Alive(tooltest.Get(dir+"/mute")), false)
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	long, seen := strings.Repeat("x", 70), map[string]bool{}
	for _, pair := range [][2]string{{"文件", "读"}, {"数据", "读"}, {"文件", "写"}, {"s", long + "a"}, {"s", long + "b"}, {long, long}, {"a b", "c/d"}} {
		name := toolName(pair[0], pair[1])
		if seen[name] || !regexp.MustCompile(`^mcp__[\w-]{1,59}$`).MatchString(name) {
			t.Errorf("%v became %s", pair, name)
		}
		seen[name] = true
	}
	pool, _ := connected(t, t.TempDir(), map[string]Server{"a.b": self(t), "a_b": self(t)})
	tooltest.Equal(t, len(pool.Tools()), 10)
}

func plain(schema string) string {
	var decoded any
	_ = json.Unmarshal([]byte(schema), &decoded) // what is not JSON stands for no schema
	return string(plainSchema(decoded))
}

func TestSchemasBecomePlain(t *testing.T) {
	for given, want := range map[string]string{
		`true`:                      `{}`,
		`{"type":["null","array"]}`: `{"items":{},"type":"array"}`,
		`{"enum":[1,2]}`:            `{"enum":[1,2],"type":"number"}`,
		`{"anyOf":[{"type":"null"},{"type":"integer"}],"description":"d"}`: `{"description":"d","type":"integer"}`,
		`{"oneOf":[{"const":"a"},{"const":"b"}]}`:                          `{"oneOf":[{"const":"a","type":"string"},{"const":"b","type":"string"}]}`,
		`{"allOf":[{"$ref":"#/$defs/tree"}]}`:                              `{"properties":{"kids":{"items":{"type":"object"},"type":"array"}},"type":"object"}`,
	} {
		got := plain(`{"$defs":{"tree":{"properties":{"kids":{"items":{"$ref":"#/$defs/tree"}}}}},"properties":{"type":` + given + `}}`)
		tooltest.Equal(t, got, `{"properties":{"type":`+want+`},"type":"object"}`)
	}
}

func FuzzSchema(f *testing.F) {
	for _, seed := range []string{`null`, `{"$ref":"#"}`, `{"anyOf":[{"properties":{"a":{}}},{"properties":{"b":[]}}]}`, `{"properties":{"a":{"enum":[[]],"type":[]}}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, schema string) {
		var root object
		tooltest.Must(t, json.Unmarshal([]byte(plain(schema)), &root))
		for name, node := range root["properties"].(object) {
			if node := node.(object); node["type"] != nil && (node["anyOf"] != nil || node["oneOf"] != nil) {
				t.Errorf("%s has a type beside a choice in %v", name, root)
			}
		}
	})
}
