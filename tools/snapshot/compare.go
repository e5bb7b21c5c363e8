package snapshot

import (
	"path"
	"slices"
	"time"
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

// compare returns what a command that began at begun has changed.
func compare(before, after *node, begun time.Time) (r record) {
	const clockTick = 10 * time.Millisecond
	aged, known, ignoredShrank := map[name]bool{}, map[string]bool{}, false
	walk(".", before, after, func(at name, old, now *node) {
		switch {
		case old.unscanned() || now.unscanned():
			r.Skipped = append(r.Skipped, "(what commands changed in "+at+")")
		case old.Stamp == now.Stamp && old.State.same(now.State):
		case old.Ignored && now.Ignored && old.Name == ".git": // most git commands touch it
		case old.Ignored || now.Ignored:
			r.Skipped = append(r.Skipped, at)
			ignoredShrank = ignoredShrank || old.State.exists()
		default:
			r.note(at, old.State, now.State)
			known[old.State.Blob], aged[at] = true, now.Stamp.Modified < begun.Add(-clockTick).UnixNano()
		}
	})
	// Old content that is new here may have been moved out of an ignored place. A rewind could
	// not move it back, so it must not delete it.
	r.Changes = slices.DeleteFunc(r.Changes, func(c change) bool {
		moved := ignoredShrank && aged[c.Path] && c.After.isFile() && !known[c.After.Blob]
		if moved {
			r.Skipped = append(r.Skipped, c.Path)
		}
		return moved
	})
	return r
}
