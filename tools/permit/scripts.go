package permit

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/sandbox"
	"github.com/cairn/cairn/tools/internal/shell"
)

// hookScripts returns the files that the hooks' commands would run, whether or not they exist yet.
// A file that a hook only works on, as in gofmt -w main.go, is not one of them.
func (g *Gate) hookScripts() (scripts []string) {
	for _, hook := range g.config.Protected {
		script := shell.Parse(hook, g.project.Root)
		for _, c := range script.Commands {
			scripts = append(scripts, g.programFiles(c)...)
		}
		// Any word after a wrapper may be its program, so only what can be run counts.
		for _, c := range script.Wrapped {
			if c.Words[0] == "." { // here it is a folder, as in find .
				continue
			}
			scripts = append(scripts, slices.DeleteFunc(g.programFiles(c), func(path string) bool {
				info, err := os.Stat(path)
				return filepath.Base(path) == filepath.Base(c.Words[0]) && (err != nil || info.Mode()&0o111 == 0)
			})...)
		}
		if slices.ContainsFunc(script.Commands, isInterpreter) {
			scripts = append(scripts, script.Reads...)
		}
	}
	return scripts
}

// programFiles returns the places in the project that c's program may come from, and the script that it is given.
func (g *Gate) programFiles(c shell.Command) (paths []string) {
	places := []string{c.Dir}
	if !strings.Contains(c.Words[0], "/") {
		places = slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
			resolved, err := files.Resolve(files.Abs(c.Dir, dir))
			return err != nil || !g.project.Contains(resolved)
		})
	}
	for _, dir := range places {
		paths = append(paths, filepath.Clean(files.Abs(files.Abs(c.Dir, dir), c.Words[0])))
	}
	operand := slices.IndexFunc(c.Words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") && word != "run" })
	if isInterpreter(c) && operand >= 0 {
		paths = append(paths, filepath.Clean(files.Abs(c.Dir, c.Words[1+operand])))
	}
	if c.Words[0] == "make" {
		paths = append(paths, c.Dir+"/GNUmakefile", c.Dir+"/makefile", c.Dir+"/Makefile")
	}
	return paths
}

func isInterpreter(c shell.Command) bool {
	name := strings.TrimRight(filepath.Base(c.Words[0]), "0123456789.")
	return c.Words[0] == "." || slices.Contains(strings.Fields("source sh bash zsh dash ksh fish python node deno bun tsx ruby perl php lua uv go"), name)
}

// checksOutWatched names a hook, or a hook's script, that a script would take from another commit.
// In the sandbox that change would be set aside, and leave the working tree unlike its branch.
func (p policy) checksOutWatched(ctx context.Context, script *shell.Script) string {
	for _, c := range script.Commands {
		if !c.MovesHead() {
			continue
		}
		dir, revisions := c.Revisions()
		top := files.Repository(dir)
		watched := slices.DeleteFunc(sandbox.Watched([]string{p.project.Root}, p.hookScripts()), func(path string) bool {
			return !files.Under(top, path) || files.Under(top+"/.git", path)
		})
		if len(watched) == 0 {
			continue
		}
		for _, revision := range revisions {
			// A word that names no commit is an error, and changes nothing.
			changed, _ := git.Reading(top).Output(ctx, append([]string{"diff-tree", "-r", "--name-only", "-z", "HEAD", revision, "--"}, watched...)...)
			if changed != "" {
				return git.Fields(changed)[0]
			}
		}
	}
	return ""
}
