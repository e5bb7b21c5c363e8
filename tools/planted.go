package tools

import (
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/tools/internal/sandbox"
	"github.com/cairn/cairn/tools/program"
)

// watcher keeps a [sandbox.Watch] for as long as any process from the sandbox is alive.
type watcher struct {
	mu             sync.Mutex // guards the rest
	roots, scripts []string
	watch          *sandbox.Watch
	// alive has, for each sandboxed command, a test of whether it or a child of it still runs.
	alive []func() bool
	// notes say what was taken back, until they are reported.
	notes []string
}

// launch calls start, which starts a sandboxed command, with the watch on.
func (w *watcher) launch(scripts []string, start func() (alive func() bool)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inspect()
	w.scripts = slices.Concat(scripts, program.Fallbacks())
	w.watch = sandbox.NewWatch(w.roots, w.scripts)
	if alive := start(); alive != nil {
		w.alive = append(w.alive, alive)
	}
}

// inspect takes back what was planted, and ends the watch if nothing can plant any more.
func (w *watcher) inspect() {
	if w.watch == nil {
		return
	}
	w.alive = slices.DeleteFunc(w.alive, func(alive func() bool) bool { return !alive() })
	w.notes = append(w.notes, w.watch.TakeBack()...)
	if len(w.alive) == 0 {
		w.watch = nil
	}
}

// permit lets a change through that the gate has judged, though a sandboxed command still runs.
// Call done once it has been made.
func (w *watcher) permit() (done func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inspect()
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.watch != nil {
			w.watch = sandbox.NewWatch(w.roots, w.scripts)
		}
	}
}

// TakeBackPlanted undoes what sandboxed commands did to git's hooks and settings and to the scripts
// of hooks, and says what that was, or returns "". The kit does this whenever a command ends. Call it
// before running a hook too, since a command may have left a process behind.
func (k *Kit) TakeBackPlanted() string {
	w := &k.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inspect()
	if len(w.notes) == 0 {
		return ""
	}
	notes := strings.ReplaceAll(strings.Join(w.notes, "; "), k.project.Root+"/", "")
	w.notes = nil
	return "A command in the sandbox may not change what runs outside it, so " + notes + "."
}
