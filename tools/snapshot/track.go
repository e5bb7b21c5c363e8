package snapshot

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/agent/notice"
)

const untracked = "(what commands changed)"

// IsGap reports whether a name among those that were skipped stands for unknown files, and is no path.
func IsGap(skipped string) bool {
	return strings.HasPrefix(skipped, "(") && strings.HasSuffix(skipped, ")")
}

// Call is what is known of a call before it runs.
type Call struct {
	// Paths are files that it may change, which are watched even if they are ignored or outside the project.
	Paths []string
	// Anywhere says that it may change anything in the project.
	Anywhere bool
	// Command is the text of a command. It helps to tell a file that was moved in from one that was unpacked.
	Command string
	// Check says that it only tests work, so that what changes meanwhile may as well be the user's.
	Check bool
	// Background, if set, reports whether any command is still running. Changes between calls are recorded for as long.
	Background func() bool
	// Forbidden, if set, reports an absolute path that the call may not change. See [Journal.TakeBackForbidden].
	Forbidden func(path string) bool
}

// Record runs do, once and whatever else goes wrong, and records what it changed. Calls take turns,
// so that each owns its changes. After an error the entry, if one could be stored, only says what was left out.
func (j *Journal) Record(ctx context.Context, call Call, do func()) (Entry, error) {
	ran := false
	once := func() { ran = true; do() }
	entry, err := Entry{Index: -1}, acquire(ctx, j.turn)
	if err == nil {
		defer func() { <-j.turn }()
		entry, err = j.record(ctx, call, once)
	}
	if !ran {
		do()
	}
	if err == nil {
		return entry, nil
	}
	entry = (Entry{Index: -1})
	if !errors.Is(err, ctx.Err()) {
		entry = j.enterGap(call.Paths)
	}
	return entry, notice.New("this change cannot be rewound: %w", err)
}

// enterGap records that a call ran untracked, so that a later diff or restore can say so.
func (j *Journal) enterGap(paths []string) Entry {
	r := record{Skipped: []name{untracked}}
	if paths != nil {
		project, _ := j.project() // without it the paths stay absolute
		r.Skipped = nil
		for _, path := range paths {
			r.Skipped = append(r.Skipped, (&survey{project: project}).nameOf(path))
		}
	}
	if _, err := j.current(); err == nil && os.MkdirAll(j.dir, 0o700) == nil {
		if entry, err := j.enter(r); err == nil {
			return entry
		}
	}
	return Entry{Index: -1}
}

func (j *Journal) record(ctx context.Context, call Call, do func()) (Entry, error) {
	_ = j.catchUp(ctx) // if the project cannot be scanned, the next command says so
	begun := time.Now()
	p := pending{Command: call.Command}
	if call.Anywhere {
		if err := acquire(ctx, j.scanning); err != nil {
			return Entry{}, err
		}
		defer func() { <-j.scanning }()
		if err := j.refresh(ctx); err == nil {
			p.Tree = j.tree
		} else if call.Paths == nil {
			return Entry{}, err
		}
	}
	if !call.Anywhere {
		unlock, err := j.lockOthersOut(ctx)
		if err != nil {
			return Entry{}, err
		}
		defer unlock()
	}
	var err error
	if p.Seen, err = j.lookAt(call.Paths); err != nil {
		return Entry{}, err
	}
	head := j.headFor(ctx, call.Command)
	p.Begun = time.Now()
	finish, err := j.announceCall(p)
	if err != nil {
		return Entry{}, err
	}
	defer finish()
	do()
	if call.Anywhere {
		unlock, err := j.lockOthersOut(context.WithoutCancel(ctx))
		if err != nil {
			return Entry{}, err
		}
		defer unlock()
	}
	r, after, err := j.outcome(context.WithoutCancel(ctx), p)
	if err != nil {
		return Entry{}, err
	}
	if after != nil && !rulesDiffer(p.Tree, after) { // else the next refresh must find the change again
		j.tree = after
	}
	if call.Anywhere && p.Tree == nil {
		r.Skipped = append(r.Skipped, untracked)
	}
	r.Head = head
	j.markOld(context.WithoutCancel(ctx), head, r.Changes)
	r.Exact, r.Check = !call.Anywhere, call.Check
	if call.Anywhere {
		j.disown(&r, begun)
	}
	entry, err := j.enter(r)
	if after != nil && !j.inCopy && call.Background != nil && call.Background() {
		j.watch = &watch{after, time.Now(), j.Len(), call.Background}
	}
	return entry, err
}

// lookAt saves what is at paths.
func (j *Journal) lookAt(paths []string) (map[name]sighting, error) {
	before, err := j.newSurvey()
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		folder, folderErr := resolve(filepath.Dir(path))
		target, targetErr := resolve(path)
		if err := errors.Join(folderErr, targetErr); err != nil {
			return nil, err
		}
		// If path is a link, the edit may write through it or replace it.
		for _, path := range []string{filepath.Join(folder, filepath.Base(path)), target} {
			if _, err := before.look(before.nameOf(path)); err != nil {
				return nil, err
			}
		}
	}
	return before.seen, nil
}

// outcome returns what has changed since a call began and, if that took a scan, the new tree.
func (j *Journal) outcome(ctx context.Context, p pending) (r record, after *node, err error) {
	named, err := j.since(p.Seen)
	if err != nil || p.Tree == nil {
		return named, nil, err
	}
	if after, err = j.scan(ctx, p.Tree.dirs(), p.Tree, newNames); err != nil {
		return r, nil, err
	}
	project, _ := j.project() // the scan has resolved it
	r = compare(project, p.Tree, after, p.Begun, p.Command)
	for _, c := range named.Changes {
		r.Skipped = slices.DeleteFunc(r.Skipped, func(path name) bool { return path == c.Path })
		r.Aside = slices.DeleteFunc(r.Aside, func(d change) bool { return d.Path == c.Path })
		if !slices.ContainsFunc(r.Changes, func(d change) bool { return d.Path == c.Path }) {
			r.Changes = append(r.Changes, c)
		}
	}
	r.Skipped = append(r.Skipped, named.Skipped...)
	return r, after, nil
}

// since returns what has changed at the paths that were seen.
func (j *Journal) since(seen map[name]sighting) (r record, err error) {
	after, err := j.newSurvey()
	if err != nil {
		return r, err
	}
	for _, path := range slices.Sorted(maps.Keys(seen)) {
		if _, err := after.look(path); err != nil {
			return r, err
		}
		if old, now := seen[path], after.seen[path]; old != now {
			r.note(path, old.State, now.State)
		}
	}
	return r, nil
}

// refresh brings the tree up to date, so that what the user changed is not laid to the next command.
func (j *Journal) refresh(ctx context.Context) error {
	if j.untrackable != nil {
		return j.untrackable
	}
	if j.tree == nil && !j.inCopy {
		j.cached = j.readCache()
		j.tree = j.cached
	}
	tree, err := j.scan(ctx, j.dirs, j.tree, allIfStale)
	// A new rule may be just what brings the project back under the limits.
	if j.tree != nil && (errors.Is(err, errTooMuch) || err == nil && rulesDiffer(j.tree, tree)) {
		tree, err = j.scan(ctx, j.dirs, j.tree, allNames)
	}
	if errors.Is(err, errTooMuch) {
		j.untrackable = err // finding out again would slow every command
	} else if err == nil {
		j.tree = tree
	}
	return err
}

// enter adds r to the journal, unless it is empty.
func (j *Journal) enter(r record) (Entry, error) {
	if r.empty() {
		return Entry{Index: -1}, nil
	}
	index, err := j.add(r)
	if err != nil {
		return Entry{}, err
	}
	return r.entry(index), nil
}

func (r *record) entry(index int) Entry {
	entry := Entry{Index: index, Ignored: r.ignored(), Skipped: sorted(r.Skipped)}
	for _, c := range ofFiles(r.Changes) {
		entry.Paths = append(entry.Paths, string(c.Path))
	}
	return entry
}

// ignored returns the ignored files that a call changed.
func (r *record) ignored() (paths []string) {
	for _, c := range ofFiles(r.Aside) {
		if !r.Meanwhile {
			paths = append(paths, string(c.Path))
		}
	}
	return paths
}
