package revision

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/snapshot"
)

// Trees makes the trees of commits from the one of the working folder, so that each has today's ignored files.
type Trees struct {
	git   git.Runner
	files *snapshot.Store
	// working is the folder, and head what it would be with nothing uncommitted.
	working, head snapshot.Tree
	headID        string
	// dirty are the paths that git says are not committed.
	dirty []string
}

// Loaded is a change as trees have it.
type Loaded struct {
	After   snapshot.Tree
	Changes []snapshot.Change
	// LeftOut are the changed paths that no tree can hold: submodules, very large files, and what is ignored today.
	LeftOut []string
}

// NewTrees takes the journal of the repository's top folder.
func NewTrees(ctx context.Context, repository *git.Repository, journal *snapshot.Journal) (_ *Trees, err error) {
	t := &Trees{git: repository.With("GIT_OPTIONAL_LOCKS=0"), files: journal.Files()}
	if t.working, err = journal.Snapshot(ctx); err != nil {
		return nil, err
	}
	if t.headID, err = t.git.Resolve(ctx, "HEAD"); err != nil {
		return nil, err
	}
	status, err := t.git.Output(ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
	if err != nil {
		return nil, err
	}
	committed := git.Entries{}
	for _, line := range git.Fields(status) {
		committed[strings.TrimSuffix(line[len("XY "):], "/")] = git.Entry{}
	}
	found, err := t.git.Tree(ctx, t.headID, func(file string) bool { _, dirty := committed[file]; return dirty })
	if err != nil {
		return nil, err
	}
	maps.Copy(committed, found)
	t.dirty = slices.Collect(maps.Keys(committed))
	t.head, _, err = t.with(ctx, t.working, committed)
	return t, err
}

// Load returns a change's trees.
func (t *Trees) Load(ctx context.Context, c Change) (Loaded, error) {
	if c.Commit == "" {
		return t.uncommitted(), nil
	}
	before, _, err := t.move(ctx, t.head, t.headID, c.Base)
	if err != nil {
		return Loaded{}, err
	}
	after, leftOut, err := t.move(ctx, before, c.Base, c.Commit)
	if err != nil {
		return Loaded{}, err
	}
	return Loaded{after, after.Since(before).Changes, leftOut}, nil
}

func (t *Trees) uncommitted() Loaded {
	leftOut := slices.DeleteFunc(slices.Sorted(slices.Values(t.dirty)), func(file string) bool {
		now, covered := t.working.At(file)
		then, _ := t.head.At(file)
		return covered && (!now.Type().IsDir() || !then.Type().IsDir()) // a folder on both sides is another repository
	})
	return Loaded{t.working, t.working.Since(t.head).Changes, leftOut}
}

// move takes a tree from one commit to another.
func (t *Trees) move(ctx context.Context, tree snapshot.Tree, from, to string) (_ snapshot.Tree, leftOut []string, err error) {
	ids := []string{from, to}
	for i := range ids {
		if ids[i] == "" {
			if ids[i], err = t.git.Line(ctx, "hash-object", "-t", "tree", "--stdin"); err != nil {
				return tree, nil, err
			}
		}
	}
	before, after, err := t.git.Differences(ctx, ids[0], ids[1])
	if err != nil {
		return tree, nil, err
	}
	for file, entry := range before {
		if entry.Mode == git.Submodule && after[file].ID == "" {
			after[file] = entry
		}
	}
	return t.with(ctx, tree, after)
}

// with returns a tree with git's entries at their paths, as a checkout would write them.
func (t *Trees) with(ctx context.Context, tree snapshot.Tree, entries git.Entries) (_ snapshot.Tree, leftOut []string, err error) {
	blobs, err := t.store(ctx, entries)
	if err != nil {
		return tree, nil, err
	}
	contents := map[string]snapshot.Content{}
	for _, file := range slices.Sorted(maps.Keys(entries)) {
		old, covered := tree.At(file)
		switch entry := entries[file]; {
		case !covered, entry.ID != "" && blobs[file] == "":
			leftOut = append(leftOut, file)
		case entry.ID != "":
			contents[file] = snapshot.Content{Mode: modeOf(entry, old), Blob: blobs[file]}
		default:
			// git has no empty folders. One that still holds anything stays.
			for gone := file; gone != "." && contents[gone].Blob == ""; gone = path.Dir(gone) {
				contents[gone] = snapshot.Content{}
			}
		}
	}
	return tree.With(contents), leftOut, nil
}

// modeOf keeps the permissions that git knows nothing of.
func modeOf(entry git.Entry, old snapshot.Content) uint32 {
	const kindAndExecutable, all = 0o170100, 0o777
	switch {
	case entry.Mode == git.Link && old.Mode&^all != git.Link:
		return git.Link | all
	case entry.Mode == git.Link, old.Mode&kindAndExecutable == entry.Mode&kindAndExecutable:
		return old.Mode
	}
	return entry.Mode
}

// store returns the blob for each path. A submodule has none, nor has a file that is too large.
func (t *Trees) store(ctx context.Context, entries git.Entries) (map[string]string, error) {
	pathsOf := map[string][]string{}
	var paths []string
	for file, entry := range entries {
		if entry.ID != "" && entry.Mode != git.Submodule {
			pathsOf[entry.ID], paths = append(pathsOf[entry.ID], file), append(paths, file)
		}
	}
	converted, err := t.converted(ctx, paths)
	if err != nil {
		return nil, err
	}
	blobs := map[string]string{}
	return blobs, t.git.ReadBlobs(ctx, slices.Collect(maps.Keys(pathsOf)), snapshot.MaxFileSize, func(id string, stored []byte) error {
		for _, file := range pathsOf[id] {
			data := stored
			if converted[file] && entries[file].Mode != git.Link {
				text, err := t.git.Output(ctx, "cat-file", "--filters", "--path="+file, id)
				if err != nil {
					return err
				}
				data = []byte(text)
			}
			content, err := t.files.Put(git.Plain, data)
			if err != nil {
				return err
			}
			blobs[file] = content.Blob
		}
		return nil
	})
}

// converted has the paths whose bytes a checkout may change, by a filter or in their line endings.
func (t *Trees) converted(ctx context.Context, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return map[string]bool{}, nil
	}
	converted, err := t.git.Filtered(ctx, paths)
	if err != nil {
		return nil, err
	}
	autoCRLF, _ := t.git.IsSet(ctx, "core.autocrlf", false) // "input" is an error here, and converts nothing
	endings, err := t.git.Feed(ctx, strings.Join(paths, "\x00")+"\x00", "check-attr", "-z", "--stdin", "eol")
	for fields := git.Fields(endings); len(fields) >= 3; fields = fields[3:] {
		converted[fields[0]] = converted[fields[0]] || autoCRLF || fields[2] == "crlf"
	}
	return converted, err
}
