package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkLongPlan has each step add a function and its test, with one check for them all.
// The model takes longer over a step than its proof does, as real ones do.
func BenchmarkLongPlan(b *testing.B) {
	for _, steps := range []int{50, 200} {
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			for b.Loop() {
				r := setUp(b)
				tally := b.TempDir() + "/runs"
				r.put("tests/all.sh", "echo run >> "+tally+"; for t in tests/test_*.sh; do . ./$t || exit 1; done")
				var titles []string
				replies := []reply{{}}
				for n := 1; n <= steps; n++ {
					titles = append(titles, fmt.Sprintf("Add f%d: sh tests/all.sh", n))
					replies = append(replies, together(write(fmt.Sprintf("f%d.sh", n), fmt.Sprintf("f() { v=%d; }\n", n)),
						write(fmt.Sprintf("tests/test_%d.sh", n), fmt.Sprintf(". ./f%d.sh && f && test $v = %[1]d\n", n)), complete(n)))
				}
				replies[0] = plan(titles...)
				runs, atAnswer := func() int { data, _ := os.ReadFile(tally); return bytes.Count(data, []byte("\n")) }, 0
				r.respond(func(request) (next reply) {
					if len(replies) == 0 {
						atAnswer = runs()
						return say("Done.")
					}
					time.Sleep(400 * time.Millisecond)
					next, replies = replies[0], replies[1:]
					return next
				})
				cmd := r.command("--mode", "auto", "--context", "10000000", "-p", "Do the task.")
				out := r.finish(0, cmd)
				b.ReportMetric(float64(strings.Count(out.stderr, "┃ ✓✓")), "proved")
				b.ReportMetric(float64(runs())/float64(steps), "runs/step")
				b.ReportMetric(float64(runs()-atAnswer), "runs-after-answer")
				b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MB")
			}
		})
	}
}
