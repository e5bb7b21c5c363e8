package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Erase removes the journal and, at once, every version of a file that only it needed. What the
// project has now stays, since another process may hold a tree with that.
func (j *Journal) Erase(ctx context.Context) error {
	l, unread := readLog(j.file(j.conversation, logSuffix))
	if err := j.Delete(); err != nil || unread != nil || len(l.records) == 0 {
		return err // what an unreadable journal needed is left to pruning
	}
	if err := acquire(ctx, j.scanning); err != nil {
		return err
	}
	defer func() { <-j.scanning }()
	if j.refresh(ctx) == nil && j.tree != j.cached { // a project that cannot be scanned has no newer tree
		j.writeCache()
	}
	needed, known, err := j.needed(ctx, j.tree, maxKept)
	if err != nil {
		return fmt.Errorf("the conversation is deleted, but its versions of files stay until they are pruned: %w", err)
	} else if !known {
		return errors.New("the conversation is deleted, but its versions of files stay until they are pruned, since another is changing files")
	}
	for _, r := range l.records {
		for _, c := range r.all() {
			for _, id := range []string{c.Before.Blob, c.After.Blob} {
				if id == "" || needed[id] {
					continue
				}
				if err := os.Remove(j.store.path(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
			}
		}
	}
	return nil
}
