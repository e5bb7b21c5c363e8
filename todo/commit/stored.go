package commit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/snapshot"
)

// contents has files by their paths from the top, as git stores them. The zero content is no file.
type contents map[string]snapshot.Content

// errNoCopy means that a file is too large for the snapshots, or cannot be read.
var errNoCopy = errors.New("there is no copy of it")

// converter moves files between git and the snapshots, where they can be compared, merged and shown.
type converter struct {
	repository  *git.Repository
	files       *snapshot.Store
	tracksModes bool
	// filtered are the paths whose bytes git changes when it stores them, and cleaned has what it made of each content.
	filtered map[string]bool
	cleaned  map[snapshot.Change]snapshot.Content
}

func newConverter(ctx context.Context, repository *git.Repository, files *snapshot.Store, paths []string) (_ *converter, err error) {
	c := &converter{repository: repository, files: files, cleaned: map[snapshot.Change]snapshot.Content{}}
	if c.tracksModes, err = repository.IsSet(ctx, "core.fileMode", true); err != nil {
		return nil, err
	}
	c.filtered, err = repository.Filtered(ctx, paths)
	return c, err
}

// fromGit returns the contents of entries. Submodules, and files that are too large, get a mode and no blob.
func (c *converter) fromGit(ctx context.Context, entries git.Entries) (contents, error) {
	blobs := map[string]string{}
	for _, e := range entries {
		if e.ID != "" && e.Mode != git.Submodule {
			blobs[e.ID] = ""
		}
	}
	err := c.repository.ReadBlobs(ctx, slices.Collect(maps.Keys(blobs)), snapshot.MaxFileSize, func(id string, data []byte) error {
		stored, err := c.files.Put(git.Plain, data)
		blobs[id] = stored.Blob
		return err
	})
	found := contents{}
	for path, e := range entries {
		found[path] = snapshot.Content{Mode: e.Mode, Blob: blobs[e.ID]}
	}
	return found, err
}

// toGit writes contents into the repository.
func (c *converter) toGit(ctx context.Context, all contents) (git.Entries, error) {
	entries := git.Entries{}
	var present []string
	for path, content := range all {
		entries[path] = git.Entry{}
		if content.Blob != "" {
			present = append(present, path)
		}
	}
	ids, err := c.repository.WriteBlobs(ctx, len(present), func(i int) ([]byte, error) { return c.files.Read(all[present[i]]) })
	for i, id := range ids {
		entries[present[i]] = git.Entry{Mode: all[present[i]].Mode, ID: id}
	}
	return entries, err
}

// inWorkingTree returns a file as git would store it now. head is what the branch has at its path.
func (c *converter) inWorkingTree(ctx context.Context, path string, head snapshot.Content) (snapshot.Content, error) {
	file := filepath.Join(c.repository.Top, path)
	if folder, _ := filepath.EvalSymlinks(filepath.Dir(file)); folder != filepath.Dir(file) {
		return snapshot.Content{}, nil // git does not look behind a link
	}
	saved, err := c.files.Save(file)
	if err == nil && saved.Mode != 0 && saved.Blob == "" && !saved.Type().IsDir() {
		err = errNoCopy
	}
	if err != nil {
		return saved, err
	}
	return c.clean(ctx, path, saved, head)
}

// clean returns a version of a file as git would store it: after its filters, and with its line endings and modes.
func (c *converter) clean(ctx context.Context, path string, version, head snapshot.Content) (_ snapshot.Content, err error) {
	if version.Blob == "" {
		return snapshot.Content{}, nil
	}
	if version.Type()&fs.ModeSymlink != 0 {
		return snapshot.Content{Mode: git.Link, Blob: version.Blob}, nil
	}
	key := snapshot.Change{Path: path, Before: version}
	cleaned, known := c.cleaned[key]
	if !known {
		if cleaned, err = c.cleanBytes(ctx, path, version, head); err != nil {
			return cleaned, fmt.Errorf("%s: %w", path, err)
		}
		c.cleaned[key] = cleaned
	}
	cleaned.Mode = git.Plain
	if c.tracksModes && version.Type()&0o100 != 0 || !c.tracksModes && head.Mode == git.Executable {
		cleaned.Mode = git.Executable
	}
	return cleaned, nil
}

func (c *converter) cleanBytes(ctx context.Context, path string, version, head snapshot.Content) (snapshot.Content, error) {
	crlf := []byte("\r\n")
	data, err := c.files.Read(version)
	if err != nil || !c.filtered[path] && !bytes.Contains(data, crlf) {
		return version, err
	}
	committed, err := c.files.Read(head)
	if err != nil || !c.filtered[path] && bytes.Contains(committed, crlf) { // git add leaves the endings of such a file alone
		return version, err
	}
	if data, err = c.repository.Clean(ctx, path, data); err != nil {
		return version, err
	}
	return c.files.Put(version.Mode, data)
}
