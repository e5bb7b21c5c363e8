package snapshot

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// A journal is dropped once it has been idle this long, or newer ones need maxKept bytes.
	maxAge  = 30 * day
	maxKept = 2 << 30
	// Nothing younger than a day is dropped, which is what makes pruning safe beside other processes.
	day = 24 * time.Hour
)

// prune drops old journals and the objects that nothing needs, at most once a day.
func (j *Journal) prune(ctx context.Context, tree *node, limit int64) error {
	marker := filepath.Join(j.dir, "pruned")
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()) < day {
		return nil
	}
	needed, known, err := j.needed(ctx, tree, limit)
	if !known {
		return err
	}
	err = filepath.WalkDir(filepath.Join(j.store.dir, "objects"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !needed[filepath.Base(filepath.Dir(path))+entry.Name()] {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > day {
				_ = os.Remove(path) // another process may have done it
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return place(marker, nil)
}

// needed returns the objects that tree, the cache, the calls in progress and the journals within the limits need.
func (j *Journal) needed(ctx context.Context, tree *node, limit int64) (needed map[string]bool, known bool, err error) {
	// What a transaction overwrote is in no journal yet.
	if open, err := j.listing(transactionSuffix); err != nil || len(open) > 0 {
		return nil, false, err
	}
	needed = map[string]bool{}
	// A call that ends moves from its pending file to its journal, so they are read in that order.
	pendings, err := j.listing(pendingSuffix)
	if err != nil {
		return nil, false, err
	}
	trees := []*node{tree, j.readCache()}
	for _, info := range pendings {
		p := readPending(filepath.Join(j.dir, info.Name()))
		trees = append(trees, p.Tree)
		for _, seen := range p.Seen {
			needed[seen.State.Blob] = true
		}
	}
	for _, tree := range trees {
		tree.addBlobs(needed)
	}
	if err := j.pruneJournals(ctx, needed, limit); err != nil {
		return nil, false, err
	}
	return needed, true, nil
}

// pruneJournals empties the journals past the limits, and adds the blobs of the others to needed.
func (j *Journal) pruneJournals(ctx context.Context, needed map[string]bool, limit int64) error {
	journals, err := j.listing(logSuffix)
	if err != nil {
		return err
	}
	var size int64
	for _, info := range journals {
		path, idle := filepath.Join(j.dir, info.Name()), time.Since(info.ModTime())
		l, err := readLog(path)
		if err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err()) // what a newer version's journal needs is unknown
		}
		own := map[string]bool{}
		for _, r := range l.records {
			for _, c := range r.all() {
				own[c.Before.Blob], own[c.After.Blob] = true, true
				if c.Own != nil {
					own[c.Own.Blob] = true
				}
			}
		}
		for id := range own {
			if id != "" && !needed[id] {
				if object, err := os.Stat(j.store.path(id)); err == nil {
					size += object.Size()
				}
			}
		}
		if len(l.records) == 0 || path == j.file(j.conversation, logSuffix) || idle < day || idle < maxAge && size <= limit {
			maps.Copy(needed, own)
		} else if err := replaceFile(path, headerLine(l.len())); err != nil {
			return err
		}
	}
	return nil
}

// listing returns the files with a suffix, newest first.
func (j *Journal) listing(suffix string) (files []fs.FileInfo, err error) {
	entries, err := os.ReadDir(j.dir)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), suffix) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files, err
}
