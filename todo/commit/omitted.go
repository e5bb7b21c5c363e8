package commit

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/secret"
	"github.com/cairn/cairn/tools/snapshot"
)

// findOmitted notes why some of what the work changed cannot go into a commit. paths are its files in the project.
func (l *left) findOmitted(ctx context.Context, paths []string) error {
	l.omitted = map[string]*notice.Message{}
	var untracked []string
	for _, file := range paths {
		inHead, inIndex := l.inHead[file], l.inIndex[file]
		switch {
		case l.inOtherRepository(file):
			l.omitted[file] = notice.New("%s belongs to another repository", file)
		case l.staged.Unwatched[file]:
			l.omitted[file] = notice.New("%s is marked skip-worktree or assume-unchanged", file)
		case inHead.Mode != 0 && inHead.Blob == "", inIndex.Mode != 0 && inIndex.Blob == "":
			l.omitted[file] = tooLarge(file)
		case inHead.Mode == 0 && inIndex.Mode == 0:
			untracked = append(untracked, file)
		}
	}
	for _, work := range l.request.Work {
		for _, c := range work.Changes {
			if !filepath.IsLocal(c.Path) {
				l.omitted[c.Path] = notice.New("%s is outside the project", c.Path)
			}
		}
	}
	ignored, err := l.repository.Ignored(ctx, slices.DeleteFunc(slices.Clone(untracked), l.behindLink))
	if err != nil {
		return err
	}
	for _, file := range untracked {
		if ignored[file] {
			l.omitted[file] = notice.New("%s is ignored", file)
		} else if secret.IsFile(filepath.Join(l.repository.Top, file)) {
			l.omitted[file] = notice.New("%s may hold secrets", file)
		}
	}
	return l.findUnrecorded(ctx)
}

// findUnrecorded names what the work changed without a record, if git sees a change there that is in no commit.
func (l *left) findUnrecorded(ctx context.Context) error {
	var unrecorded []string
	for _, work := range l.request.Work {
		for _, name := range work.Unrecorded {
			unrecorded = append(unrecorded, l.fromTop(name))
		}
	}
	if len(unrecorded) == 0 {
		return nil
	}
	status, err := l.repository.With("GIT_OPTIONAL_LOCKS=0").Status(ctx)
	for _, file := range unrecorded {
		switch {
		case snapshot.IsGap(strings.TrimPrefix(file, l.repository.Prefix)):
			l.omitted[file] = notice.New("what its commands changed was not recorded")
		case status.Changed(file):
			l.omitted[file] = tooLarge(file)
		}
	}
	return err
}

func tooLarge(file string) *notice.Message {
	return notice.New("%s is over %d MB, or cannot be read", file, snapshot.MaxFileSize>>20)
}

func (l *left) inOtherRepository(file string) bool {
	for dir := file; dir != "."; dir = path.Dir(dir) {
		_, err := os.Lstat(filepath.Join(l.repository.Top, dir, ".git"))
		if err == nil && !l.behindLink(dir+"/.git") || l.inIndex[dir].Mode == git.Submodule || l.inHead[dir].Mode == git.Submodule || path.Base(dir) == ".git" {
			return true
		}
	}
	return false
}

// behindLink reports a file whose folder has become a link, about which git answers no question.
func (l *left) behindLink(file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if _, err := os.Readlink(filepath.Join(l.repository.Top, dir)); err == nil {
			return true
		}
	}
	return false
}

// omissions returns the notes on what stays out of a commit's work, and whether any file of it can be committed at all.
func (l *left) omissions(c Commit) (notes []*notice.Message, hasFiles bool) {
	var names []string
	for _, i := range c.work {
		names = append(names, l.request.Work[i].Unrecorded...)
		for _, change := range l.request.Work[i].Changes {
			if change.OfFile() {
				names = append(names, change.Path)
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if why := l.omitted[l.fromTop(name)]; why != nil {
			notes = append(notes, notice.New("Step %d: %v, and is left out.", c.ID, why))
		}
		hasFiles = hasFiles || l.histories[l.fromTop(name)] != nil
	}
	return notes, hasFiles
}
