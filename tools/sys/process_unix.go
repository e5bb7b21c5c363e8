//go:build unix

package sys

import (
	"os/exec"
	"syscall"
)

// IgnoreTerminal keeps the terminal's ctrl+c from a command that has yet to start.
func IgnoreTerminal(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
