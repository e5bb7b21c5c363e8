package proc

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/cairn/cairn/tools/sys"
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
		if !bytes.Contains(sys.EnvironOf(p.pid), []byte(p.mark)) {
			missed++
		}
	}
	// The wait is bounded, so a starved machine may miss once. With no wait, a third are missed.
	if missed > 1 {
		t.Errorf("the mark was missed %d times", missed)
	}
}
