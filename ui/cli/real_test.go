package cli_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

type realTask struct {
	Name, Prompt, Check, Visible string
	Files                        map[string]string
}

// TestARealModelDoesSmallTasks is described in docs/real-model.md. How many tasks are solved depends
// on the model, so that is only logged. However badly it does, each run must end in order and rewind.
func TestARealModelDoesSmallTasks(t *testing.T) {
	url := os.Getenv("CAIRN_REAL_URL")
	if url == "" {
		t.Skip("CAIRN_REAL_URL is not set")
	}
	var list struct{ Task []realTask }
	if err := toml.Unmarshal(must(os.ReadFile("testdata/tasks.toml")), &list); err != nil {
		t.Fatal(err)
	}
	solved, tokens := make([]int, len(list.Task)), make([]int, len(list.Task))
	t.Cleanup(func() { t.Logf("%d tasks solved, with %d tokens", sum(solved), sum(tokens)) })
	for i, task := range list.Task {
		t.Run(task.Name, func(t *testing.T) {
			r := newRig(t)
			r.config(fmt.Sprintf("model = %q\nparallel = 1\n[providers.real]\nbase_url = %q\nextra_body = { %s }",
				"real:"+cmp.Or(os.Getenv("CAIRN_REAL_MODEL"), "model"), url, os.Getenv("CAIRN_REAL_BODY")))
			r.env = append(r.env, "CAIRN_MODEL=")
			for name, content := range task.Files {
				r.put(name, content)
			}
			tokens[i] = r.askReal(task)
			hidden := exec.Command("bash", "-c", task.Check)
			hidden.Dir, hidden.Env = r.project, slices.Concat(r.env, []string{"PYTHONDONTWRITEBYTECODE=1"})
			if hidden.Run() == nil {
				solved[i] = 1
			}
			t.Log("solved:", solved[i] == 1)
			r.cairn(0, "rewind", "p1")
			for name, content := range task.Files {
				r.wantFile(name, content)
			}
		})
	}
}

// askReal runs a task in the sandbox, and returns the tokens that it took.
func (r *rig) askReal(task realTask) (tokens int) {
	args := []string{"--mode", "auto", "--json", "--max-rounds", "10", "-p", task.Prompt}
	if attempts := os.Getenv("CAIRN_REAL_ATTEMPTS"); attempts != "" {
		args = append(args, "--attempts", attempts, "--check", task.Visible)
	}
	stdout, _ := r.command(args...).Output()
	out := outcome{t: r.t, stdout: string(stdout)}
	for _, event := range out.events("") {
		if slices.Contains([]any{"tool_call", "tool_result", "retry", "notice", "done"}, event["type"]) {
			r.t.Logf("%.400v", event)
		}
	}
	done := out.events("done")
	if len(done) != 1 || done[0]["reason"] == "error" || len(out.events("tool_call")) != len(out.events("tool_result")) {
		r.t.Fatalf("the run did not end in order: %v", done)
	}
	for _, usage := range out.events("usage") {
		tokens += int(usage["input"].(float64) + usage["output"].(float64))
	}
	return tokens
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}
