package cli_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// binary is cairn as users build it, with the race detector if the tests have it.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "cairn-test-")
	if err != nil {
		log.Fatal(err)
	}
	binary = filepath.Join(dir, "cairn")
	build := exec.Command("go", "build", "-o", binary)
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		build.Args = append(build.Args, "-race")
	}
	build.Dir = "../.."
	if output, err := build.CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, output)
	}
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

type object = map[string]any

// reply is one turn of the scripted model.
type reply struct {
	text, reasoning string
	calls           []object
	// more, if set, streams further text until it is closed.
	more chan string
	// status, if set, is an error whose message is text.
	status int
}

func say(text string) reply { return reply{text: text} }

// call takes the arguments as pairs of name and value.
func call(tool string, pairs ...any) reply {
	args := object{}
	for pair := range slices.Chunk(pairs, 2) {
		args[pair[0].(string)] = pair[1]
	}
	return reply{calls: []object{{"name": tool, "arguments": string(must(json.Marshal(args)))}}}
}

func bash(command string) reply { return call("bash", "command", command) }

func write(path, content string) reply { return call("write", "path", path, "content", content) }

func complete(id int) reply { return call("todo_update", "id", id, "status", "completed") }

// plan takes steps as "content" or "content: check". The first is in progress.
func plan(steps ...string) reply {
	var todos []object
	for _, step := range steps {
		content, check, _ := strings.Cut(step, ": ")
		todos = append(todos, object{"content": content, "check": check, "status": "pending"})
	}
	todos[0]["status"] = "in_progress"
	return call("todo_write", "todos", todos)
}

func together(replies ...reply) (all reply) {
	for _, r := range replies {
		all.calls = append(all.calls, r.calls...)
	}
	return all
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type message struct {
	Role       string
	Content    json.RawMessage
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

func (m message) text() (s string) {
	if json.Unmarshal(m.Content, &s) != nil {
		return string(m.Content)
	}
	return s
}

type request struct {
	Messages []message
	Tools    []struct{ Function struct{ Name string } }
	body     string
	key      string
}

func (r request) texts(role string) (texts []string) {
	for _, m := range r.Messages {
		if m.Role == role {
			texts = append(texts, m.text())
		}
	}
	return texts
}

// rig is an empty project, a home folder and a scripted model, for the built binary.
type rig struct {
	t             testing.TB
	project, home string
	url           string
	env           []string

	mu     sync.Mutex
	answer func(request) reply
	// aside, if set, answers the requests that offer no tools.
	aside    func(request) reply
	requests []request
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return setUp(t)
}

func setUp(t testing.TB) *rig {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	r := &rig{t: t, project: filepath.Join(root, "home", "project"), home: filepath.Join(root, "home")}
	r.ok(os.MkdirAll(r.project, 0o755))
	server := httptest.NewServer(r)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	r.url = server.URL + "/v1"
	r.env = []string{"HOME=" + r.home, "PATH=" + os.Getenv("PATH"), "TERM=xterm-256color", "LANG=C.UTF-8", "GORACE=halt_on_error=1 atexit_sleep_ms=0",
		"OPENAI_BASE_URL=" + r.url, "OPENAI_API_KEY=secret-key", "CAIRN_MODEL=mock"}
	r.script()
	return r
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// script has the model send these replies, and "Done." ever after.
func (r *rig) script(replies ...reply) {
	r.respond(func(request) (next reply) {
		if next = say("Done."); len(replies) > 0 {
			next, replies = replies[0], replies[1:]
		}
		return next
	})
}

func (r *rig) respond(answer func(request) reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests, r.answer = nil, answer
}

func (r *rig) respondAside(answer func(request) reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.aside = answer
}

func (r *rig) sent() []request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

func (r *rig) last() request {
	r.t.Helper()
	sent := r.sent()
	if len(sent) == 0 {
		r.t.Fatal("no request came")
	}
	return sent[len(sent)-1]
}

func (r *rig) ServeHTTP(w http.ResponseWriter, incoming *http.Request) {
	body, _ := io.ReadAll(incoming.Body)
	req := request{body: string(body), key: incoming.Header.Get("Authorization")}
	if json.Unmarshal(body, &req) != nil {
		fmt.Fprint(w, `{"data":[{"id":"mock"},{"id":"other"}]}`)
		return
	}
	r.mu.Lock()
	next, n := say("A summary."), len(r.requests)
	if len(req.Tools) > 0 {
		r.requests, next = append(r.requests, req), r.answer(req)
	} else if r.aside != nil {
		next = r.aside(req)
	}
	r.mu.Unlock()
	if next.status != 0 {
		w.WriteHeader(next.status)
		fmt.Fprintf(w, `{"error":{"message":%q}}`, next.text)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk object) {
		fmt.Fprintf(w, "data: %s\n\n", must(json.Marshal(chunk)))
		_ = http.NewResponseController(w).Flush()
	}
	delta := func(d object) { send(object{"choices": []object{{"delta": d}}}) }
	delta(object{"reasoning_content": next.reasoning})
	delta(object{"content": next.text})
	for more := next.more != nil; more; {
		var text string
		select {
		case text, more = <-next.more:
			delta(object{"content": text})
		case <-incoming.Context().Done():
			return
		}
	}
	for i, function := range next.calls {
		delta(object{"tool_calls": []object{{"index": i, "id": fmt.Sprintf("call_%d_%d", n, i), "function": function}}})
	}
	send(object{"usage": object{"prompt_tokens": 2000, "completion_tokens": 100}})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// put writes a file in the project, or with "~/" in the home folder.
func (r *rig) put(name, content string) {
	r.t.Helper()
	r.ok(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	r.ok(os.WriteFile(r.path(name), []byte(content), 0o755))
}

func (r *rig) path(name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		return filepath.Join(r.home, rest)
	}
	return filepath.Join(r.project, name)
}

const missing = "(no such file)"

func (r *rig) get(name string) string {
	content, err := os.ReadFile(r.path(name))
	if err != nil {
		return missing
	}
	return string(content)
}

func (r *rig) wantFile(name, want string) {
	r.t.Helper()
	if got := r.get(name); got != want {
		r.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (r *rig) config(toml string) { r.put("~/.config/cairn/config.toml", toml) }

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), binary, args...)
	cmd.Dir, cmd.Env = r.project, r.env
	return cmd
}

type outcome struct {
	t              testing.TB
	stdout, stderr string
}

func (r *rig) finish(code int, cmd *exec.Cmd) outcome {
	r.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run()
	if got := cmd.ProcessState.ExitCode(); got != code {
		r.t.Fatalf("%q exited %d, want %d\n%s%s", cmd.Args[1:], got, code, &stdout, &stderr)
	}
	return outcome{r.t, stdout.String(), stderr.String()}
}

// cairn runs the binary, which must exit with code.
func (r *rig) cairn(code int, args ...string) outcome {
	r.t.Helper()
	return r.finish(code, r.command(args...))
}

// auto runs a prompt headless, with nothing to approve.
func (r *rig) auto(code int, flags ...string) outcome {
	r.t.Helper()
	return r.cairn(code, append([]string{"--mode", "auto", "--no-sandbox", "-p", "Do the task."}, flags...)...)
}

func (o outcome) events(kind string) (events []object) {
	o.t.Helper()
	for line := range strings.Lines(o.stdout) {
		var event object
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			o.t.Fatalf("%q: %v", line, err)
		}
		if kind == "" || event["type"] == kind {
			events = append(events, event)
		}
	}
	return events
}

// holds checks that got has each part, and lacks each that starts with "!".
func holds(t testing.TB, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text, lacks := strings.CutPrefix(part, "!"); strings.Contains(fmt.Sprint(got), text) == lacks {
			t.Errorf("want %q in:\n%.3000v", part, got)
		}
	}
}

var patience = flag.Duration("patience", 30*time.Second, "how long a test waits for what it expects")

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(*patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
