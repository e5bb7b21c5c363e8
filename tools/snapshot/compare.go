package snapshot

import (
	"maps"
	"path"
	"slices"
	"time"

	"github.com/cairn/cairn/tools/internal/files"
)

// walk calls visit, parents first, for each path whose node differs between two trees. It does not
// go below a folder that either ignores. A side that lacks the path has a blank node.
func walk(at name, before, after *node, visit func(at name, before, after *node)) {
	if before == after {
		return
	}
	if before == nil {
		before = &node{}
	} else if after == nil {
		after = &node{}
	}
	if !at.top() {
		visit(at, before, after)
	}
	if before.Ignored || after.Ignored {
		return
	}
	below := func(n *node) name {
		if path.IsAbs(n.Name) { // a folder beside the project
			return name(n.Name)
		}
		return name(path.Join(string(at), n.Name))
	}
	for _, old := range before.Children {
		if now := after.child(old.Name); now != old {
			walk(below(old), old, now, visit)
		}
	}
	for _, now := range after.Children {
		if before.child(now.Name) == nil {
			walk(below(now), nil, now, visit)
		}
	}
}

// compare returns what a call that began at begun has changed. command is its text, if it has one.
func compare(project string, before, after *node, begun time.Time, command string) (r record) {
	o := origins{project: project, begun: begun, before: before, command: command,
		appeared: map[uint64]name{}, inodes: map[uint64]bool{}, times: map[int64]bool{}}
	left, reached := map[uint64]name{}, map[uint64]name{} // where a .git went from and to, by its inode
	see := func(at name, old, now *node) {
		ignored := old.Ignored || now.Ignored
		switch {
		case old.unscanned() || now.unscanned():
			r.Skipped = append(r.Skipped, "(what commands changed in "+at+")")
			return
		case old.Stamp == now.Stamp && old.State.same(now.State):
			return
		case old.Name == ".git" && old.Stamp.Inode == now.Stamp.Inode: // most git commands touch it
			return
		case ignored && files.IsCache(at.under(project)):
			return
		case ignored:
			r.Skipped = append(r.Skipped, at)
		default:
			r.note(at, old.State, now.State)
		}
		o.see(at, old, now)
		if old.Name == ".git" {
			left[old.Stamp.Inode] = at.parent()
		} else if now.Name == ".git" {
			reached[now.Stamp.Inode] = at.parent()
		}
	}
	replaced := map[name]bool{} // ignored on one side only, where the kept side alone would look created or deleted
	walk(".", before, after, func(at name, old, now *node) {
		isKept := before.Kept.child(string(at)) != nil || after.Kept.child(string(at)) != nil
		if isKept && old.Ignored != now.Ignored && old.State.exists() && now.State.exists() {
			replaced[at] = true
		} else if isKept && before.Kept != nil { // a call that an older cairn began has none
			return
		}
		see(at, old, now)
	})
	inTree := len(r.Changes)
	if before.Kept != nil && before.Kept != after.Kept {
		walk(".", before.Kept.without(replaced), after.Kept.without(replaced), see)
	}
	only := o.onlyCopies()
	for i, c := range r.Changes {
		r.Changes[i].Only = only[c.Path]
	}
	r.Changes, r.Aside = r.Changes[:inTree:inTree], r.Changes[inTree:]
	for _, inode := range slices.Sorted(maps.Keys(left)) {
		if from, to := left[inode], reached[inode]; to != "" && !from.top() && !to.top() {
			r.Moves = append(r.Moves, move{from, to})
		}
	}
	return r
}

// without returns n with some of its children left out.
func (n *node) without(names map[name]bool) *node {
	return &node{Children: slices.DeleteFunc(slices.Clone(n.Children), func(child *node) bool { return names[name(child.Name)] })}
}
