package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

type args = tooltest.Args

// The test binary is also a server, for which each line with "bird" in it is an error, unless a line says "syntax".
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	quirk, texts := os.Args[2], map[string]string{}
	serve := func(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
		var params struct {
			TextDocument struct {
				URI, Text string
				Version   int
			}
			ContentChanges []struct{ Text string }
		}
		_ = json.Unmarshal(*request.Params, &params)
		document := params.TextDocument
		switch request.Method {
		case "initialize":
			for _, err := os.Stat("go"); quirk == "waits" && err != nil; _, err = os.Stat("go") {
				time.Sleep(10 * time.Millisecond)
			}
			if quirk == "plants" {
				_ = os.WriteFile("planted", nil, 0o600)
			}
			return object{"capabilities": object{"diagnosticProvider": map[string]any{"asked": object{}}[quirk]}}, nil
		case "textDocument/diagnostic":
			return object{"items": birdsIn(texts[document.URI])}, nil
		case "textDocument/didOpen", "textDocument/didChange":
			if texts[document.URI] = document.Text; len(params.ContentChanges) > 0 {
				texts[document.URI] = params.ContentChanges[0].Text
			}
			if quirk != "asked" {
				return nil, conn.Notify(ctx, "textDocument/publishDiagnostics",
					object{"uri": document.URI, "version": document.Version, "diagnostics": birdsIn(texts[document.URI])})
			}
		}
		return json.RawMessage("null"), nil
	}
	stream := jsonrpc2.NewBufferedStream(pipes{in: os.Stdout, out: os.Stdin}, jsonrpc2.VSCodeObjectCodec{})
	<-jsonrpc2.NewConn(context.Background(), stream, jsonrpc2.HandlerWithError(serve)).DisconnectNotify()
}

func birdsIn(text string) (found []object) {
	at := func(line, severity int, message string) object {
		return object{"severity": severity, "message": message, "range": object{"start": object{"line": line}}}
	}
	for i, line := range strings.Split(text, "\n") {
		switch {
		case line == "syntax":
			return []object{at(i, 1, "cannot parse")}
		case strings.Contains(line, "bird"):
			found = append(found, at(i, 1, "no such "+strings.Fields(line)[0]), at(i, 2, "a warning"))
		}
	}
	return found
}

type project struct {
	*tooltest.Conversation
	pool    *Pool
	root    string
	notices []string
}

func open(t *testing.T, config Config, tree map[string]string) *project {
	p := &project{root: tooltest.Tree(t, tree)}
	kit, err := tools.New(tools.Config{Root: p.root})
	tooltest.Must(t, err)
	config.Kit = kit
	p.pool = New(config)
	t.Cleanup(func() { p.pool.Close(); kit.Close() })
	p.Conversation = tooltest.New(t, kit.Tools(), p.pool.Middleware(func(notice error) { p.notices = append(p.notices, notice.Error()) }))
	return p
}

func birds(t *testing.T, quirk string) Config {
	binary, err := os.Executable()
	tooltest.Must(t, err)
	return Config{Servers: map[string]Server{"birds": {Command: binary, Args: []string{"serve", quirk}, Files: []string{"*.bird"}}}}
}

// edit returns the errors that an edit brings, whether they come at once or late. With no from, it writes the file.
func (p *project) edit(path, from, to string) string {
	p.T.Helper()
	seen := len(p.Thread.Messages())
	if from == "" {
		p.OK("write", args{"path": path, "content": to})
	} else {
		p.OK("edit", args{"path": path, "oldString": from, "newString": to})
	}
	m := p.pool.memberFor(p.root + "/" + path)
	ctx, cancel := context.WithTimeout(p.T.Context(), time.Minute)
	defer cancel()
	m.await(ctx, oldQuiet, func() bool {
		d := m.documents[p.root+"/"+path]
		return len(m.editing) == 0 && d != nil && d.answered == d.version
	})
	_, err := p.Prompt(ctx, "go on")
	tooltest.Must(p.T, err)
	return reported(p.Thread.Messages()[seen:])
}

func reported(messages []agent.Message) string {
	var reports []string
	for _, message := range messages {
		if _, list, has := strings.Cut(message.Text, "New errors"); has {
			_, list, _ = strings.Cut(list, "\n")
			reports = append(reports, list)
		}
	}
	return strings.Join(reports, "\n")
}

func TestOnlyTheErrorsOfThisEditAreReported(t *testing.T) {
	for _, quirk := range []string{"tells", "asked"} {
		t.Run(quirk, func(t *testing.T) {
			t.Parallel()
			const name = "说明 #1.bird"
			p := open(t, birds(t, quirk), map[string]string{name: "fine\nbird first\n"})
			tooltest.Equal(t, p.edit(name, "fine", "bird second\nfine"), name+":1: no such bird")
			tooltest.Equal(t, p.edit(name, "fine", "syntax"), name+":2: cannot parse")
			tooltest.Equal(t, p.edit(name, "bird second\nsyntax", "fine"), "")
			tooltest.Sh(t, p.root, "echo blackbird >> *.bird")
			tooltest.Equal(t, p.edit(name, "fine", "bluebird"), name+":1: no such bluebird")
			tooltest.Equal(t, p.edit("new.bird", "", strings.Repeat("bird\n", 12)), birdLines(maxListed)+"and 2 more")
		})
	}
}

func birdLines(n int) (lines string) {
	for i := range n {
		lines += fmt.Sprintf("new.bird:%d: no such bird\n", i+1)
	}
	return lines
}

func TestASlowServersErrorsComeLaterUnlessTheyWereMended(t *testing.T) {
	t.Parallel()
	p := open(t, birds(t, "waits"), map[string]string{"a.bird": "one\ntwo\nbird\n", "b.bird": ""})
	for _, change := range [][2]string{{"one", "bluebird"}, {"two", "blackbird"}, {"bluebird", "one"}} {
		tooltest.Equal(t, p.OK("edit", args{"path": "a.bird", "oldString": change[0], "newString": change[1]}), "Edited a.bird.")
	}
	tooltest.Equal(t, p.pool.Started()[0].State, Starting)
	tooltest.Put(t, p.root+"/go", "")
	tooltest.Equal(t, p.edit("b.bird", "", "fine"), "a.bird:2: no such blackbird")
}

func TestAServerThatDiesIsNamedAndTriedThreeTimes(t *testing.T) {
	t.Parallel()
	starts := t.TempDir() + "/starts"
	p := open(t, Config{NoSandbox: true, Servers: map[string]Server{"dead": {Command: "sh", Args: []string{"-c", "echo >> " + starts + "; echo no database >&2; exit 3"}, Files: []string{"*"}}}}, nil)
	for i := range maxStarts + 2 {
		p.OK("write", args{"path": fmt.Sprint(i), "content": "x"}, "Wrote")
		tooltest.Until(t, "it has failed", func() bool { return p.pool.Started()[0].State == Failed })
	}
	tooltest.Equal(t, len(tooltest.Get(starts)), maxStarts)
	tooltest.Equal(t, p.notices[len(p.notices)-1], "The language server dead does not check edits: it ended with exit code 3: no database")
}

func TestAServerRunsOnlyWhenAllowedAndCannotChangeTheProject(t *testing.T) {
	t.Parallel()
	var allowed atomic.Bool
	config := birds(t, "plants")
	config.Allowed = allowed.Load
	p := open(t, config, map[string]string{"a.bird": "one\n"})
	p.OK("edit", args{"path": "a.bird", "oldString": "one", "newString": "two"})
	tooltest.Equal(t, len(p.pool.Started()), 0)
	allowed.Store(true)
	tooltest.Equal(t, p.edit("a.bird", "two", "bird"), "a.bird:1: no such bird")
	_, err := os.Stat(p.root + "/planted")
	tooltest.Equal(t, os.IsNotExist(err), tools.CheckSandbox() == nil)
}

func TestRealServers(t *testing.T) {
	for program, c := range map[string]struct {
		tree          map[string]string
		file, caller  string
		defined, want string
	}{
		"gopls": {map[string]string{"go.mod": "module m\n", "a.go": "package m\n\nvar Old int = \"s\"\n\nfunc f() int { return 1 }\n", "b.go": "package m\n\nvar B = f()\n"},
			"a.go", "b.go", "func f", "a.go:5: undefined: nope"},
		"pyright-langserver": {map[string]string{"a.py": "old\n\ndef f():\n    return 1\n", "b.py": "from a import f\n"},
			"a.py", "b.py", "def f", `a.py:4: "nope" is not defined`},
	} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			p := open(t, Config{}, c.tree)
			p.OK("read", args{"path": c.caller})
			tooltest.Equal(t, p.edit(c.file, "return 1", "return nope"), c.want)
			tooltest.Equal(t, p.edit(c.file, "return nope", "return 2"), "")
			tooltest.Equal(t, strings.HasPrefix(p.edit(c.file, c.defined, c.defined+"2"), c.caller+":"), true)
		})
	}
}
