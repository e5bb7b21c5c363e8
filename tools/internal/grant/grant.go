// Package grant carries the terms on which a call was permitted down to its tool.
package grant

import (
	"context"

	"github.com/cairn/cairn/tools/internal/files"
)

// Grant is what the gate decided. The zero value, which a tool gets when there is no gate, limits nothing.
type Grant struct {
	// Path is the resolved path that was judged. The tool uses no other.
	Path string
	// Change is the change that the user approved, to be made in place of the call's own.
	Change *files.Change
	// Hide reports whether a file must stay out of listings and searches.
	Hide func(path string) bool
	// Sandbox confines a command.
	Sandbox bool
	// ReadOnly keeps a confined command from changing the project.
	ReadOnly bool
	// Isolated keeps a command from every server that it did not start itself.
	Isolated bool
	// Scripts are the files that hooks run, which a confined command may not change.
	Scripts []string
}

type key struct{}

// With returns a context that carries g.
func With(ctx context.Context, g Grant) context.Context { return context.WithValue(ctx, key{}, g) }

// From returns the grant in ctx.
func From(ctx context.Context) Grant {
	g, _ := ctx.Value(key{}).(Grant)
	return g
}

// Hides reports whether path must stay out of listings and searches.
func (g Grant) Hides(path string) bool { return g.Hide != nil && g.Hide(path) }
