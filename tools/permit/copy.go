package permit

import (
	"fmt"
	"path/filepath"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
)

// follow ties the gate of a copy to that of the project.
func (g *Gate) follow(original *Gate) {
	g.deny = append(g.deny, g.inherit(original.deny)...)
	g.readable = append(g.readable, original.project.Root) // dependencies are reached through links
	if g.config.Mode == "" {
		g.standing = original.standing
		g.confirm = append(g.confirm, g.inherit(original.confirm)...)
	}
}

// inherit returns the project's rules, with each path also covering its place in the copy.
func (g *Gate) inherit(theirs rules) (ours rules) {
	for _, r := range theirs {
		own := *r
		own.covers = func(path string) bool {
			return r.covers(path) || files.Under(g.project.Root, path) && r.covers(filepath.Join(g.project.Original, g.project.Name(path)))
		}
		ours = append(ours, &own)
	}
	return ours
}

// leavesCopy says why a call in a copy may not use a path, if it leads to the project itself.
func (g *Gate) leavesCopy(action agent.Action, written, resolved string) string {
	original := g.project.Original
	if !files.Under(original, resolved) {
		return ""
	}
	if !files.Under(g.project.Root, filepath.Clean(written)) && !g.config.Kit.ForGate().InPlace {
		return fmt.Sprintf("you work in a copy of %s. Use the relative path %s", original, files.Project{Root: original}.Name(resolved))
	}
	if action != agent.Reads {
		return g.project.Name(filepath.Clean(written)) + " is shared with the user's own folder, and can only be read from this copy"
	}
	return ""
}
