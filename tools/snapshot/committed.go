package snapshot

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/internal/files"
)

// headFor returns the project's commit before a command that may take files from it, or "".
func (j *Journal) headFor(ctx context.Context, command string) string {
	project, err := j.project()
	if err != nil || j.inCopy || !strings.Contains(command, "git") || files.Repository(project) == "" {
		return ""
	}
	head, _ := git.Reading(project).Resolve(ctx, "HEAD") // there may be none yet
	return head
}

// markOld marks the changes that only brought back what a commit holds.
func (j *Journal) markOld(ctx context.Context, commit string, changes []change) {
	if commit == "" || len(changes) == 0 {
		return
	}
	project, _ := j.project() // the commit is the project's
	committed := blobsIn(ctx, project, commit, changes)
	for i, c := range changes {
		changes[i].Old = c.After.Blob != "" && committed[c.Path] == c.After.Blob
	}
}

// committed returns the paths among changes of which git's HEAD holds a version that is being taken back.
func (p *planner) committed(ctx context.Context, changes []change) []string {
	if len(changes) == 0 || files.Repository(p.project) == "" {
		return nil
	}
	var paths []name
	for path, blob := range blobsIn(ctx, p.project, "HEAD", changes) {
		if t := p.trails[path]; t != nil && p.targets[path].Blob != blob && slices.Contains(t.made, blob) {
			paths = append(paths, path)
		}
	}
	return sorted(paths)
}

// leftHead names git's HEAD if commands have moved it other than by adding commits, since a restore does not move it back.
func (p *planner) leftHead(ctx context.Context) []name {
	if p.head == "" || p.project == "" {
		return nil
	}
	if left, _ := git.Reading(p.project).Line(ctx, "rev-list", "-1", "--abbrev-commit", "^HEAD", "--end-of-options", p.head); left != "" {
		return []name{name("(git's HEAD, which was at " + left + ")")}
	}
	return nil
}

// blobsIn returns what a commit holds at the paths of changes, as the store would name it. After a failure it has less.
func blobsIn(ctx context.Context, project, commit string, changes []change) map[name]string {
	wanted := map[name]bool{}
	for _, c := range changes {
		wanted[c.Path] = true
	}
	repository := git.Reading(project)
	entries, _ := repository.Tree(ctx, commit, func(path string) bool { return wanted[name(path)] })
	paths := map[string][]name{}
	for path, entry := range entries {
		if entry.Mode != git.Submodule {
			paths[entry.ID] = append(paths[entry.ID], name(path))
		}
	}
	blobs := map[name]string{}
	_ = repository.ReadBlobs(ctx, slices.Collect(maps.Keys(paths)), MaxFileSize, func(id string, data []byte) error {
		for _, path := range paths[id] {
			blobs[path] = objectID("blob", data)
		}
		return nil
	})
	return blobs
}
