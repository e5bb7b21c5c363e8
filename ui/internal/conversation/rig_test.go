package conversation_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/ui/internal/command"
	"github.com/cairn/cairn/ui/internal/frontend"
	"github.com/cairn/cairn/ui/internal/runner"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/record"
)

type object = map[string]any

// exchange is a request that waits for the test to answer it, as the model.
type exchange struct {
	// first is the thread's first prompt after a "^", and all is the whole request.
	first, all string
	reply      chan object
}

func (x exchange) say(text string) { x.reply <- object{"content": text} }

func (x exchange) call(tool string, args object) {
	x.reply <- object{"tool_calls": []object{{"id": "call", "function": object{"name": tool, "arguments": string(must(json.Marshal(args)))}}}}
}

func (x exchange) bash(command string) { x.call("bash", object{"command": command}) }

// rig is a conversation in an empty project. The test plays both the model and the front end.
type rig struct {
	*conversation.Conversation
	t        *testing.T
	cfg      config.Config
	requests chan exchange
	early    []exchange
	events   chan agent.Event
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T, mode string, hooks ...config.Hook) *rig {
	t.Parallel()
	home := must(filepath.EvalSymlinks(t.TempDir()))
	r := &rig{t: t, requests: make(chan exchange, 32)}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	places := config.Places{Project: home + "/project", Home: home, ConfigDir: home + "/config", StateDir: home + "/state"}
	r.ok(os.Mkdir(places.Project, 0o755))
	r.cfg = must(config.Load(places, config.Settings{Model: "mock:m", Mode: mode, Context: 100_000, Hooks: hooks, ReminderRounds: new(0),
		Providers: map[string]model.Provider{"mock": {BaseURL: server.URL}}}))
	r.cfg.NoSandbox = true
	r.open("")
	t.Cleanup(func() { r.ok(r.Close()) })
	return r
}

func (r *rig) open(id string) {
	r.Conversation = must(conversation.Open(&engine.Engine{}, r.cfg, conversation.Options{ID: id, Options: frontend.Options{Interactive: true}}))
	events := make(chan agent.Event, 10_000)
	r.events = events
	r.User.Listen(func(event agent.Event) { events <- event })
}

func (r *rig) resume() {
	r.ok(r.Close())
	r.open(record.Latest)
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var body struct {
		Messages []struct{ Content any }
	}
	if json.NewDecoder(request.Body).Decode(&body) != nil {
		http.NotFound(w, request)
		return
	}
	x := exchange{"^" + fmt.Sprint(body.Messages[min(1, len(body.Messages)-1)].Content), fmt.Sprint(body.Messages), make(chan object, 1)}
	r.requests <- x
	select {
	case delta := <-x.reply:
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", must(json.Marshal(object{"choices": []object{{"delta": delta}}})))
	case <-request.Context().Done():
	}
}

const patience = 30 * time.Second

// asked returns the next request of the thread whose first prompt holds part.
func (r *rig) asked(part string) exchange {
	r.t.Helper()
	for {
		if i := slices.IndexFunc(r.early, func(x exchange) bool { return strings.Contains(x.first, part) }); i >= 0 {
			x := r.early[i]
			r.early = slices.Delete(r.early, i, i+1)
			return x
		}
		select {
		case x := <-r.requests:
			r.early = append(r.early, x)
		case <-time.After(patience):
			r.t.Fatalf("no request came for %q", part)
		}
	}
}

// next returns the next event of a type that all the conditions hold for.
func next[E agent.Event](r *rig, conditions ...func(E) bool) E {
	r.t.Helper()
	for {
		select {
		case event := <-r.events:
			e, isWanted := event.(E)
			if isWanted && !slices.ContainsFunc(conditions, func(holds func(E) bool) bool { return !holds(e) }) {
				return e
			}
		case <-time.After(patience):
			r.t.Fatalf("no such %T came", *new(E))
		}
	}
}

func (r *rig) done() protocol.Done {
	r.t.Helper()
	done := next[protocol.Done](r)
	r.Wait()
	<-r.Prover.Idle()
	return done
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// plan has the model make a plan of steps written as "content: check", and returns its next request.
func (r *rig) plan(steps ...string) exchange {
	var todos []object
	for _, step := range steps {
		content, check, _ := strings.Cut(step, ": ")
		todos = append(todos, object{"content": content, "check": check, "status": "pending"})
	}
	todos[0]["status"] = "in_progress"
	r.ok(r.Send(runner.Prompt{Text: "LEAD"}))
	r.lead().call("todo_write", object{"todos": todos})
	return r.lead()
}

func (r *rig) lead() exchange {
	r.t.Helper()
	return r.asked("^LEAD")
}

func (r *rig) put(name, content string) {
	r.ok(os.WriteFile(filepath.Join(r.cfg.Project, name), []byte(content), 0o644))
}

func (r *rig) want(got, want any) {
	r.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Fatalf("got %v, want %v", got, want)
	}
}

func (r *rig) wantIn(text, part string) {
	r.t.Helper()
	if !strings.Contains(text, part) {
		r.t.Fatalf("want %q in %s", part, text)
	}
}

func (r *rig) files() (names []string) {
	for _, entry := range must(os.ReadDir(r.cfg.Project)) {
		names = append(names, entry.Name())
	}
	return names
}

// states has each step's proof, or else how far it is.
func (r *rig) states() (states []string) {
	for _, s := range r.Record.Plan().Steps {
		states = append(states, stateOf(s))
	}
	return states
}

func stateOf(s todo.Step) string {
	switch {
	case s.Stale:
		return "stale"
	case s.Delegated:
		return "delegated"
	case s.Verified:
		return string(s.Proof)
	}
	return string(s.Status)
}

func (r *rig) rewind(step int, how record.Rewind) {
	r.ok(command.Rewind(r.Conversation, ledger.Point{Step: step}, how, r.rewound()))
	r.Wait()
}

func (r *rig) rewound() command.RewindListener {
	return command.RewindListener{Ended: func(_ snapshot.Plan, err error) {
		if err != nil {
			r.t.Error(err)
		}
	}}
}
