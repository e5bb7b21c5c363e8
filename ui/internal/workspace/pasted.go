package workspace

import "github.com/cairn/cairn/agent"

// NotePasted says that cairn has saved an image from the user's clipboard at path. A prompt may
// then attach it unasked, though it lies outside the project.
func (w *Workspace) NotePasted(path string) { w.pasted.Store(path, true) }

// readOf returns the call that attaches a file.
func (w *Workspace) readOf(file attachment) agent.Call {
	call := agent.NewCall("read", file)
	if _, pasted := w.pasted.Load(file.Path); pasted {
		call.Scopes = []agent.Scope{{Allow: []string{"read(" + file.Path + ")"}}}
	}
	return call
}
