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
	"github.com/cairn/cairn/ui/internal/config"
)

// folderKey holds the path of the project that a folder of conversations belongs to.
const folderKey = "folder"

func folderOf(dir history.Dir) (path string) {
	stored, _ := dir.Get(context.Background(), folderKey)
	_ = json.Unmarshal(stored, &path) // older conversations lack it
	return path
}

func noteFolder(dir history.Dir, project string) error {
	if folderOf(dir) == project {
		return nil
	}
	path, _ := json.Marshal(project)
	return dir.Put(context.Background(), folderKey, path)
}

// followRename looks for a conversation that dir lacks among the other projects'. If its project is
// gone and dir is still unused, the project has been renamed, and all its conversations move to dir.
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
		if os.Rename(string(other), string(dir)) != nil {
			return fmt.Errorf("%w %q. It belongs to %s, which is gone: give the folder that name again to resume it", ErrNone, id, folder)
		}
		return noteFolder(dir, project)
	}
	return nil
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
