package grant

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
)

// Kit is what the gate must know of a tools.Kit.
type Kit struct {
	Project files.Project
	// Preview works out what a call of write or edit would change. It gives nil for any other tool.
	Preview func(context.Context, agent.Call) (*files.Change, error)
}
