package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// newWorktree is what --worktree stands for when it has no name. No name can be like it.
const newWorktree = "(new)"

func isWorktreeName(name string) bool {
	return regexp.MustCompile(`^[\pL\d_][\pL\d_.-]{0,63}$`).MatchString(name)
}

// joinWorktreeName lets the name follow the flag as a word of its own. In Chinese one word may be a whole prompt, so such a name needs the =.
func joinWorktreeName(args []string) []string {
	i := slices.Index(args, "--worktree")
	if i < 0 || i+1 == len(args) || !isWorktreeName(args[i+1]) || text.Width(args[i+1]) != len(args[i+1]) || slices.Contains(args[:i], "--") {
		return args
	}
	return slices.Concat(args[:i], []string{"--worktree=" + args[i+1]}, args[i+2:])
}

// enterWorktree returns cfg for the git worktree that --worktree names, and makes that if there is none.
// It lies beside the repository, where the first conversation's tools and snapshots do not see it.
func (f *flags) enterWorktree(cfg config.Config) (config.Config, error) {
	ctx := context.Background()
	if f.worktree == newWorktree {
		f.worktree = time.Now().Format("0102-150405")
	} else if !isWorktreeName(f.worktree) {
		return cfg, usagef("--worktree takes a name of up to 64 letters, digits, dots and dashes")
	}
	repository, err := git.Open(ctx, cfg.Project)
	if err != nil {
		return cfg, usagef("--worktree: %w", err)
	}
	top := filepath.Join(repository.Top+".worktrees", f.worktree)
	if _, err := os.Lstat(filepath.Join(top, ".git")); err != nil {
		if f.conversation() != "" {
			return cfg, usagef("there is no worktree at %s to go on in. Name one with --worktree NAME", top)
		}
		if err := addWorktree(ctx, repository, top, "cairn/"+f.worktree); err != nil {
			return cfg, usagef("--worktree: %w", err)
		}
	}
	project := filepath.Join(top, repository.Prefix)
	if err := os.MkdirAll(project, 0o777); err != nil { // git has no empty folders
		return cfg, err
	}
	return moveTo(cfg, project, repository.Top, top)
}

func addWorktree(ctx context.Context, repository *git.Repository, top, branch string) error {
	if head, err := repository.Resolve(ctx, "HEAD"); err != nil || head == "" {
		return fmt.Errorf("the repository needs a commit to start from")
	}
	args := []string{"worktree", "add", top, branch}
	if id, _ := repository.Resolve(ctx, "refs/heads/"+branch); id == "" { // any failure comes again
		args = []string{"worktree", "add", "-b", branch, top, "HEAD"}
	}
	if _, err := repository.Output(ctx, args...); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, text.Line(fmt.Sprintf("Made the worktree %s, on the branch %s. Uncommitted and ignored files are not in it.", top, branch)))
	return nil
}

// moveTo keeps the settings of the folder that cairn was started in, some of which git does not have, and adds the guards of project.
func moveTo(cfg config.Config, project, top, worktree string) (config.Config, error) {
	places := cfg.Places
	places.Project = project
	there, err := config.Load(places, config.Settings{})
	if err != nil {
		return cfg, usage(err)
	}
	joined := func(ours, theirs []string) []string {
		for _, rule := range ours {
			theirs = append(theirs, permit.From(cfg.Project, rule), permit.InWorktree(rule, cfg.Project, top, worktree))
		}
		slices.Sort(theirs)
		return slices.Compact(theirs)
	}
	cfg.Deny, cfg.Ask = joined(cfg.Deny, there.Deny), joined(cfg.Ask, there.Ask)
	cfg.Project = project
	return cfg, nil
}
