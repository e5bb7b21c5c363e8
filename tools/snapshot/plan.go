package snapshot

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Plan is what a restore does.
type Plan struct {
	// Files have the lines that the restore itself adds and removes.
	Files []File
	// Conflicts are the paths where it would overwrite or remove work that is not cairn's.
	Conflicts []string
	// Skipped are left as they are, even with force, because a copy is lacking.
	Skipped []string
	// Kept are files that a command brought in, and that stay because they may be the only copies.
	Kept []string
	// DuringChecks were changed only while a check ran, perhaps by the user. They stay unless it is forced.
	DuringChecks []string
	// Unsure are ignored files that have changed since, and files that changed while a command ran in the
	// background. They stay unless it is forced.
	Unsure []string
	// Committed are the files that go back though their changes are in git's latest commit, which stays.
	Committed []string
}

// Whole reports whether all that the calls changed goes back.
func (p Plan) Whole() bool { return len(p.Skipped)+len(p.Unsure) == 0 }

// trail is the net effect of some entries on one path.
type trail struct {
	first, last state
	// broken is set if something else changed the path between them.
	broken bool
	// worked is set if anything but a check changed it.
	worked bool
	// firm is set if any of the changes was not Aside.
	firm bool
	// made are the contents that they gave it.
	made []string
}

// owns reports whether what is at the path now is all cairn's doing. In a folder, only what it holds can be the user's.
func (t *trail) owns(now state) bool {
	return now.isDir() && t.last.isDir() || now.same(t.last) && !t.broken
}

// planner works out a restore. Looking at a path saves it, so whatever is overwritten has its copy.
type planner struct {
	*survey
	trails map[name]*trail
	// targets is what each path that must change is to become.
	targets                                        map[name]state
	conflicts, skipped, kept, duringChecks, unsure []name
	// arrivals are the changes that are Only, and moves those of repositories, newest first.
	arrivals []change
	moves    []move
	// head is the commit that the project was at before the first git command.
	head string
}

func (j *Journal) plan(ctx context.Context, position int, force bool) (*planner, error) {
	l, err := j.current()
	if err != nil {
		return nil, err
	}
	records, err := l.from(position)
	if err != nil {
		return nil, err
	}
	p := &planner{survey: &survey{}, trails: map[name]*trail{}, targets: map[name]state{}}
	p.follow(records, position)
	if !force {
		p.leaveWhatChecksSaw()
	}
	if len(p.trails) == 0 {
		return p, nil
	}
	if p.survey, err = j.newSurvey(); err != nil {
		return nil, err
	}
	if !force {
		if err := p.leaveUnsure(); err != nil {
			return nil, err
		}
	}
	p.leaveMovedRepositories()
	if err := p.keepOnlyCopies(); err != nil {
		return nil, err
	}
	// Sorted, a folder comes before what is in it.
	for _, path := range slices.Sorted(maps.Keys(p.trails)) {
		if err := cmp.Or(ctx.Err(), p.consider(path)); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// follow reads the trails, newest first. A restore and the entries that it took back cancel out.
func (p *planner) follow(records []record, position int) {
	for i := len(records) - 1; i >= 0; i-- {
		r := records[i]
		if r.Back != nil && *r.Back >= position {
			i = *r.Back - position
			continue
		}
		p.skipped = append(p.skipped, r.Skipped...)
		p.moves, p.head = append(p.moves, r.Moves...), cmp.Or(r.Head, p.head)
		for i, c := range r.all() {
			aside := i >= len(r.Changes)
			if aside && r.Check && !c.Before.exists() {
				continue // such as its reports
			}
			t := p.trails[c.Path]
			if t == nil {
				t = &trail{first: c.After, last: c.After}
				p.trails[c.Path] = t
			}
			// To bring a deleted file back overwrites nothing, whoever deleted it.
			duringCheck := r.Check && c.After.exists()
			t.worked = t.worked || !duringCheck
			t.firm = t.firm || !aside
			t.broken = t.broken || duringCheck || r.Meanwhile && c.After.exists() || r.Unsure || c.Shared || !t.first.same(c.After)
			t.first = c.Before
			if !c.Old {
				t.made = append(t.made, c.After.Blob)
			}
			if c.Only {
				p.arrivals = append(p.arrivals, c)
			}
		}
	}
}

func (p *planner) leaveWhatChecksSaw() {
	for path, t := range p.trails {
		if t.worked {
			continue
		}
		delete(p.trails, path)
		if !t.last.isDir() && !t.first.same(t.last) {
			p.duringChecks = append(p.duringChecks, path)
		}
	}
}

// leaveUnsure lets what is no work stay if others have changed it, as a server does its log, and not stop the restore.
func (p *planner) leaveUnsure() error {
	for path, t := range p.trails {
		if t.firm {
			continue
		}
		now, err := p.look(path)
		if err != nil {
			return err
		}
		if !t.owns(now) && !now.same(t.first) {
			delete(p.trails, path)
			p.unsure = append(p.unsure, path)
		}
	}
	return nil
}

func (p *planner) consider(path name) error {
	t := p.trails[path]
	now, err := p.look(path)
	if _, settled := p.targets[path]; err != nil || settled || now.same(t.first) {
		return err
	}
	switch {
	case now.isDir() && t.first.isDir():
		if now.same(t.last) { // else the mode is the user's choice
			p.targets[path] = t.first
		}
		return nil
	case now.opaque():
		if !slices.Contains(p.skipped, path) {
			p.conflicts = append(p.conflicts, path)
		}
		p.skipped = append(p.skipped, path)
		return nil
	case !t.owns(now):
		p.conflicts = append(p.conflicts, path)
	}
	return p.aim(path, t.first)
}

// aim sets a path's target, and clears the way to it.
func (p *planner) aim(path name, target state) error {
	open := true
	if target.exists() {
		var err error
		open, err = p.makeFolder(path.parent())
		if err == nil && open && !target.isDir() {
			open, err = p.empty(path)
		}
		if err != nil {
			return err
		}
	}
	if open {
		p.targets[path] = target
	} else {
		p.skipped = append(p.skipped, path)
	}
	return nil
}

// makeFolder sees to it that path will be a real folder, and reports whether it can be.
func (p *planner) makeFolder(path name) (bool, error) {
	now, err := p.look(path)
	target, planned := p.targets[path]
	if !planned {
		target = now
	}
	switch {
	case err != nil || target.isDir():
		return true, err
	case now.opaque(), target.exists() && (planned || p.restored(path)):
		return false, nil // it cannot be saved, or is itself put back as a file
	}
	if open, err := p.makeFolder(path.parent()); !open || err != nil {
		return false, err
	}
	if now.exists() && !planned {
		p.conflicts = append(p.conflicts, path)
	}
	p.targets[path] = now
	if !now.isDir() {
		p.targets[path] = plainFolder
	}
	return true, nil
}

// restored reports whether path is already back at what it first was.
func (p *planner) restored(path name) bool {
	t := p.trails[path]
	return t != nil && t.first.same(p.seen[path].State)
}

// empty plans the removal of all inside path, where a file must go, and reports whether it can all be saved.
func (p *planner) empty(path name) (bool, error) {
	var inside []name
	for queue := []name{path}; len(queue) > 0; queue = queue[1:] {
		now, err := p.look(queue[0])
		if err != nil {
			return false, err
		}
		if queue[0] != path {
			inside = append(inside, queue[0])
		}
		if now.opaque() || len(inside) > maxFiles || queue[0] != path && strings.HasSuffix(string(queue[0]), "/.git") {
			return false, nil
		} else if !now.isDir() {
			continue
		}
		entries, err := os.ReadDir(queue[0].under(p.project))
		if err != nil {
			return false, err
		}
		for _, entry := range entries {
			queue = append(queue, name(filepath.Join(string(queue[0]), entry.Name())))
		}
	}
	for _, path := range inside {
		if t := p.trails[path]; t == nil || t.first.exists() || !t.owns(p.seen[path].State) {
			p.conflicts = append(p.conflicts, path)
		}
		p.targets[path] = state{}
	}
	return true, nil
}

// changes returns the steps of the restore, folders before what is in them.
func (p *planner) changes() (changes []change) {
	for _, path := range slices.Sorted(maps.Keys(p.targets)) {
		if now := p.seen[path].State; !now.same(p.targets[path]) {
			changes = append(changes, change{Path: path, Before: now, After: p.targets[path]})
		}
	}
	return changes
}

func (j *Journal) describe(ctx context.Context, p *planner) (Plan, error) {
	changes := p.changes()
	counted, err := j.store.count(changes)
	return Plan{Files: counted, Conflicts: sorted(p.conflicts), Skipped: sorted(append(p.leftHead(ctx), p.skipped...)), Kept: sorted(p.kept),
		DuringChecks: sorted(p.duringChecks), Unsure: sorted(p.unsure), Committed: p.committed(ctx, changes)}, err
}
