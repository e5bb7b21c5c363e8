package guide

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/sys"
	"github.com/cairn/cairn/ui/internal/textfile"
)

// One folder of skills, commands, agents or rules is searched this far.
const maxDepth, maxEntries = 6, 10_000

// folder is where one agent keeps its files, such as a project's .claude.
type folder struct {
	path string
	// fence is the repository that its links may not leave. The user's own folders have none.
	fence string
}

// folders lists the places for skills, commands and agents. Of two with one name, the earlier wins.
func (g *Guide) folders() (all []folder) {
	for _, dir := range slices.Backward(g.dirs) {
		for _, name := range []string{".cairn", ".agents", ".claude", ".codex", ".opencode"} {
			if dir != g.places.Home {
				all = append(all, folder{filepath.Join(dir, name), g.repository})
			}
		}
	}
	p := g.places
	for _, dir := range []string{p.ConfigDir, filepath.Join(p.Home, ".cairn"), filepath.Join(p.Home, ".agents"), p.ClaudeDir(), p.CodexDir(), p.OpenCodeDir()} {
		all = append(all, folder{path: dir})
	}
	return slices.DeleteFunc(all, func(f folder) bool { return !filepath.IsAbs(f.path) || !isDir(f.path) })
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// find lists the files at any depth of root, through links too. If a folder has a file called
// marker, in any case, that is all that is listed of it.
func (g *Guide) find(root, marker string) (paths []string) {
	seen, count := map[string]bool{}, 0
	var visit func(dir string, depth int)
	visit = func(dir string, depth int) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			if !sys.IsMissing(err) {
				g.note(err)
			}
			return
		}
		resolved, _ := filepath.EvalSymlinks(dir) // it has just been read
		if seen[resolved] {
			return
		}
		seen[resolved] = true
		if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), marker) }); i >= 0 {
			paths = append(paths, filepath.Join(dir, entries[i].Name()))
			if depth > 0 {
				return
			}
		}
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			count++
			switch {
			case count > maxEntries, entry.Name()[0] == '.', entry.Name() == "node_modules":
			case !entry.IsDir() && (entry.Type().IsRegular() || !isDir(path)):
				if marker == "" {
					paths = append(paths, path)
				}
			case depth == maxDepth:
				g.remark(path, fmt.Sprintf("it is more than %d folders deep", maxDepth))
			default:
				visit(path, depth+1)
			}
		}
	}
	visit(root, 0)
	if count > maxEntries {
		g.note(fmt.Errorf("%s holds more than %d files, and the rest are left out", root, maxEntries))
	}
	return paths
}

func isMarkdown(path string) bool { return strings.EqualFold(filepath.Ext(path), ".md") }

// readWithin refuses a link that leaves fence, or that leads to another kind of file, by which
// a cloned project could send a private file to the model.
func readWithin(fence, path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	if fence != "" && (!within(fence, target) || !strings.EqualFold(filepath.Ext(target), filepath.Ext(path))) {
		return "", fmt.Errorf("%s is left out: it links to something other than a Markdown file of this repository", path)
	}
	return textfile.Read(target)
}

// readMarkdown returns a file's front matter and its body.
func readMarkdown(fence, path string) (matter, string, error) {
	text, err := readWithin(fence, path)
	if err != nil {
		return nil, "", err
	}
	m, body, err := splitMatter(text)
	if err != nil {
		return nil, "", fmt.Errorf("%s is left out: %w", path, err)
	}
	return m, body, nil
}

// nameOf names a file by its path below root, as "git:ship" for git/ship.md. A name has no spaces, so that it can be typed.
func nameOf(root, path string) string {
	relative, _ := filepath.Rel(root, strings.TrimSuffix(path, filepath.Ext(path))) // it was found there
	return oneWord(strings.ReplaceAll(relative, "/", ":"))
}

func oneWord(name string) string { return strings.Join(strings.Fields(name), "-") }
