package cli_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"testing"
)

// realRig talks to the server that CAIRN_REAL_URL names. docs/real-model.md has the steps.
func realRig(t *testing.T) *rig {
	url := os.Getenv("CAIRN_REAL_URL")
	if url == "" {
		t.Skip("CAIRN_REAL_URL is not set")
	}
	r := newRig(t)
	r.config(fmt.Sprintf("model = %q\n[providers.real]\nbase_url = %q\nextra_body = { %s }",
		"real:"+cmp.Or(os.Getenv("CAIRN_REAL_MODEL"), "model"), url, os.Getenv("CAIRN_REAL_BODY")))
	r.env = append(r.env, "CAIRN_MODEL=")
	return r
}

// askReal lets the model edit the project and nothing else. However badly it does, the run must end in order.
func (r *rig) askReal(prompt string, rounds int, flags ...string) outcome {
	r.t.Helper()
	stdout, _ := r.command(append(flags, "--mode", "edits", "--json", "--max-rounds", fmt.Sprint(rounds), "-p", prompt)...).Output()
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
	return out
}

// A small model does not do as it is told every time.
const realTries = 8

func TestARealModelChangesAFile(t *testing.T) {
	r := realRig(t)
	for range realTries {
		out := r.askReal(`Call the write tool with path "note.txt" and content "hello".`, 1)
		if content := r.get("note.txt"); content != missing {
			holds(t, content, "hello")
			holds(t, out.events("tool_call"), "name:write", "content:"+content)
			holds(t, r.cairn(0, "diff").stdout, "note.txt", "+"+content)
			return
		}
	}
	t.Fatal("note.txt was never written")
}

func TestARealModelsFailedCallGoesBackToIt(t *testing.T) {
	r := realRig(t)
	for range realTries {
		failed := false
		for _, event := range r.askReal(`Call the read tool with path "nowhere.txt".`, 2).events("") {
			if failed = failed || event["error"] == true; failed && event["type"] == "usage" {
				r.askReal("Try another file.", 1, "--continue") // the server takes the stored history too
				return
			}
		}
	}
	t.Fatal("the model never answered a failed call")
}

// How well the job is done depends on the model, so that is only logged.
func TestARealModelTriesTheMainJob(t *testing.T) {
	const before = "def greet(name):\n    return \"Hello, \" + name\n\n\nprint(greet(\"world\"))\n"
	r := realRig(t)
	r.put("hello.py", before)
	r.askReal("Refactor hello.py: add type hints, docstrings, and a main guard", 10)
	t.Logf("hello.py:\n%s", r.get("hello.py"))
	r.cairn(0, "rewind", "p1")
	r.wantFile("hello.py", before)
}
