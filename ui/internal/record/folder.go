package record

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/agent/history"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/ui/internal/config"
)

// folderKey holds the path of the project that a folder of conversations belongs to.
const folderKey = "folder"

func folderOf(dir history.Dir) (path string) {
	stored, _ := dir.Get(context.Background(), folderKey)
	_ = json.Unmarshal(stored, &path) // older conversations lack it
	return path
}

// NoteFolder notes which project the conversation belongs to, so that it is found after a rename. Call it before anything is stored.
func (r *Record) NoteFolder() error { return noteFolder(r.dir, r.project) }

func noteFolder(dir history.Dir, project string) error {
	if folderOf(dir) == project {
		return nil
	}
	path, _ := json.Marshal(project)
	return dir.Put(context.Background(), folderKey, path)
}

// followRename looks for a conversation that dir lacks among the other projects'. If its project is
// gone, the project has been renamed, and all its conversations move to dir.
// Otherwise the error says where it belongs.
func followRename(dir history.Dir, project, id string) error {
	holds := func(dir history.Dir) bool {
		_, err := os.Lstat(filepath.Join(string(dir), id+".jsonl"))
		return err == nil
	}
	if id == "" || filepath.Base(id) != id || holds(dir) {
		return nil
	}
	parent := filepath.Dir(string(dir))
	entries, _ := os.ReadDir(parent) // there may be no project yet
	for _, entry := range entries {
		other := history.Dir(filepath.Join(parent, entry.Name()))
		if !holds(other) {
			continue
		}
		folder := folderOf(other)
		if folder == "" {
			return fmt.Errorf("%w %q. It belongs to another folder, and is stored in %s. If this is that folder, renamed, move what is stored there to %s", ErrNone, id, other, dir)
		}
		if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w %q. It belongs to %s: run cairn there", ErrNone, id, folder)
		}
		if err := moveInto(string(other), string(dir)); err != nil {
			return notice.New("conversation %s: %w", id, err)
		}
		return noteFolder(dir, project)
	}
	return nil
}

// moveInto moves what is in one folder of conversations into another, which may be in use already.
// A name that both have is a snapshot of the same bytes, or a note on the project, and the new one's stays.
func moveInto(from, to string) error {
	if os.Rename(from, to) == nil {
		return nil
	}
	var stored, logs []string
	err := fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o700)
		case filepath.Ext(name) == ".jsonl":
			logs = append(logs, name)
		default:
			stored = append(stored, name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// The logs come last, and nothing goes until all is there, so that a move which is cut short can be made again.
	for _, name := range append(stored, logs...) {
		if err := os.Link(filepath.Join(from, name), filepath.Join(to, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return os.RemoveAll(from)
}

// Folders returns the projects that have conversations.
func Folders(places config.Places) (folders []string) {
	parent := filepath.Join(places.StateDir, "projects")
	entries, _ := os.ReadDir(parent) // there may be no project yet
	for _, entry := range entries {
		if folder := folderOf(history.Dir(filepath.Join(parent, entry.Name()))); folder != "" {
			folders = append(folders, folder)
		}
	}
	return folders
}
