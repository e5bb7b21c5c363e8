package lsp

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/tools/internal/files"
)

const (
	maxFile = 1 << 20
	// maxOpen is how many files a server keeps open. The one that was used longest ago makes room.
	maxOpen = 40
	// maxWatched is how many files are looked at for changes that no edit made.
	maxWatched = 20_000
	// A server has this long to find a file's old errors: while it loads the project, and once it has.
	loadPatience, filePatience = 2 * time.Minute, 5 * time.Second
	// Errors come in waves, so it must then have been silent for this long.
	oldQuiet = 300 * time.Millisecond
)

// manifests say how a project is built, and so what is an error in it.
var manifests = strings.Fields(`go.mod go.sum go.work Cargo.toml Cargo.lock package.json tsconfig.json jsconfig.json
	pyproject.toml pyrightconfig.json compile_commands.json compile_flags.txt`)

// worker does a member's jobs, for one run of its server.
type worker struct {
	*member
	*client
	// stamps has the files as they were when last looked at. It is nil until then.
	stamps map[string]stamp
}

type stamp struct{ size, modified int64 }

// textOf returns nil for a file that no server is given.
func textOf(path string) (text *string, exists bool) {
	info, err := os.Stat(path)
	if err != nil || info.Size() > maxFile {
		return nil, !errors.Is(err, fs.ErrNotExist)
	}
	data, err := files.ReadAll(path)
	if err != nil || !utf8.Valid(data) {
		return nil, true
	}
	return new(strings.TrimPrefix(string(data), "\ufeff")), true
}

// do first lets the server find the errors that were there before, and only then gives it the edit.
func (w *worker) do(ctx context.Context, j *job) {
	isFirst, moved := w.stamps == nil, false
	if isFirst || j.after != nil {
		moved = w.followDisk(ctx)
	}
	opened := j.before != nil && w.show(j.path, *j.before)
	if opened || moved || isFirst {
		w.ask(ctx)
		w.settle(ctx, isFirst, func() bool { return !opened || w.documents[j.path].answered == w.documents[j.path].version })
		w.update(func() {
			for path, d := range w.documents {
				if moved || opened && path == j.path {
					d.absorb()
				}
			}
		})
	}
	if j.after == nil {
		return
	}
	w.show(j.path, *j.after)
	w.update(func() {
		d := w.documents[j.path]
		d.known, j.version = true, d.version // a new file had no errors
	})
	if j.before == nil {
		w.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": uriOf(j.path), "type": created}}})
	}
	if w.wantsSaves {
		w.notify("textDocument/didSave", object{"textDocument": object{"uri": uriOf(j.path)}})
	}
	w.ask(ctx)
}

// ask requests the errors of the open files, in the background, from a server that does not send them by itself.
func (w *worker) ask(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.canBeAsked || w.tells {
		return
	}
	for path, d := range w.documents {
		version := d.version
		go func() {
			var answer struct{ Items []diagnostic }
			if w.conn.Call(ctx, "textDocument/diagnostic", object{"textDocument": object{"uri": uriOf(path)}}, &answer) == nil {
				w.published(path, version, answer.Items, false)
			}
		}()
	}
}

func (w *worker) settle(ctx context.Context, isFirst bool, answered func() bool) {
	w.update(func() { w.lastWord = time.Now() })
	patience := filePatience
	if isFirst {
		patience *= 6
	}
	loading, cancel := context.WithTimeout(ctx, loadPatience)
	defer cancel()
	answering, cancel := context.WithTimeout(loading, patience)
	defer cancel()
	w.await(answering, 0, func() bool { return answered() || isFirst && len(w.busy) > 0 })
	w.await(loading, oldQuiet, func() bool { return len(w.busy) == 0 })
	w.await(answering, oldQuiet, answered)
}

// show gives the server a file's text, and reports whether that was news to it.
func (w *worker) show(path, text string) bool {
	var version int
	var oldest string
	w.update(func() {
		d := w.documents[path]
		if d == nil {
			d = &document{}
			w.documents[path] = d
		}
		d.used = time.Now()
		if d.version == 0 || d.text != text {
			d.version++
			d.text, version = text, d.version
		}
		if len(w.documents) > maxOpen {
			oldest = slices.MinFunc(slices.Collect(maps.Keys(w.documents)), func(a, b string) int { return w.documents[a].used.Compare(w.documents[b].used) })
		}
	})
	if oldest != "" {
		w.shut(oldest)
	}
	if version != 0 {
		w.send(path, text, version)
	}
	return version != 0
}

func (w *worker) shut(path string) {
	w.update(func() { delete(w.documents, path) })
	w.notify("textDocument/didClose", object{"textDocument": object{"uri": uriOf(path)}})
}

// The protocol's kinds of change to a file.
const created, modified, deleted = 1, 2, 3

// followDisk tells the server what commands, rewinds and the user have changed, and reports whether there was any.
func (w *worker) followDisk(ctx context.Context) (moved bool) {
	before, now := w.stamps, w.look(ctx)
	w.stamps = now
	var changes []object
	note := func(path string, kind int) {
		if editing, open := w.stateOf(path); before != nil && !editing && (!open || kind == deleted) {
			changes = append(changes, object{"uri": uriOf(path), "type": kind})
		}
	}
	for path, stamp := range now {
		if old, existed := before[path]; !existed {
			note(path, created)
		} else if old != stamp {
			note(path, modified)
		}
	}
	for path := range before {
		if _, exists := now[path]; !exists {
			note(path, deleted)
		}
	}
	var open []string
	w.update(func() { open = slices.Collect(maps.Keys(w.documents)) })
	for _, path := range open {
		text, _ := textOf(path)
		if editing, _ := w.stateOf(path); editing {
			continue
		}
		if text == nil {
			w.shut(path)
			moved = true
		} else if w.differs(path, *text) {
			moved = w.show(path, *text) || moved
		}
	}
	if len(changes) > 0 {
		w.notify("workspace/didChangeWatchedFiles", object{"changes": changes})
	}
	return moved || len(changes) > 0
}

func (w *worker) stateOf(path string) (editing, open bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.editing[path] > 0, w.documents[path] != nil
}

func (w *worker) differs(path, text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.documents[path].text != text
}

func (w *worker) look(ctx context.Context) map[string]stamp {
	stamps, root := map[string]stamp{}, w.pool.root
	for path, entry := range w.pool.config.Kit.ForGate().Project.Walk(ctx, root) {
		if !w.server.takes(strings.TrimPrefix(path, root+"/")) && !slices.Contains(manifests, filepath.Base(path)) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			stamps[path] = stamp{info.Size(), info.ModTime().UnixNano()}
		}
		if len(stamps) == maxWatched {
			break
		}
	}
	return stamps
}
