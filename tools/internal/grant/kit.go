package grant

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
)

// Kit is what the gate must know of a tools.Kit, and that type does not export.
type Kit struct {
	Project files.Project
	// Preview works out what a call of write or edit would change.
	Preview func(context.Context, agent.Call) (*files.Change, error)
}

// Inside takes a *tools.Kit. Package tools sets it, since this one cannot import that.
var Inside func(kit any) Kit
