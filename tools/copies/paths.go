package copies

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/snapshot"
)

// Locate returns where cairn's own process finds what the copy's commands have at an absolute path.
func (c *Copy) Locate(path string) string {
	if !c.InPlace {
		return path
	}
	inPlace := c.mount.InPlace(filepath.Clean(path))
	if !files.Under(c.mount.Real, inPlace) {
		return path
	}
	if !slices.ContainsFunc(c.mount.Shown, func(shown string) bool { return files.Under(shown, c.fromTop(inPlace)) }) {
		if rest, named := strings.CutPrefix(path, c.mount.Real); named && files.Under(c.mount.Real, path) {
			return c.mount.Copy + rest
		}
		return path
	}
	own, err := os.Lstat(c.placeOf(inPlace))
	if _, missing := os.Lstat(inPlace); missing == nil && (err != nil || own.IsDir()) {
		return inPlace
	}
	return c.placeOf(inPlace)
}

// Here returns text, such as a command, with the project's path replaced by the one that commands find the copy at.
func (c *Copy) Here(text string) string {
	if c.InPlace {
		return text
	}
	var here strings.Builder
	for {
		before, after, found := strings.Cut(text, c.project)
		here.WriteString(before)
		if !found {
			return here.String()
		}
		if continuesName(before[max(0, len(before)-1):]) || continuesName(after[:min(1, len(after))]) {
			here.WriteString(c.project)
		} else {
			here.WriteString(c.Root)
		}
		text = after
	}
}

func continuesName(character string) bool {
	return character != "" && !strings.ContainsAny(character, "/ \t\n\"'`()=:;,&|<>")
}

// ForProject returns changes that were made in the copy with the project's path in place of the copy's,
// in links and in text. A binary file that names the copy is an error.
func (c *Copy) ForProject(changes []snapshot.Change) ([]snapshot.Change, error) {
	changes = slices.Clone(changes)
	for i, change := range changes {
		before, beforeErr := c.forProject(change.Before)
		after, afterErr := c.forProject(change.After)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return changes, fmt.Errorf("%s cannot be merged: %w", change.Path, err)
		}
		changes[i].Before, changes[i].After = before, after
	}
	return changes, nil
}

func (c *Copy) forProject(content snapshot.Content) (snapshot.Content, error) {
	store := c.owner.journal.Files()
	data, err := store.Read(content)
	switch {
	case err != nil || !bytes.Contains(data, []byte(c.mount.Copy)):
		return content, err
	case bytes.IndexByte(data, 0) >= 0:
		return content, errors.New("it holds the path of the copy that it was made in. Do this step in the project itself")
	}
	return store.Put(content.Mode, bytes.ReplaceAll(data, []byte(c.mount.Copy), []byte(c.mount.Real)))
}

// retarget makes a link lead into the copy where the original leads into the project, and to the same place otherwise.
func (c *Copy) retarget(at, target string) string {
	if c.InPlace {
		return target
	}
	leadsTo := target
	if !filepath.IsAbs(target) {
		leadsTo = filepath.Join(c.project, filepath.Dir(at), target)
	}
	switch {
	case !files.Under(c.project, filepath.Clean(leadsTo)):
		return leadsTo
	case filepath.IsAbs(target):
		return c.placeOf(leadsTo)
	}
	return target
}
