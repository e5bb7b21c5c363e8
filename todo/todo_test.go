package todo

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
)

// world runs a planner whose checks pass when their name is in files.
type world struct {
	t       *testing.T
	thread  *agent.Thread
	files   map[string]bool
	changes int
	checks  []string
	worked  bool
}

func newWorld(t *testing.T) *world {
	return &world{t: t, thread: &agent.Thread{}, files: map[string]bool{"true": true}}
}

// play takes one move a round: a call, a change to files ("+name", "-name"), a stop (""), or a user's edit.
func (w *world) play(moves ...any) {
	w.t.Helper()
	model := agent.ModelFunc(func(_ context.Context, req agent.Request) (agent.Message, error) {
		for len(moves) > 0 {
			move := moves[0]
			moves = moves[1:]
			switch move := move.(type) {
			case agent.Call:
				return agent.Message{Calls: []agent.Call{move}}, nil
			case agent.Message:
				return move, nil
			case func(*Plan) error:
				if _, err := Edit(w.thread, move); err != nil {
					return agent.Message{}, err
				}
			case string:
				if move == "" {
					return agent.Message{Text: "Done."}, nil
				}
				w.files[move[1:]] = move[0] == '+'
				w.changes++
				return agent.Message{Calls: []agent.Call{{Name: "work"}}}, nil
			}
		}
		return agent.Message{Text: fmt.Sprint("Done in round ", req.Round)}, nil
	})
	planner := Config{ReminderRounds: 3, Worked: func(Step) bool { return w.worked }, OnlyChangedTests: func(s Step) bool { return s.Content == "test" },
		Version: func(context.Context) int { return w.changes }, RunCheck: func(_ context.Context, _ *agent.Run, s Step) CheckRun {
			w.checks = append(w.checks, s.Check)
			name, negated := strings.CutPrefix(s.Check, "! ")
			return CheckRun{Version: w.changes, Result: agent.Result{Output: "output of " + s.Check, Failed: w.files[name] == negated, Metadata: map[string]any{"refused": s.Check == "refused"}}}
		}}.Planner()
	a, err := agent.New(agent.Config{Model: model, Middleware: []agent.Middleware{planner}})
	if err == nil {
		_, err = a.Invoke(w.t.Context(), "Feed the heron.", agent.WithThread(w.thread))
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

// write takes steps as "content[:check[:status[:id]]]".
func write(steps ...string) agent.Call {
	todos := []map[string]string{}
	for _, step := range steps {
		f := append(strings.Split(step, ":"), "", "", "")
		if f[2] == "" {
			f[2] = "pending"
		}
		todos = append(todos, map[string]string{"content": f[0], "check": f[1], "status": f[2], "id": f[3]})
	}
	args, _ := json.Marshal(map[string]any{"todos": todos})
	return agent.Call{Name: "todo_write", Args: args}
}

func complete(id int) agent.Call {
	return agent.Call{Name: "todo_update", Args: fmt.Appendf(nil, `{"id":%d,"status":"completed"}`, id)}
}

func (w *world) summary() string {
	var parts []string
	for _, s := range Load(w.thread).Steps {
		state := string(s.Status)
		if s.Verified {
			state = "verified"
		}
		if s.Failing {
			state += " failing"
		}
		if s.Replaced != "" {
			state += " was " + s.Replaced
		}
		parts = append(parts, fmt.Sprintf("%d %s(%s) %s", s.ID, s.Content, s.Check, state))
	}
	return strings.Join(parts, "; ")
}

func (w *world) told(source string) (rounds []int, texts []string) {
	round := 0
	for _, m := range w.thread.Messages() {
		if m.Role == agent.RoleAssistant {
			round++
		}
		if m.Source == source {
			rounds, texts = append(rounds, round), append(texts, m.Text)
		}
	}
	return rounds, texts
}

func TestPlanRules(t *testing.T) {
	add := func(p *Plan) error { _, err := p.Add(1, "mine"); return err }
	setCheck := func(check string) func(*Plan) error { return func(p *Plan) error { return p.SetCheck(1, check) } }
	for name, c := range map[string]struct {
		moves []any
		want  string
	}{
		"completing starts the next": {[]any{write("a", "b", "c"), complete(1)}, "1 a() completed; 2 b() in_progress; 3 c() pending"},
		"ids follow id, then content, and are never reused": {
			[]any{write("a", "b", "c"), write("b", "x:::1", "d")}, "2 b() pending; 1 x() pending; 4 d() pending"},
		"twins keep an id each":         {[]any{write("a", "a"), write("a", "a", "a")}, "1 a() pending; 2 a() pending; 3 a() pending"},
		"a failing check holds":         {[]any{write("a:f", "b"), complete(1)}, "1 a(f) in_progress failing; 2 b() pending"},
		"a passing check verifies":      {[]any{write("a:f"), complete(1), "+f", complete(1)}, "1 a(f) verified"},
		"todo_write runs checks too":    {[]any{write("a:f:completed", "b:true:completed")}, "1 a(f) in_progress failing; 2 b(true) verified"},
		"an omitted check stays":        {[]any{write("a:f"), write("a::completed")}, "1 a(f) in_progress failing"},
		"a refusal is no failure":       {[]any{write("a:refused"), complete(1), write("a:true:completed")}, "1 a(true) verified"},
		"a swap only claims":            {[]any{write("a:f"), complete(1), write("a:true"), complete(1)}, "1 a(true) completed was f"},
		"a removal only claims":         {[]any{write("a:f"), complete(1), write("a"), complete(1)}, "1 a() completed was f"},
		"two swaps hide nothing":        {[]any{write("a:f"), complete(1), write("a:g"), complete(1), write("a:true:completed")}, "1 a(true) completed was f"},
		"swapping back mends it":        {[]any{write("a:f"), complete(1), write("a:true"), "+f", write("a:f:completed")}, "1 a(f) verified"},
		"the user accepts a swap":       {[]any{write("a:f"), complete(1), write("a:true"), complete(1), setCheck("true")}, "1 a(true) verified"},
		"a failed step is not lost":     {[]any{write("a:f"), complete(1), write("other:true:completed")}, "1 a(f) in_progress failing; 2 other(true) verified"},
		"a new check must pass":         {[]any{write("a:true:completed"), write("a:f:completed")}, "1 a(f) in_progress failing"},
		"the user's check is fixed":     {[]any{write("a"), setCheck("f"), write("a:true:completed"), write()}, "1 a(f) in_progress failing"},
		"a late check runs at last":     {[]any{write("a::completed"), setCheck("f")}, "1 a(f) in_progress failing"},
		"later changes reopen a step":   {[]any{write("a:f", "b"), "+f", complete(1), "-f", complete(2)}, "1 a(f) in_progress failing; 2 b() completed"},
		"a failing test may come first": {[]any{write("test:! f", "b:f"), complete(1), "+f", complete(2)}, "1 test(! f) verified; 2 b(f) verified"},
		"but other work must stay true": {[]any{write("a:! f", "b:f"), complete(1), "+f", complete(2)}, "1 a(! f) in_progress failing; 2 b(f) verified"},
		"a broken step is not dropped": {
			[]any{"+f", write("a:f:completed"), "-f", write("b::completed")}, "1 a(f) in_progress failing; 2 b() completed"},
		"a broken step's check is not swapped unseen": {
			[]any{"+f", write("a:f:completed"), "-f", write("a:true:completed")}, "1 a(true) completed was f"},
		"a sound step may be dropped": {[]any{"+f", write("a:f:completed"), "+x", write("b::completed")}, "2 b() completed"},
		"a stale write keeps an addition": {
			[]any{write("a", "b"), add, write("a::completed", "b")}, "1 a() completed; 3 mine() pending; 2 b() pending"},
		"a stale write keeps a rewording": {
			[]any{write("a"), func(p *Plan) error { return p.Reword(1, "better") }, write("a::completed")}, "1 better() completed"},
		"a stale write keeps a deletion": {
			[]any{write("a", "b"), func(p *Plan) error { return p.Delete(1) }, write("a", "b"), write("a:::1", "b")}, "2 b() pending"},
		"a stale write keeps the order": {
			[]any{write("a", "b"), func(p *Plan) error { return p.Move(2, 0) }, write("a", "b", "c")}, "2 b() pending; 1 a() pending; 3 c() pending"},
		"a deletion is undone": {
			[]any{write("a:f", "b"), func(p *Plan) error { was := p.Steps[0]; _ = p.Delete(1); return p.Restore(was, 0) }}, "1 a(f) pending; 2 b() pending"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if w.play(c.moves...); w.summary() != c.want {
				t.Errorf("got  %s\nwant %s", w.summary(), c.want)
			}
		})
	}
}

func TestTheReminderGapDoublesAndResets(t *testing.T) {
	w := newWorld(t)
	work := func(n int) []any { return slices.Repeat([]any{"+x"}, n) }
	w.play(slices.Concat([]any{write("a::in_progress", "b")}, work(21), []any{complete(1)}, work(3), []any{complete(2)})...)
	rounds, texts := w.told("reminder")
	if !slices.Equal(rounds, []int{4, 10, 22, 26}) || texts[0] != "<reminder>Update your todos.</reminder>\nGoal: Feed the heron.\nCurrent step: 1. a" {
		t.Errorf("got %v %q", rounds, texts)
	}
}

func TestOpenStepsSendTheModelBackOnceForEachAdvance(t *testing.T) {
	w := newWorld(t)
	w.play(write("a", "b"), "", complete(1), "", "")
	if rounds, _ := w.told(source); !slices.Equal(rounds, []int{2, 4}) {
		t.Errorf("told after rounds %v", rounds)
	}
}

func TestEachStaleCheckRunsOnceMore(t *testing.T) {
	w := newWorld(t)
	w.play("+f", "+g", write("a:f:completed", "b:f:completed", "c:g"), "+x", complete(3))
	if want := []string{"f", "f", "g", "f"}; !slices.Equal(w.checks, want) {
		t.Errorf("ran %v", w.checks)
	}
}

func TestRechecksGetThreeTries(t *testing.T) {
	w := newWorld(t)
	w.play(append([]any{write("a:f")}, slices.Repeat([]any{"+f", complete(1), "-f", ""}, 6)...)...)
	if rounds, _ := w.told(source); len(rounds) != 3 || w.summary() != "1 a(f) in_progress failing" {
		t.Errorf("told after rounds %v: %s", rounds, w.summary())
	}
}

func TestTheModelHearsOfAnEditOnce(t *testing.T) {
	w := newWorld(t)
	w.play(write("a::completed", "b"), func(p *Plan) error { return p.Delete(2) }, "+x", "+y")
	if _, texts := w.told(source); !slices.Equal(texts, []string{"The user deleted step 2. Follow the plan as it now is:\n1. [completed] a"}) {
		t.Errorf("got %q", texts)
	}
}

func TestANewRequestStartsAFreshList(t *testing.T) {
	w := newWorld(t)
	w.play(write("a::completed"))
	w.play(write("a"))
	w.play()
	if w.summary() != "2 a() pending" {
		t.Error(w.summary())
	}
}

var spellings = map[string]string{
	`[{"content":"鹭","status":"pending"}]`:                                                                  "[{0 鹭  pending}]",
	`"[{\"content\":\"鹭\",\"status\":\"pending\",\"id\":\"7\"}]"`:                                           "[{7 鹭  pending}]",
	`"[{'content': \"it's (True)\", 'status': 'blocked', 'check': None,},]"`:                                "[{0 it's (True)  blocked}]",
	`"({'content': '\\u9e6d\\'s \\d', 'status': 'pending', 'id': 2, 'check': 'a\\nb', 'priority': True},)"`: "[{2 鹭's \\d a\nb pending}]",
	`"no["`:             "todos must be a list or JSON array string",
	`"[{'content': 'a"`: "todos must be a list or JSON array string",
	`"{\"a\":1}"`:       "todos must be a list",
	`5`:                 "todos must be a list",
	`null`:              "todos must be a list",
	`[{"step":"a","status":"cancelled","activeForm":"Doing a"}]`: "[{0 a  blocked}]",
	`[{"content":"a","status":"pending","test":"make"}]`:         `todos[0] has no field "test": the fields are content, status, check and id`,
	`["x"]`:                             "todos[0] must be an object",
	`[{"content":"a"}]`:                 "todos[0] missing 'content' or 'status'",
	`[{"content":"a","status":"done"}]`: "todos[0] has invalid status 'done'",
}

func TestSpellingsOfTodos(t *testing.T) {
	for sent, want := range spellings {
		items, err := parseItems(json.RawMessage(`{"todos":` + sent + `}`))
		if got := fmt.Sprint(items); got != want && fmt.Sprint(err) != want {
			t.Errorf("%s gave %s, %v", sent, got, err)
		}
	}
}

func TestTheModelIsToldWhenNoStepIsInProgress(t *testing.T) {
	for status, want := range map[string]bool{"pending": true, "in_progress": false, "completed": false} {
		w := newWorld(t)
		w.play(write("a::" + status))
		if result := w.thread.Messages()[2].Text; strings.Contains(result, "No step is in progress") != want {
			t.Errorf("%s gave %q", status, result)
		}
	}
}

func TestCompletingAStepCountsThoughAnotherWasDropped(t *testing.T) {
	w := newWorld(t)
	w.play(write("a::completed", "b", "c"), "", write("b::completed", "c"))
	if told := strings.Count(fmt.Sprint(w.thread.Messages()), "steps still open"); told != 2 {
		t.Errorf("told %d times", told)
	}
}

func (w *world) replies() (n int) {
	for _, m := range w.thread.Messages() {
		if m.Role == agent.RoleAssistant {
			n++
		}
	}
	return n
}

func TestClosingTheLastStepCostsNoRound(t *testing.T) {
	saying := func(text string, calls ...agent.Call) agent.Message { return agent.Message{Text: text, Calls: calls} }
	for name, c := range map[string]struct {
		moves   []any
		replies int
		want    string
	}{
		"the model just answers":     {[]any{"+f", ""}, 3, "1 a(f) verified"},
		"its answer has the update":  {[]any{"+f", saying("All done.", complete(1))}, 3, "1 a(f) verified"},
		"a lead-in is no answer":     {[]any{"+f", saying("Now the plan:", complete(1))}, 4, "1 a(f) verified"},
		"a failed call must be seen": {[]any{"+f", saying("All done.", complete(9), complete(1))}, 4, "1 a(f) verified"},
		"a failure sends it back":    {[]any{"+x", "", "+f", ""}, 5, "1 a(f) verified"},
		"but not with nothing new":   {[]any{"+x", "", ""}, 4, "1 a(f) in_progress failing"},
	} {
		w := newWorld(t)
		w.worked = true
		w.play(append([]any{write("a:f:in_progress")}, c.moves...)...)
		if w.replies() != c.replies || w.summary() != c.want {
			t.Errorf("%s: %d replies, and %s", name, w.replies(), w.summary())
		}
	}
}

func TestAVerdictHoldsOnlyForTheFilesThatItWasAbout(t *testing.T) {
	w := newWorld(t)
	w.play("+f", write("a:g"), write("a:f:completed"))
	p := Load(w.thread)
	if s := p.Steps[0]; s.Proof != Passed || s.Earlier != "g" || !strings.Contains(fmt.Sprint(w.thread.Messages()), "output of f") {
		t.Errorf("got %+v", s)
	}
	version := p.PassedAt(1)
	p.SetVerdict(1, "f", Pass{}, Verdict{Proof: Proved})
	p.SetVerdict(1, "g", Pass{}, Verdict{Proof: Doubtful, Why: "another check"})
	p.MarkStale(version + 1)
	if s := p.Steps[0]; s.Verified || !s.Stale || s.Proof != "" || s.Standing != Proved {
		t.Errorf("after a change: %+v", s)
	}
	p.MarkStale(version)
	if s := p.Steps[0]; !s.Verified || s.Proof != Proved || len(p.StepsWithoutProof()) > 0 {
		t.Errorf("after the change was undone: %+v", s)
	}
}
