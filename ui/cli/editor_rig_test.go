package cli_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// published is the stable schema of the Agent Client Protocol, which comes with the SDK.
var published = sync.OnceValue(func() (schema struct {
	Defs map[string]json.RawMessage `json:"$defs"`
},
) {
	dir := must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/coder/acp-go-sdk").Output())
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema", "schema.json"))), &schema))
	return schema
})

var validators sync.Map

// fitsSchema checks the parameters of a method, or its result.
func fitsSchema(method string, isResult bool, value any) error {
	key := fmt.Sprint(method, isResult)
	if known, has := validators.Load(key); has {
		return known.(*jsonschema.Resolved).Validate(value)
	}
	for name, definition := range published().Defs {
		var about struct {
			Method string `json:"x-method"`
		}
		if must(0, json.Unmarshal(definition, &about)); about.Method == method && strings.HasSuffix(name, "Response") == isResult {
			var schema jsonschema.Schema
			must(0, json.Unmarshal(must(json.Marshal(object{"$defs": published().Defs, "$ref": "#/$defs/" + name})), &schema))
			validators.Store(key, must(schema.Resolve(nil)))
			return fitsSchema(method, isResult, value)
		}
	}
	return fmt.Errorf("the schema has no %s", method)
}

// editor drives cairn acp, and checks each of its messages against the schema.
type editor struct {
	*rig
	process *exec.Cmd
	stdin   io.WriteCloser
	ended   chan struct{}

	lock    sync.Mutex
	lastID  int
	methods map[string]string
	answers map[string]object
	// heard has every request and notification, as a line of JSON.
	heard []string
	// buffers are the files that it has open, by path. It reads others from disk, and saves what it is given.
	buffers map[string]string
	// pick answers a request for permission with an option's id, or with "" not at all.
	pick func(request object) string
}

func (r *rig) editor(capabilities object, flags ...string) *editor {
	e := &editor{rig: r, process: r.command(append([]string{"acp"}, flags...)...), ended: make(chan struct{}),
		methods: map[string]string{}, answers: map[string]object{}, buffers: map[string]string{}, pick: func(object) string { return "yes" }}
	e.process.Dir, e.stdin = r.home, must(e.process.StdinPipe())
	stdout := must(e.process.StdoutPipe())
	r.ok(e.process.Start())
	go e.listen(stdout)
	r.t.Cleanup(func() { _ = e.stdin.Close(); <-e.ended })
	e.result("initialize", object{"protocolVersion": 1, "clientCapabilities": capabilities})
	return e
}

func (e *editor) with(do func()) {
	e.lock.Lock()
	defer e.lock.Unlock()
	do()
}

func (e *editor) listen(stdout io.Reader) {
	defer close(e.ended)
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var message object
		err := json.Unmarshal(lines.Bytes(), &message)
		if err == nil {
			e.with(func() { err = e.take(message) })
		}
		if err != nil {
			e.t.Errorf("%.500s: %.500v", lines.Text(), err)
		}
	}
	_ = e.process.Wait()
}

func (e *editor) take(message object) error {
	method, _ := message["method"].(string)
	if id := fmt.Sprint(message["id"]); method == "" {
		if e.answers[id] = message; message["error"] != nil {
			return nil
		}
		return fitsSchema(e.methods[id], true, message["result"])
	}
	params, _ := message["params"].(object)
	e.heard = append(e.heard, string(must(json.Marshal(message))))
	if result := e.serve(method, params); result != nil {
		e.send(object{"id": message["id"], "result": result})
	}
	return fitsSchema(method, false, params)
}

func (e *editor) serve(method string, params object) object {
	path, _ := params["path"].(string)
	switch method {
	case "session/request_permission":
		if option := e.pick(params); option != "" {
			return object{"outcome": object{"outcome": "selected", "optionId": option}}
		}
	case "elicitation/create":
		return object{"action": "accept", "content": object{"choice": "grey", "answer": "mostly"}}
	case "fs/read_text_file":
		onDisk, _ := os.ReadFile(path)
		return object{"content": cmp.Or(e.buffers[path], string(onDisk))}
	case "fs/write_text_file":
		e.buffers[path] = params["content"].(string)
		return object{}
	}
	return nil
}

func (e *editor) send(message object) {
	message["jsonrpc"] = "2.0"
	_, _ = fmt.Fprintf(e.stdin, "%s\n", must(json.Marshal(message)))
}

// start sends a request, and returns what waits for its answer.
func (e *editor) start(method string, params object) (wait func() object) {
	var id int
	e.with(func() {
		e.lastID++
		id, e.methods[fmt.Sprint(e.lastID)] = e.lastID, method
	})
	e.send(object{"id": id, "method": method, "params": params})
	return func() object { e.t.Helper(); return e.answerTo(fmt.Sprint(id)) }
}

func (e *editor) answerTo(id string) (answer object) {
	e.t.Helper()
	for deadline := time.Now().Add(time.Minute); answer == nil; time.Sleep(2 * time.Millisecond) {
		if e.with(func() { answer = e.answers[id]; delete(e.answers, id) }); time.Now().After(deadline) {
			e.t.Fatalf("no answer to %s came", id)
		}
	}
	return answer
}

func (e *editor) result(method string, params object) object {
	e.t.Helper()
	answer := e.start(method, params)()
	if answer["error"] != nil {
		e.t.Fatalf("%s: %v", method, answer["error"])
	}
	return answer["result"].(object)
}

func (e *editor) failure(method string, params object) string {
	e.t.Helper()
	return fmt.Sprint(e.start(method, params)()["error"])
}

func (e *editor) newSession() string {
	e.t.Helper()
	return e.result("session/new", object{"cwd": e.project, "mcpServers": []any{}})["sessionId"].(string)
}

func saying(id, words string, more ...object) object {
	return object{"sessionId": id, "prompt": append([]object{{"type": "text", "text": words}}, more...)}
}

func (e *editor) prompt(id, words string, more ...object) string {
	e.t.Helper()
	return e.result("session/prompt", saying(id, words, more...))["stopReason"].(string)
}

// told returns the messages from cairn that have every one of parts in them.
func (e *editor) told(parts ...string) (lines []string) {
	e.with(func() {
		for _, line := range e.heard {
			if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
				lines = append(lines, line)
			}
		}
	})
	return lines
}

func (e *editor) hears(parts ...string) {
	e.t.Helper()
	if !eventually(func() bool { return len(e.told(parts...)) > 0 }) {
		e.t.Fatalf("no message has %q:\n%s", parts, strings.Join(e.told(), "\n"))
	}
}
