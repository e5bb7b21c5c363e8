package commit

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/snapshot"
)

// hookResult is a commit's tree after the pre-commit hook.
type hookResult struct {
	tree string
	// others are the files that the hook has added to the commit.
	others map[string]entryChange
	notes  []*notice.Message
}

type entryChange struct{ before, after git.Entry }

func (m *maker) runHook(ctx context.Context, name string, args ...string) error {
	err := m.hooks.Run(ctx, m.own.Runner, name, args...)
	if err == nil {
		return nil
	}
	if masked := m.draft.left.request.mask(err.Error()); masked != err.Error() {
		return errors.New(masked)
	}
	return err
}

// preCommit runs the hook on a tree, which the own index holds. What the hook itself changes goes into
// the commit, and into next. What it only stages was in the working tree before, and is not the step's.
func (m *maker) preCommit(ctx context.Context, tree string, next update) (hookResult, error) {
	result := hookResult{tree: tree, others: map[string]entryChange{}}
	if !m.hooks.Has("pre-commit") {
		return result, nil
	}
	status, err := m.own.Status(ctx)
	if err != nil {
		return result, err
	}
	working := contents{}
	for path := range next.tree {
		if working[path], err = m.converter.inWorkingTree(ctx, path, m.draft.tree[path]); err != nil {
			return result, err
		}
	}
	err = m.runHook(ctx, "pre-commit")
	if conflicts, _ := m.own.Output(ctx, "diff-files", "--name-only", "-z", "--diff-filter=U"); conflicts != "" { // any failure comes again
		return result, notice.New("your pre-commit hook has left conflicts in %s. If it ran git stash, the latest stash has those files as they were",
			strings.Join(slices.Compact(git.Fields(conflicts)), ", "))
	} else if err != nil {
		return result, err
	}
	staged, err := m.own.Line(ctx, "write-tree")
	if err != nil || staged == tree {
		return result, err
	}
	before, after, err := m.own.Differences(ctx, tree, staged)
	if err != nil {
		return result, err
	}
	kept, err := m.keepHooksEdits(ctx, after, working, next)
	if err != nil {
		return result, err
	}
	for path := range after {
		if _, ofStep := working[path]; !ofStep && !status.Unstaged(path) {
			kept[path] = after[path]
			result.others[path] = entryChange{before[path], after[path]}
		}
	}
	result.notes = describeHook(after, kept)
	maps.Copy(before, kept)
	if err := m.own.Stage(ctx, before); err != nil {
		return result, err
	}
	result.tree, err = m.own.Line(ctx, "write-tree")
	return result, err
}

// keepHooksEdits carries what a hook did to the step's files, which were as in working, over to next. It returns those that this changes.
func (m *maker) keepHooksEdits(ctx context.Context, staged git.Entries, working contents, next update) (git.Entries, error) {
	staged = maps.Clone(staged)
	maps.DeleteFunc(staged, func(path string, _ git.Entry) bool { _, ofStep := working[path]; return !ofStep })
	hooked, err := m.converter.fromGit(ctx, staged)
	if err != nil {
		return nil, err
	}
	kept := contents{}
	for path, after := range hooked {
		planned := next.tree[path]
		merged, ok, err := m.converter.files.Carry(snapshot.Change{Before: working[path], After: after}, planned)
		if err != nil {
			return nil, err
		}
		if !ok || merged == planned || merged.Mode != 0 && merged.Blob == "" {
			continue
		}
		kept[path] = merged
		next.tree[path] = merged
		inIndex, changes := next.index[path]
		if !changes {
			inIndex = m.draft.index[path]
		}
		if next.index[path], _, err = m.converter.files.Carry(snapshot.Change{Before: planned, After: merged}, inIndex); err != nil {
			return nil, err
		}
	}
	return m.converter.toGit(ctx, kept)
}

func describeHook(staged, kept git.Entries) (notes []*notice.Message) {
	if len(kept) > 0 {
		notes = append(notes, notice.New("A hook changed %s in this commit.", strings.Join(slices.Sorted(maps.Keys(kept)), ", ")))
	}
	refused := slices.DeleteFunc(slices.Sorted(maps.Keys(staged)), func(path string) bool { return kept[path] == staged[path] })
	if len(refused) > 0 {
		notes = append(notes, notice.New("A hook staged changes to %s that are not this step's. They stay out.", strings.Join(refused, ", ")))
	}
	return notes
}

// messageHooks returns the message as the user's hooks leave it.
func (m *maker) messageHooks(ctx context.Context, message string) (string, error) {
	file := filepath.Join(m.repository.Dir, "COMMIT_EDITMSG") // where tools such as commitlint look by themselves
	if err := os.WriteFile(file, []byte(message), 0o666); err != nil {
		return "", err
	}
	if err := m.runHook(ctx, "prepare-commit-msg", file, "message"); err != nil {
		return "", err
	}
	if err := m.runHook(ctx, "commit-msg", file); err != nil {
		return "", notice.New("%w: %w", ErrMessageRefused, err)
	}
	edited, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	message, err = m.own.Feed(ctx, string(edited), "stripspace")
	if err == nil && message == "" {
		err = notice.New("a hook has emptied its message")
	}
	return message, err
}
