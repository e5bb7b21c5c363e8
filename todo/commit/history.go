package commit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/snapshot"
)

// history is what one file has been, as git would store it.
type history struct {
	// path is from the top of the repository.
	path string
	// versions end with the working tree's. owners has, for each, the work that made it, or byUser.
	versions []snapshot.Content
	owners   []int
}

// add notes that owner made a version. One that is no change is dropped.
func (h *history) add(version snapshot.Content, owner int) {
	if len(h.versions) == 0 || version != h.last() {
		h.versions = append(h.versions, version)
		h.owners = append(h.owners, owner)
	}
}

func (h *history) last() snapshot.Content { return h.versions[len(h.versions)-1] }

// part is what is left to commit of one piece of work.
type part struct {
	changes []snapshot.Change
	// undone are the files in which the user has taken some of it back, and rewritten those in which they have changed its lines.
	undone, rewritten []string
}

// divide adds what is left of each edit to its owner's part. wanted is as for [newWeave].
func (h *history) divide(files *snapshot.Store, head snapshot.Content, wanted map[int]bool, parts []part) error {
	if len(h.versions) == 2 && h.versions[0] == head && h.owners[1] != byUser { // as most are, and no line need be read
		parts[h.owners[1]].changes = append(parts[h.owners[1]].changes, snapshot.Change{Path: h.path, Before: head, After: h.last()})
		return nil
	}
	kept, deleted := h.sinceUserDeletedIt()
	kinds, texts, err := split(files, append(slices.Clone(kept.versions), head))
	if err != nil {
		return fmt.Errorf("%s: %w", h.path, err)
	}
	last := len(kept.versions)
	kind, text := newWeave(kinds[:last], kept.owners, kinds[last], wanted), newWeave(texts[:last], kept.owners, texts[last], wanted)
	for edit, owner := range kept.owners {
		if !kind.isWork(edit) {
			continue
		}
		change := snapshot.Change{Path: h.path}
		if change.Before, err = assemble(files, kind.version(edit-1), text.version(edit-1)); err != nil {
			return err
		}
		if change.After, err = assemble(files, kind.version(edit), text.version(edit)); err != nil {
			return err
		}
		if change.Before != change.After {
			parts[owner].changes = append(parts[owner].changes, change)
		}
	}
	for owner := range parts {
		if kind.rewritten[owner] || text.rewritten[owner] {
			parts[owner].rewritten = append(parts[owner].rewritten, h.path)
		} else if kind.undone[owner] || text.undone[owner] || slices.Contains(deleted, owner) {
			parts[owner].undone = append(parts[owner].undone, h.path)
		}
	}
	return nil
}

// sinceUserDeletedIt drops the versions before the user last deleted the file, and returns their owners.
func (h *history) sinceUserDeletedIt() (kept history, dropped []int) {
	for n := len(h.versions) - 1; n > 0; n-- {
		if h.owners[n] == byUser && h.versions[n] == (snapshot.Content{}) {
			return history{h.path, h.versions[n:], h.owners[n:]}, h.owners[:n]
		}
	}
	return *h, nil
}

// split makes two texts of each content, which are woven apart. Its kind is one line, or none if there
// is no file: the mode, and for a link or a binary file the name of its bytes. Its text is the rest.
func split(files *snapshot.Store, contents []snapshot.Content) (kinds, texts []string, err error) {
	kinds, texts = make([]string, len(contents)), make([]string, len(contents))
	for i, c := range contents {
		data, err := files.Read(c)
		switch {
		case err != nil:
			return nil, nil, err
		case c.Blob == "":
		case c.Mode == git.Link || bytes.IndexByte(data, 0) >= 0:
			kinds[i] = fmt.Sprintln(c.Mode, c.Blob)
		default:
			kinds[i], texts[i] = fmt.Sprintln(c.Mode), string(data)
		}
	}
	return kinds, texts, nil
}

// assemble is the reverse of split. Of several kinds the newest counts.
func assemble(files *snapshot.Store, kinds, text string) (c snapshot.Content, err error) {
	for kind := range strings.Lines(kinds) {
		c = snapshot.Content{}
		_, _ = fmt.Sscanln(kind, &c.Mode, &c.Blob) // a text has no second field
	}
	if c.Mode == 0 || c.Blob != "" {
		return c, nil
	}
	return files.Put(c.Mode, []byte(text))
}
