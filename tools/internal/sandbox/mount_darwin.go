package sandbox

import (
	"errors"
	"os/exec"
)

func (*Mount) start(*exec.Cmd, limits) error { return errors.New("macOS has no mount namespaces") }

// Replaced reports whether a command has removed a folder of a copy, so that nothing shows through there.
func Replaced(string) bool { return false }
