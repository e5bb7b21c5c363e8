package sys

import (
	"os/exec"
	"testing"
)

func TestAProcessWithNoEnvironmentIsNotWaitedFor(t *testing.T) {
	for _, env := range [][]string{{}, {"A=1"}} {
		cmd := exec.CommandContext(t.Context(), "sleep", "600")
		cmd.Env = env
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() })
		if environ, bare := EnvironOf(cmd.Process.Pid), len(env) == 0; startedBare(cmd.Process.Pid) != bare || (len(environ) == 0) != bare {
			t.Errorf("a process started with %q was misread: %q", env, environ)
		}
	}
}
