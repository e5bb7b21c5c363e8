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
	if missed > 0 {
		t.Errorf("the mark was missed %d times", missed)
	}
}
