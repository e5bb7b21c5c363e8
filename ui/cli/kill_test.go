package cli_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	kills    = flag.Int("kills", 40, "how often TestKilledAtAnyMoment kills cairn, rounded up to tens")
	killSeed = flag.Uint64("kill-seed", 1, "the seed for the moments of those kills")
)

const (
	killsPerTask = 10
	taskSteps    = 12
	// eventsPerStep is a little more than a step emits, so that a kill can fall anywhere in one.
	eventsPerStep = 20
	stalled       = "Waiting to be killed."
	noResult      = "Error: interrupted before a result was recorded"
)

func TestKilledAtAnyMoment(t *testing.T) {
	t.Parallel()
	for n := range (*kills + killsPerTask - 1) / killsPerTask {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			task := &killedTask{rig: newRig(t), random: rand.New(rand.NewPCG(*killSeed, uint64(n))), reported: map[string]string{}}
			task.respond(taskModel(reply{text: stalled, more: make(chan string)}))
			for range killsPerTask {
				task.runUntilKilled()
			}
			task.mu.Lock()
			task.answer = taskModel(say("Done."))
			task.mu.Unlock()
			// Only a plan that kept every update ends with 0.
			task.note(task.finish(0, task.command(task.args()...)))
			task.checkRequests()
			task.checkEffects()
		})
	}
}

// taskModel goes by the history alone, so a call that ran but was forgotten is made again, and shows in the log.
func taskModel(last reply) func(request) reply {
	return func(req request) reply {
		results, step := req.results(), 0
		var planning reply
		for _, m := range req.Messages {
			for _, c := range m.ToolCalls {
				if c.Function.Name == "write" {
					step++
				}
				if !strings.HasPrefix(c.Function.Name, "todo_") {
					continue
				}
				if planning.calls = nil; strings.HasPrefix(results[c.ID], noResult) {
					planning.calls = []object{{"name": c.Function.Name, "arguments": c.Function.Arguments}}
				}
			}
		}
		switch {
		case planning.calls != nil:
			return planning
		case len(results) == 0:
			var steps []string
			for i := range taskSteps {
				steps = append(steps, fmt.Sprint("Step ", i+1))
			}
			return plan(steps...)
		case step == taskSteps:
			return last
		}
		step++
		name := fmt.Sprint("file", step)
		return together(bash(fmt.Sprintf("echo %d-a >> log", step)), write(name, contentOf(name)), call("glob", "pattern", "*"),
			call("grep", "pattern", "-a", "path", "."), bash(fmt.Sprintf("echo %d-b >> log", step)), complete(step))
	}
}

func contentOf(name string) string { return strings.Repeat(name+"\n", 2000) }

func (r request) results() map[string]string {
	results := map[string]string{}
	for _, m := range r.Messages {
		if m.Role == "tool" {
			results[m.ToolCallID] = m.text()
		}
	}
	return results
}

// malformed says why a strict server would refuse the history, or returns "".
func (r request) malformed() string {
	var due, used []string
	for i, m := range r.Messages {
		switch {
		case m.Role == "tool" && (len(due) == 0 || due[0] != m.ToolCallID || m.text() == ""):
			return fmt.Sprintf("message %d is an empty or unexpected result", i)
		case m.Role == "tool":
			due = due[1:]
		case len(due) > 0:
			return fmt.Sprintf("message %d comes before the result of %s", i, due[0])
		}
		for _, c := range m.ToolCalls {
			if slices.Contains(used, c.ID) || !json.Valid([]byte(c.Function.Arguments)) {
				return fmt.Sprintf("call %s has a used id or broken arguments", c.ID)
			}
			due, used = append(due, c.ID), append(used, c.ID)
		}
	}
	if len(due) > 0 || r.Messages[len(r.Messages)-1].Role == "assistant" {
		return "it ends with nothing to answer"
	}
	return ""
}

type killedTask struct {
	*rig
	random *rand.Rand
	stored bool
	// reported holds the results that cairn showed as finished.
	reported map[string]string
}

func (k *killedTask) args() []string {
	args := []string{"--mode", "auto", "--no-sandbox", "--json", "-p", "Do the task."}
	if k.stored = k.stored || strings.Contains(k.cairn(0, "list").stdout, "Do the task."); k.stored {
		args = append(args, "--continue")
	}
	return args
}

// runUntilKilled kills cairn a random while after a random event, or after its start.
func (k *killedTask) runUntilKilled() {
	events, delay := max(0, k.random.IntN(eventsPerStep+2)-2), time.Duration(k.random.Int64N(int64(time.Millisecond)<<k.random.IntN(5)))
	var stdout, stderr bytes.Buffer
	cmd := k.command(k.args()...)
	cmd.Stderr = &stderr
	lines := bufio.NewReader(must(cmd.StdoutPipe()))
	k.ok(cmd.Start())
	for range events {
		line, err := lines.ReadString('\n')
		if stdout.WriteString(line); err != nil || strings.Contains(line, stalled) {
			break
		}
	}
	time.Sleep(delay)
	_ = cmd.Process.Kill()
	must(stdout.ReadFrom(lines))
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		k.t.Fatalf("cairn ended by itself (%v):\n%s%s", err, &stdout, &stderr)
	}
	whole := stdout.Bytes()[:bytes.LastIndexByte(stdout.Bytes(), '\n')+1]
	k.note(outcome{t: k.t, stdout: string(whole)})
}

func (k *killedTask) note(run outcome) {
	for _, result := range run.events("tool_result") {
		if k.reported[result["id"].(string)] = result["output"].(string); result["error"] == true {
			k.t.Errorf("a call failed: %v", result)
		}
	}
	for _, notice := range run.events("notice") {
		holds(k.t, notice["text"], "damaged") // a kill can cut the log's last line, and do no other harm
	}
}

func (k *killedTask) checkRequests() {
	last := k.last()
	for i, req := range k.sent() {
		if fault := req.malformed(); fault != "" {
			k.t.Errorf("request %d: %s", i, fault)
		}
		if n := len(req.Messages); n > len(last.Messages) || !reflect.DeepEqual(req.Messages, last.Messages[:n]) {
			k.t.Errorf("the last request does not extend request %d", i)
		}
	}
	results := last.results()
	for id, output := range k.reported {
		if results[id] != output {
			k.t.Errorf("%s ended with %q, but the model gets %q", id, output, results[id])
		}
	}
}

func (k *killedTask) checkEffects() {
	log, results := strings.Fields(k.get("log")), k.last().results()
	if len(slices.Compact(slices.Sorted(slices.Values(log)))) != len(log) {
		k.t.Errorf("a command ran twice: %q", log)
	}
	cut := 0
	for _, m := range k.last().Messages {
		for _, c := range m.ToolCalls {
			var args struct{ Command, Path, Content string }
			k.ok(json.Unmarshal([]byte(c.Function.Arguments), &args))
			finished := !strings.HasPrefix(results[c.ID], noResult)
			if !finished {
				cut++
			}
			if c.Function.Name == "bash" && finished && !slices.Contains(log, strings.Fields(args.Command)[1]) {
				k.t.Errorf("%q has a result, but did not run", args.Command)
			}
			if c.Function.Name == "write" && (finished || k.get(args.Path) != missing) && k.get(args.Path) != args.Content {
				k.t.Errorf("%s is missing or half written", args.Path)
			}
		}
	}
	for _, entry := range must(os.ReadDir(k.project)) {
		// A kill in the middle of a write leaves the copy that was to be renamed into place.
		if name := entry.Name(); name != "log" && !strings.HasPrefix(name, ".cairn-") && k.get(name) != contentOf(name) {
			k.t.Errorf("%s was left in the project", name)
		}
	}
	k.t.Logf("%d calls, %d of them cut off", len(results), cut)
}
