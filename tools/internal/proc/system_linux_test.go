package proc

import (
	"bytes"
	"os/exec"
	"testing"
)

func TestAProcessKeepsItsMarkThroughExec(t *testing.T) {
	const again = `exec sh -c "$0" "$0"`
	p, err := Start(exec.Command("sh", "-c", again, again))
	if err != nil {
		t.Fatal(err)
	}
	defer p.Kill()
	missed := 0
	for range 200 {
		if !bytes.Contains(environOf(p.pid), []byte(p.mark)) {
			missed++
		}
	}
	// The wait is bounded, so a starved machine may miss once. With no wait, a third are missed.
	if missed > 1 {
		t.Errorf("the mark was missed %d times", missed)
	}
}

func TestAProcessWithNoEnvironmentIsNotWaitedFor(t *testing.T) {
	for _, env := range [][]string{{}, {"A=1"}} {
		cmd := exec.CommandContext(t.Context(), "sleep", "600")
		cmd.Env = env
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() })
		if environ, bare := environOf(cmd.Process.Pid), len(env) == 0; startedBare(cmd.Process.Pid) != bare || (len(environ) == 0) != bare {
			t.Errorf("a process started with %q was misread: %q", env, environ)
		}
	}
}
