package workspace

import (
	"context"

	"github.com/cairn/cairn/tools/permit"
)

// NotePasted says that cairn has saved an image from the user's clipboard at path. A prompt may
// then attach it unasked, though it lies outside the project.
func (w *Workspace) NotePasted(path string) { w.pasted.Store(path, true) }

func (w *Workspace) approveIfPasted(ctx context.Context, path string) context.Context {
	if _, pasted := w.pasted.Load(path); pasted {
		return permit.Within(ctx, permit.Scope{Allow: []string{"read(" + path + ")"}})
	}
	return ctx
}
