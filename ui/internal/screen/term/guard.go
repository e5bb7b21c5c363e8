package term

import (
	"os"
	"os/exec"
	"runtime/debug"
	"syscall"
)

// The first line that the guard reads is the start of a crash report; after kill -9 there is none.
const guardScript = `trap '' TTOU
read -r first
[ "$first" = dismissed ] && exit
stty sane <&3
printf '%s%s\n' "$1" "$first" >&3
exec cat >/dev/null`

// guard starts a process that restores the terminal if this one dies without doing so, as it does
// after a panic in a goroutine that nobody recovers. It is a courtesy: without it, cairn still runs.
func guard(terminal *os.File) (dismiss func()) {
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return func() {}
	}
	// So small a buffer holds the crash report up until the guard has done its work.
	_ = syscall.SetsockoptInt(ends[0], syscall.SOL_SOCKET, syscall.SO_SNDBUF, 1)
	ours, theirs := os.NewFile(uintptr(ends[0]), "guard"), os.NewFile(uintptr(ends[1]), "guard")
	cmd := exec.Command("/bin/sh", "-c", guardScript, "cairn-guard", leaveModes)
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	cmd.Stdin, cmd.ExtraFiles, cmd.SysProcAttr = theirs, []*os.File{terminal}, &syscall.SysProcAttr{Setpgid: true}
	if cmd.Start() == nil {
		_ = debug.SetCrashOutput(ours, debug.CrashOptions{})
	}
	_ = theirs.Close()
	return func() {
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{})
		_, _ = ours.WriteString("dismissed\n")
		_, _ = ours.Close(), cmd.Wait()
	}
}
