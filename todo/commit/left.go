package commit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/git"
)

// left is what is left to commit of a request, as the repository stood at one moment.
type left struct {
	request    Request
	repository *git.Repository
	converter  *converter
	// head is the commit that was read, or "" on a branch that has none.
	head string
	// staged is the user's index, and inHead and inIndex the contents of the files that the work touched.
	staged          git.Index
	inHead, inIndex contents
	// histories are of the files that can be committed, and omitted says why the others cannot.
	histories map[string]*history
	omitted   map[string]*notice.Message
	// parts has one for each [Work].
	parts []part
}

func findLeft(ctx context.Context, repository *git.Repository, request Request) (*left, error) {
	if operation, err := repository.Unfinished(ctx); err != nil {
		return nil, err
	} else if operation != "" {
		return nil, notice.New("a %s is going on, which a commit would end. Finish it or abort it first", operation)
	}
	l := &left{request: request, repository: repository, histories: map[string]*history{}}
	paths := l.touched()
	if err := l.readRepository(ctx, paths); err != nil {
		return nil, err
	}
	if err := l.findOmitted(ctx, paths); err != nil {
		return nil, err
	}
	if err := l.readHistories(ctx); err != nil {
		return nil, err
	}
	// Edits that cancel out are nothing to commit by themselves. But work that has anything else left is
	// committed with them, as it was when its check passed.
	if err := l.divide(nil); err != nil {
		return nil, err
	}
	wanted := map[int]bool{}
	for owner, p := range l.parts {
		wanted[owner] = len(p.changes) > 0
	}
	return l, l.divide(wanted)
}

// fromTop returns the path that git has for one of the journal's. One outside the project stays as it is.
func (l *left) fromTop(file string) string {
	if !filepath.IsLocal(file) {
		return file
	}
	return l.repository.Prefix + file
}

// touched returns the files of the project that the work changed.
func (l *left) touched() (paths []string) {
	for _, work := range l.request.Work {
		for _, c := range work.Changes {
			if c.OfFile() && filepath.IsLocal(c.Path) {
				paths = append(paths, l.fromTop(c.Path))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (l *left) readRepository(ctx context.Context, paths []string) (err error) {
	wanted := map[string]bool{}
	for _, file := range paths {
		for ; file != "."; file = path.Dir(file) { // a folder may be a submodule
			wanted[file] = true
		}
	}
	isWanted := func(path string) bool { return wanted[path] }
	if l.converter, err = newConverter(ctx, l.repository, l.request.Files, paths); err != nil {
		return err
	}
	if l.head, err = l.repository.Resolve(ctx, "HEAD"); err != nil {
		return err
	}
	committed, err := l.repository.Tree(ctx, l.head, isWanted)
	if err != nil {
		return err
	}
	if l.staged, err = l.repository.Index(ctx, isWanted); err != nil {
		return err
	}
	if l.inHead, err = l.converter.fromGit(ctx, committed); err != nil {
		return err
	}
	l.inIndex = l.inHead
	if !maps.Equal(committed, l.staged.Entries) {
		l.inIndex, err = l.converter.fromGit(ctx, l.staged.Entries)
	}
	return err
}

func (l *left) readHistories(ctx context.Context) error {
	for owner, work := range l.request.Work {
		for _, c := range work.Changes {
			file := l.fromTop(c.Path)
			if !c.OfFile() || l.omitted[file] != nil {
				continue
			}
			before, beforeErr := l.converter.clean(ctx, file, c.Before, l.inHead[file])
			after, afterErr := l.converter.clean(ctx, file, c.After, l.inHead[file])
			if err := cmp.Or(ctx.Err(), beforeErr, afterErr); err != nil {
				return err
			}
			if l.histories[file] == nil {
				l.histories[file] = &history{path: file}
			}
			l.histories[file].add(before, byUser)
			l.histories[file].add(after, owner)
		}
	}
	for file, h := range l.histories {
		now, err := l.converter.inWorkingTree(ctx, file, l.inHead[file])
		switch {
		case errors.Is(err, errNoCopy):
			l.omitted[file] = tooLarge(file)
			delete(l.histories, file)
		case err != nil:
			return err
		default:
			h.add(now, byUser)
		}
	}
	return nil
}

func (l *left) divide(wanted map[int]bool) error {
	l.parts = make([]part, len(l.request.Work))
	for _, file := range slices.Sorted(maps.Keys(l.histories)) {
		if err := l.histories[file].divide(l.request.Files, l.inHead[file], wanted, l.parts); err != nil {
			return err
		}
	}
	return nil
}
