package permit

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/shell"
)

// read judges read, grep and glob. written is the path before its links were resolved.
func (p policy) read(v verdict, written string) verdict {
	path := v.grant.Path
	if r := p.deny.covering("read", path, filepath.Clean(written)); r != nil {
		return v.denied(r)
	}
	if p.deny.has("read") {
		v.grant.Hide = func(path string) bool { return p.deny.covering("read", path) != nil }
	}
	if why := p.guardsRead(path); why != "" {
		return v.ask(why, p.pathRule("read", path))
	}
	// A link called .env says what its target holds, whatever that is called.
	if link := filepath.Clean(written); p.project.Contains(link) && p.isSecret(link) && !p.isSecret(path) && !p.allow.names("read", link, p.isSecret) {
		return v.ask(p.project.Name(link)+" may hold secrets", p.pathRule("read", link))
	}
	return v
}

// guardsRead says why reading a resolved path needs approval, if it does.
func (p policy) guardsRead(path string) string {
	if p.isSecret(path) && !p.allow.names("read", path, p.isSecret) {
		return p.project.Name(path) + " may hold secrets"
	}
	return p.guardsListing(path)
}

// isSecret spares a folder that was named as readable within a private one, such as the user's skills.
func (p policy) isSecret(path string) bool {
	project := p.project
	if files.UnderAny(p.readable, path) {
		project.Private = nil
	}
	return project.IsSecret(path)
}

func (p policy) guardsListing(path string) string {
	if !p.project.Contains(path) && !files.UnderAny(p.readable, path) && p.allow.covering("read", path) == nil {
		return path + " is outside the project"
	}
	return ""
}

// change judges write and edit.
func (p policy) change(ctx context.Context, v verdict, call agent.Call, written string) verdict {
	path := v.grant.Path
	written = filepath.Clean(written)
	if r := p.deny.covering("edit", path, written); r != nil {
		return v.denied(r)
	}
	// Whether an edit matches, and the lines near it, tell what is in the file.
	if r := p.deny.covering("read", path, written); r != nil && v.action == agent.Edits {
		return v.denied(r)
	}
	if p.mode == Plan {
		return v.planned("this would change a file")
	}
	rule, allowed := p.pathRule("edit", path), p.allow.covering("edit", path) != nil
	switch {
	case p.isProtected(path) && !p.allow.names("edit", path, p.isProtected):
		v = v.ask(v.Path+" decides what git or cairn will run", rule)
	case v.action == agent.Edits && p.isSecret(path) && !p.allow.names("edit", path, p.isSecret) && p.guardsRead(path) != "":
		v = v.ask(v.Path+" may hold secrets", rule)
	case p.tooLarge(path) && !p.allow.hasText(rule):
		v = v.ask(v.Path+" is too large for a rewind to bring it back", rule)
	case allowed:
		return v
	case !p.project.Contains(path):
		v = v.ask(path+" is outside the project", rule)
	case p.mode == Ask:
		v = v.ask("it changes "+v.Path, rule)
		v.flag, v.Routine = "--mode edits", true
	default:
		return v
	}
	private := p.guardsRead(path) != ""
	if private && p.config.Ask == nil {
		return v
	}
	var err error
	v.grant.Change, err = p.config.Kit.ForGate().Preview(ctx, call)
	if err != nil && private && v.action == agent.Edits {
		return v.refuse("this edit does not apply to %s as it is. Read the file first", v.Path)
	} else if err != nil {
		return v.refuse("%v", err)
	}
	return v
}

// isProtected reports whether a change to a resolved path could make something run later.
func (p policy) isProtected(path string) bool {
	for name := range strings.SplitSeq(strings.ToLower(p.project.Name(path)), "/") {
		if name == ".git" || name == ".cairn" {
			return true
		}
	}
	if files.UnderAny(p.project.Private, path) {
		return true
	}
	root := p.project.Root
	leadsHere := func(other string, below bool) bool {
		resolved, err := files.Resolve(other)
		return err == nil && (fold(resolved) == fold(path) || below && files.Under(fold(resolved), fold(path)))
	}
	if leadsHere(root+"/.git", true) || leadsHere(root+"/.git/hooks", true) || leadsHere(root+"/.cairn", true) || leadsHere(root+"/.cairn/config.toml", false) {
		return true
	}
	for _, hook := range p.config.Protected {
		script := shell.Parse(hook, root)
		for _, c := range slices.Concat(script.Commands, script.Wrapped) {
			if slices.ContainsFunc(c.Words, func(word string) bool { return leadsHere(files.Abs(c.Dir, word), false) }) {
				return true
			}
		}
		if slices.Contains(script.Reads, path) {
			return true
		}
	}
	return false
}

// pathRule returns the rule for exactly this file or folder.
func (p policy) pathRule(kind, path string) string {
	glob := escapeGlob(p.project.Name(path))
	if strings.HasPrefix(glob, "~") {
		glob = "./" + glob
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		glob = strings.TrimSuffix(glob, "/") + "/**"
	}
	return kind + "(" + glob + ")"
}
