package tools

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

func sh(command string) args { return args{"command": command} }

// strays starts children that are hard to find: one in the background, one in a process group of
// its own, one that ignores SIGTERM, and one in a session of its own where there is setsid.
const strays = `sleep 600 & echo $! >> pids
(set -m; sleep 600 & echo $! >> pids)
(trap '' TERM; sleep 600 & echo $! >> pids)
$(command -v setsid) sleep 600 & echo $! >> pids
`

func awaitStrays(t *testing.T, root string) []string {
	var pids []string
	tooltest.Until(t, "the children have started", func() bool {
		pids = strings.Fields(tooltest.Get(root + "/pids"))
		return len(pids) == 4
	})
	return pids
}

func noStrays(t *testing.T, root string) {
	for _, pid := range awaitStrays(t, root) {
		tooltest.Until(t, pid+" has gone", func() bool { return !tooltest.Alive(pid) })
	}
}

func TestBashReportsBothStreamsAndTheExitCode(t *testing.T) {
	t.Setenv("MODEL_KEY", "hunter2")
	p := open(t, Config{Root: tooltest.Tree(t, tree{"sub/f": "one\n"}), Env: []string{"MODEL_KEY="}})
	result := p.Run("bash", args{"command": "cat f; echo oops >&2; exit 7", "cwd": "sub"})
	tooltest.Equal(t, result.Text, "one\noops\n[exit code 7]")
	tooltest.Equal(t, result.Metadata["exit"], any(7))
	tooltest.Equal(t, result.Failed, true)
	tooltest.Equal(t, p.OK("bash", sh("printf %s $MODEL_KEY")), "(no output)")
	p.Fails("bash", sh("kill -9 $$"), "137")
	p.Fails("bash", args{"command": "true", "cwd": "nope"}, "Error: cwd nope")
	tooltest.Equal(t, p.kit.Shell(t.Context(), "echo mine").Output, "mine")
}

func TestNothingWaitsForAPerson(t *testing.T) {
	tooltest.Home(t)
	p := newProject(t, tree{"f": ""})
	p.Fails("bash", sh("read x </dev/tty"))
	p.Fails("bash", sh("read x"))
	p.Fails("bash", sh("git init -q && git add f && git commit"), "empty commit message")
	p.OK("bash", sh("git commit -qm first && git -p log"), "first")
}

func TestChildrenLeftRunningLastUntilClose(t *testing.T) {
	p := newProject(t, nil)
	p.OK("bash", sh(strays+"echo hi"), "hi")
	p.OK("bash", sh("while echo more; do sleep 0.01; done & echo $! > talker; echo hi"), "hi")
	p.OK("bash", sh("sleep 0.1; kill -0 $(cat pids talker)"))
	p.kit.Close()
	noStrays(t, p.root)
	p.Fails("bash", sh("true"), "closing")
}

func TestATimeoutEndsEverythingAndKeepsTheOutput(t *testing.T) {
	p := newProject(t, nil)
	p.Fails("bash", args{"command": strays + "echo kept; sleep 600 | cat", "timeout": 1}, "kept", "Timed out")
	if progress := tooltest.Events[agent.ProgressEvent](p.Conversation); len(progress) != 1 || progress[0].Text != "kept" {
		t.Errorf("progress was %v", progress)
	}
	noStrays(t, p.root)
}

func TestAnInterruptEndsEverythingAndKeepsTheOutput(t *testing.T) {
	p := newProject(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan agent.Result)
	go func() { done <- p.kit.Shell(ctx, "echo kept\n"+strays+"sleep 600 | cat") }()
	awaitStrays(t, p.root)
	cancel()
	tooltest.Equal(t, (<-done).Output, "kept\n[Interrupted, and was stopped]")
	noStrays(t, p.root)
}

func TestCommandsEndWhenTheProgramIsKilled(t *testing.T) {
	if root := os.Getenv("DOOMED_ROOT"); root != "" {
		kit, err := New(Config{Root: root})
		tooltest.Must(t, err)
		kit.Shell(t.Context(), strays+"sleep 600")
		return
	}
	root := t.TempDir()
	doomed := exec.Command(os.Args[0], "-test.run", t.Name())
	doomed.Env = append(os.Environ(), "DOOMED_ROOT="+root)
	tooltest.Must(t, doomed.Start())
	awaitStrays(t, root)
	tooltest.Must(t, doomed.Process.Kill())
	_ = doomed.Wait()
	noStrays(t, root)
}

func TestAFloodKeepsHeadAndTailInACappedFile(t *testing.T) {
	p := newProject(t, nil)
	out := p.OK("bash", sh("echo first; yes 汉字 | head -c 42000000; echo last"), "first\n汉字", "汉字\nlast", "first 32 MB")
	info, err := os.Stat(spillName.FindString(out))
	tooltest.Must(t, err)
	tooltest.Equal(t, info.Size(), maxSpillFile)
	tooltest.Equal(t, len(out) <= defaultLimit && !strings.Contains(out, "\uFFFD"), true)
	log := spillName.FindString(p.OK("bash", sh("seq 50000"), "1\n2\n", "\n50000"))
	tooltest.Equal(t, tooltest.Get(log), tooltest.Sh(t, ".", "seq 50000"))
}

func TestJobs(t *testing.T) {
	p := newProject(t, nil)
	p.OK("bash", args{"command": "echo one; until test -e go; do sleep 0.01; done; echo two; exit 3", "background": true}, "job 1", "stop")
	p.OK("bash", args{"command": strays + "sleep 600", "background": true}, "job 2")
	log := p.kit.Jobs()[0].Log
	tooltest.Until(t, "the job has spoken", func() bool { return tooltest.Get(log) == "one\n" })
	tooltest.Equal(t, p.OK("job", args{"id": 1}), "one\n[Job 1 is still running]")
	tooltest.Put(t, p.root+"/go", "")
	tooltest.Equal(t, p.Fails("job", args{"id": 1, "wait": 30}), "two\n[Job 1 ended with exit code 3]")
	tooltest.Equal(t, tooltest.Get(log), "one\ntwo\n")
	if jobs := p.kit.Jobs(); jobs[0].Running || jobs[0].Exit != 3 || !jobs[1].Running {
		t.Errorf("got %+v", jobs)
	}
	awaitStrays(t, p.root)
	p.OK("job", args{"id": 2, "stop": true}, "stopped")
	noStrays(t, p.root)
	p.Fails("job", args{"id": 3}, "no job 3")
}

func BenchmarkFlood(b *testing.B) {
	p := newProject(b, nil)
	b.ReportAllocs()
	for b.Loop() {
		p.OK("bash", sh("yes 0123456789 | head -c 200000000; echo last"), "last")
	}
}
