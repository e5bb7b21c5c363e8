package commit

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/todo/internal/todotest"
)

// BenchmarkFiveCommitsOn100000Files reports the CPU time of five commits, children included, beside that of git add and git commit.
func BenchmarkFiveCommitsOn100000Files(b *testing.B) {
	r := newRepo(b, "git init -q; git config gc.auto 0; git config maintenance.auto false")
	for i := range 100_000 {
		dir := fmt.Sprint(r.Root, "/", i/100)
		todotest.Check(os.MkdirAll(dir, 0o755))
		todotest.Check(os.WriteFile(fmt.Sprint(dir, "/", i), []byte(fmt.Sprintln(i%1000)), 0o644))
	}
	r.Sh("sleep 1; git add .; git commit -qm start")
	var ours, gits time.Duration
	for b.Loop() {
		for range 5 {
			r.steps("echo step >> 0/0")
		}
		ours += cpuOf(func() { r.commit() })
		gits += cpuOf(func() { r.Sh("for i in 1 2 3 4 5; do echo git >> 0/1; git add 0/1; git commit -qm git; done") })
	}
	r.Want("git status --porcelain", "")
	b.ReportMetric(ours.Seconds()/float64(b.N), "cpu-s")
	b.ReportMetric(ours.Seconds()/gits.Seconds(), "x-git")
}

func cpuOf(do func()) time.Duration {
	used := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			todotest.Check(syscall.Getrusage(who, &usage))
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	before := used()
	do()
	return used() - before
}
