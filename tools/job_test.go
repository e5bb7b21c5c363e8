package tools

import (
	"context"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func newJobKit(t *testing.T, ended func(Job)) (*Kit, *tooltest.Conversation) {
	kit, err := New(Config{Root: t.TempDir(), Spill: t.TempDir(), JobEnded: ended})
	tooltest.Must(t, err)
	t.Cleanup(kit.Close)
	return kit, tooltest.New(t, kit.Tools())
}

func TestAJobCanBeAwaitedUntilItPrintsALine(t *testing.T) {
	_, c := newJobKit(t, nil)
	c.OK("bash", args{"command": "echo booting; sleep 0.2; echo 'listening (on 80'; exec sleep 600", "background": true})
	c.OK("job", args{"id": 1, "until": "listening (on"}, "booting", "listening", "[Job 1 is still running]")
	c.OK("job", args{"id": 1, "until": "listening", "wait": 0.1}, "has not printed that")
	c.OK("bash", args{"command": "echo port 8080; exec sleep 600", "background": true})
	c.OK("job", args{"id": 2, "until": `ready|port \d+$`}, "[Job 2 is still running]")
}

func TestTheEndOfAJobIsToldOnce(t *testing.T) {
	ended := make(chan Job, 2)
	kit, c := newJobKit(t, func(job Job) { ended <- job })
	c.OK("bash", args{"command": "echo boom; exit 3", "background": true})
	tooltest.Equal(t, (<-ended).Exit, 3)
	c.OK("bash", args{"command": "true", "background": true})
	c.OK("job", args{"id": 2, "wait": 60}, "exit code 0")
	tooltest.Equal(t, kit.TakeJobNews(), "Job 1 (echo boom; exit 3) ended with exit code 3.\nboom")
	tooltest.Equal(t, kit.TakeJobNews(), "")
}

func TestARunningCommandCanBeSentToTheBackground(t *testing.T) {
	kit, c := newJobKit(t, nil)
	signal := make(chan struct{})
	close(signal)
	results, err := c.Prompt(BackgroundOn(context.Background(), signal), "go", tooltest.Call("bash", sh("echo early; exec sleep 600")))
	tooltest.Must(t, err)
	if results[0].Failed || !strings.Contains(results[0].Text, "background, as job 1") || !kit.Jobs()[0].Running {
		t.Errorf("got %+v", results[0])
	}
	c.OK("job", args{"id": 1, "until": "early"}, "early")
}

func TestAProcessThatACommandLeavesBehindCountsAsRunning(t *testing.T) {
	kit, err := New(Config{Root: t.TempDir(), Spill: t.TempDir()})
	tooltest.Must(t, err)
	defer kit.Close()
	kit.Shell(t.Context(), "true")
	tooltest.Equal(t, kit.HasRunningCommand(), false)
	kit.Shell(t.Context(), "sleep 600 >/dev/null 2>&1 &")
	tooltest.Equal(t, kit.HasRunningCommand(), true)
}
