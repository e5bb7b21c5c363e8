package permit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/sandbox"
	"github.com/cairn/cairn/tools/internal/shell"
	"github.com/cairn/cairn/tools/snapshot"
)

// What a rewind cannot bring back asks first, in every mode. This guards against carelessness: it
// knows the usual programs, and cannot see what a script does.

// UseJournal tells the gate which journal records its calls, so that it knows what has no snapshot.
func (g *Gate) UseJournal(journal *snapshot.Journal) { g.journal.Store(journal) }

// inHome reports whether no command can be rewound, since the project is the home folder.
func (g *Gate) inHome() bool { return g.journal.Load() != nil && snapshot.IsHome(g.project.Root) }

// losses judges one script.
type losses struct {
	policy
	ctx       context.Context
	sandboxed bool
	unsaved   func() ([]string, error)
}

// loses says what a script would destroy for good, if anything, and which rule would allow that.
func (p policy) loses(ctx context.Context, script *shell.Script, sandboxed bool) (why string, rules []string) {
	l := losses{p, ctx, sandboxed, sync.OnceValues(func() ([]string, error) { return p.journal.Load().Unsaved(ctx) })}
	for _, path := range script.Writes {
		if lost := l.at(shell.Target{Path: path}); lost != "" {
			return "it overwrites " + lost + ", which a rewind cannot bring back", nil
		}
	}
	for _, c := range slices.Concat(script.Commands, script.Wrapped) {
		words := slices.Concat(c.Assigns, c.Words)
		if p.allow.find(func(r *rule) bool { return r.runs(words) && r.spellsOut(c) }) != nil {
			continue
		}
		if lost := l.by(c); lost != "" {
			if rule := suggest(c); rule != "" && !strings.Contains(rule, "*") {
				rules = []string{rule}
			}
			return fmt.Sprintf("%s may destroy %s, which a rewind cannot bring back", quoted(c), lost), rules
		}
	}
	return "", nil
}

// spellsOut reports whether an allow rule is meant for what c destroys: it is exact, or itself reads as such a git command.
func (r *rule) spellsOut(c shell.Command) bool {
	own := shell.Command{Words: strings.Split(r.pattern, wordBreak)}
	return !strings.Contains(r.pattern, "*") && r.prefix == "" || c.GitLoss().What != "" && own.GitLoss().What != ""
}

func (l losses) by(c shell.Command) string {
	loss, targets := c.GitLoss(), c.Targets()
	// A copy's repository is thrown away.
	if l.project.Original != "" && !slices.Contains(c.Words, "push") {
		loss = shell.GitLoss{}
	}
	repository := git.Reading(loss.Dir).Setting("core.quotePath=false")
	switch {
	case loss.What != "":
		return loss.What
	case loss.Staged:
		if staged, _ := repository.Output(l.ctx, "diff-index", "--cached", "--name-only", "HEAD"); staged != "" {
			return "staged work"
		}
	case loss.Unstages:
		if name := onlyStaged(l.ctx, repository, loss); name != "" {
			return "the staged version of " + name
		}
	case loss.Resets != "":
		if id, _ := repository.Resolve(l.ctx, "refs/heads/"+loss.Resets); id != "" {
			return "a branch's commits"
		}
	case loss.Clean != nil:
		listed, _ := repository.Output(l.ctx, loss.Clean...) // then the command itself fails too
		for line := range strings.Lines(listed) {
			if name, removes := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove "); removes {
				targets = append(targets, shell.Command{Words: []string{"rm", "--", name}, Dir: loss.Dir}.Targets()...)
			}
		}
	}
	for _, target := range targets {
		if lost := l.at(target); lost != "" {
			return lost
		}
	}
	return ""
}

// at names something at or below a target that has no snapshot, or returns "".
func (l losses) at(target shell.Target) string {
	known := target.Path != shell.Unknown
	if _, err := os.Lstat(target.Path); known && err != nil || l.journal.Load() == nil || isScrap(target.Path) {
		return ""
	}
	if known && !l.project.Contains(target.Path) && !files.Under(target.Path, l.project.Root) {
		if gitDir := files.OuterGitDir(l.project.Root); files.Under(gitDir, target.Path) || !l.sandboxed && !isTemporary(target.Path) {
			return target.Path
		}
		return ""
	}
	if l.project.Original != "" {
		return ""
	}
	unsaved, err := l.unsaved()
	if err != nil && !errors.Is(err, l.ctx.Err()) && !files.IsRemade(target.Path) {
		return "files that have no snapshot"
	}
	for _, path := range unsaved {
		if !isScrap(path) && reaches(target, path) {
			return l.project.Name(path)
		}
	}
	return ""
}

// reaches reports whether destroying a target may touch an unsaved file or folder.
func reaches(target shell.Target, unsaved string) bool {
	isRepository := filepath.Base(unsaved) == ".git"
	switch {
	case target.Path == shell.Unknown:
		return !isRepository
	case !files.Under(target.Path, unsaved) && !files.Under(unsaved, target.Path):
		return false
	case len(target.Names) == 0:
		return true
	}
	info, err := os.Stat(unsaved)
	mayHoldAny := err == nil && info.IsDir() && !isRepository
	return slices.ContainsFunc(target.Names, func(pattern string) bool {
		return mayHoldAny && !isScrap(pattern) || slices.ContainsFunc(strings.Split(unsaved[min(len(unsaved), len(target.Path)):], "/"), func(name string) bool {
			fits, _ := filepath.Match(pattern, name)
			return fits
		})
	})
}

// isScrap reports a name that nobody would miss.
func isScrap(path string) bool {
	return files.IsCacheName(path) || filepath.Ext(path) == ".log" || strings.HasSuffix(path, "/.git/index.lock")
}

func isTemporary(path string) bool {
	return slices.ContainsFunc(append(sandbox.Caches(), os.TempDir(), "/tmp", "/var/tmp", "/dev"), func(dir string) bool {
		resolved, err := files.Resolve(dir)
		return err == nil && files.Under(resolved, path)
	})
}

// tooLarge reports whether a change to a file could not be rewound.
func (g *Gate) tooLarge(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > snapshot.MaxFileSize && g.journal.Load() != nil
}

// ForbidsChange returns a test for the files that deny rules keep a command from changing, or nil if there
// are none. A command that brings in other commits changes whatever those do.
func (g *Gate) ForbidsChange(command string) func(path string) bool {
	if !g.deny.has("edit") || slices.ContainsFunc(shell.Parse(command, g.project.Root).Commands, shell.Command.MovesHead) {
		return nil
	}
	return func(path string) bool { return g.deny.covering("edit", path) != nil }
}
