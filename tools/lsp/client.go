package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/internal/proc"
)

const (
	startTimeout = time.Minute
	maxStderr    = 500
)

type object = map[string]any

// client is one run of a server.
type client struct {
	conn    *jsonrpc2.Conn
	process *proc.Process
	stderr  *proc.Pipe
	words   *clip.Last
	// scratch takes what the server's builds would write in the project.
	scratch string
	// wantsSaves is set for a server that checks a file only when it is saved, or more deeply then.
	wantsSaves bool
	// canBeAsked is set for one that gives errors on request. Some give them in no other way.
	canBeAsked bool
}

type pipes struct{ in, out *os.File }

func (p pipes) Read(b []byte) (int, error)  { return p.out.Read(b) }
func (p pipes) Write(b []byte) (int, error) { return p.in.Write(b) }
func (p pipes) Close() error                { return errors.Join(p.in.Close(), p.out.Close()) }

// launch starts the server. Close the client when done.
func (m *member) launch() (_ *client, err error) {
	path, err := m.program()
	if err != nil {
		return nil, err
	}
	c := &client{words: clip.NewLast(maxStderr)}
	var ours, theirs pipes
	var inErr, outErr, pipeErr, dirErr error
	theirs.out, ours.in, inErr = os.Pipe()
	ours.out, theirs.in, outErr = os.Pipe()
	c.stderr, pipeErr = proc.NewPipe(c.words)
	c.scratch, dirErr = os.MkdirTemp("", "cairn-lsp-")
	defer theirs.Close() //nolint:errcheck // the server has its own copies
	if err = errors.Join(inErr, outErr, pipeErr, dirErr); err == nil {
		cmd := exec.Command(path, m.server.Args...)
		cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = m.pool.root, theirs.out, theirs.in, c.stderr.File
		cmd.Env = []string{"RUSTUP_AUTO_INSTALL=0", "CARGO_TARGET_DIR=" + c.scratch}
		confined := !m.pool.config.NoSandbox && tools.CheckSandbox() == nil
		c.process, err = m.pool.config.Kit.ForGate().StartReader(cmd, confined)
	}
	if err != nil {
		_, _ = ours.Close(), os.Remove(c.scratch)
		if c.stderr != nil {
			c.stderr.Finish()
		}
		return nil, err
	}
	c.conn = jsonrpc2.NewConn(m.pool.ctx, jsonrpc2.NewBufferedStream(ours, jsonrpc2.VSCodeObjectCodec{}),
		jsonrpc2.HandlerWithError(m.handle).SuppressErrClosed(), jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	return c, nil
}

// close returns why the server is gone, given what went wrong.
func (c *client) close(why error) error {
	const exitGrace = 50 * time.Millisecond
	select {
	case <-c.process.Exited():
		why = fmt.Errorf("it ended with exit code %d", c.process.Wait())
	case <-time.After(exitGrace):
	}
	c.process.Kill()
	_ = c.conn.Close() // it may have closed itself
	c.stderr.Finish()
	_ = os.RemoveAll(c.scratch) // the system clears what is left
	if words := c.words.String(); words != "" {
		return fmt.Errorf("%w: %s", why, words)
	}
	return why
}

func (c *client) initialize(ctx context.Context, root string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var answer struct {
		Capabilities struct {
			TextDocumentSync   json.RawMessage
			DiagnosticProvider any
		}
	}
	err := c.conn.Call(ctx, "initialize", object{
		"processId": nil, "clientInfo": object{"name": "cairn"}, "rootUri": uriOf(root),
		"workspaceFolders":      []object{{"uri": uriOf(root), "name": filepath.Base(root)}},
		"initializationOptions": object{"disableAutomaticTypingAcquisition": true}, // which would download packages
		"capabilities": object{
			"experimental": object{"serverStatusNotification": true},
			"window":       object{"workDoneProgress": true},
			"workspace":    object{"configuration": true, "didChangeWatchedFiles": object{"dynamicRegistration": true}},
			"textDocument": object{"synchronization": object{"didSave": true}, "publishDiagnostics": object{"versionSupport": true}},
		},
	}, &answer)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it did not answer within %v", startTimeout)
	} else if err != nil {
		return err
	}
	var sync struct{ Save any }
	_ = json.Unmarshal(answer.Capabilities.TextDocumentSync, &sync) // a number says nothing of saves
	c.wantsSaves = sync.Save != nil && sync.Save != false
	c.canBeAsked = answer.Capabilities.DiagnosticProvider != nil
	c.notify("initialized", object{})
	c.notify("workspace/didChangeConfiguration", object{"settings": object{}})
	return nil
}

// notify has no error, since a server that has gone is noticed by whoever waits for it.
func (c *client) notify(method string, params object) {
	_ = c.conn.Notify(context.Background(), method, params)
}

// send gives the server a document's text, as that version.
func (c *client) send(path, text string, version int) {
	if version == 1 {
		c.notify("textDocument/didOpen", object{"textDocument": object{"uri": uriOf(path), "languageId": languageOf(path), "version": version, "text": text}})
	} else {
		c.notify("textDocument/didChange", object{"textDocument": object{"uri": uriOf(path), "version": version}, "contentChanges": []object{{"text": text}}})
	}
}

// handle takes the server's own messages. It may change nothing, so every request to do so gets no result.
func (m *member) handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	var params struct {
		URI             string
		Version         int
		Diagnostics     []diagnostic
		Items           []struct{ Section string }
		Health, Message string
		Token           json.RawMessage
		Value           struct{ Kind string }
	}
	if request.Params != nil {
		_ = json.Unmarshal(*request.Params, &params) // a field of another type belongs to another method
	}
	switch request.Method {
	case "textDocument/publishDiagnostics":
		if address, err := url.Parse(params.URI); err == nil {
			m.published(address.Path, params.Version, params.Diagnostics, true)
		}
	case "$/progress":
		m.progressed(string(params.Token), params.Value.Kind)
	case "workspace/configuration":
		settings := make([]any, len(params.Items))
		for i, item := range params.Items {
			settings[i] = m.pool.setting(item.Section)
		}
		return settings, nil
	case "experimental/serverStatus": // rust-analyzer's only word on a project that it cannot load
		m.update(func() {
			m.status.Warning = ""
			if params.Health != "ok" {
				m.status.Warning = fmt.Sprintf("%.600s", strings.Join(strings.Fields(params.Message), " "))
			}
		})
	case "workspace/applyEdit":
		return object{"applied": false}, nil
	}
	return json.RawMessage("null"), nil
}

func uriOf(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

var languages = map[string]string{
	"py": "python", "pyi": "python", "rs": "rust", "rb": "ruby", "cs": "csharp", "kt": "kotlin", "sh": "shellscript", "yml": "yaml", "md": "markdown",
	"ts": "typescript", "mts": "typescript", "cts": "typescript", "tsx": "typescriptreact",
	"js": "javascript", "mjs": "javascript", "cjs": "javascript", "jsx": "javascriptreact",
	"h": "cpp", "cc": "cpp", "cxx": "cpp", "hh": "cpp", "hpp": "cpp", "hxx": "cpp", "m": "objective-c", "mm": "objective-cpp",
}

// languageOf returns the protocol's name for a file's language, which is mostly its extension.
func languageOf(path string) string {
	extension := strings.TrimPrefix(filepath.Ext(path), ".")
	return cmp.Or(languages[extension], extension)
}
