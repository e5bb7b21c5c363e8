package grant

import (
	"context"
	"os/exec"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/proc"
)

// Kit is what the gate must know of a tools.Kit.
type Kit struct {
	Project files.Project
	// InPlace says that the project is a copy that commands find at the original's path.
	InPlace bool
	// Preview works out what a call of write or edit would change. It gives nil for any other tool.
	Preview func(context.Context, agent.Call) (*files.Change, error)
	// StartReader starts a program that is not to change the project, which confined enforces. Its
	// Env joins that of commands.
	StartReader func(cmd *exec.Cmd, confined bool) (*proc.Process, error)
}
