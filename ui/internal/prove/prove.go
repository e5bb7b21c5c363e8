// Package prove judges the changes of a git repository, whoever made them, with no model and no conversation.
package prove

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cairn/cairn/agent/history"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/todo/revision"
	"github.com/cairn/cairn/todo/testcmd"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/copies"
	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/workspace"
)

// Request says what to judge, and how.
type Request struct {
	// Folder lies in the repository. Revisions is as [revision.List] takes it.
	Folder, Revisions string
	// Check, if it is given, comes before the config's and the project's own.
	Check            string
	Lines, NoSandbox bool
}

// Job is a request that can be carried out. Close it when done.
type Job struct {
	Changes []revision.Change
	Check   string
	Config  config.Config
	// Progress, if set, hears of each run of the check as it begins, or with --lines as it ends. total is 0 if it is not known.
	Progress func(done, total int)

	lines      bool
	repository *git.Repository
	workspace  *workspace.Workspace
	journal    *snapshot.Journal
	copies     *copies.Lender
	trees      *revision.Trees
}

// Open runs no check, so its errors all mean that the request or the configuration is wrong.
func Open(ctx context.Context, r Request) (_ *Job, err error) {
	j := &Job{lines: r.Lines}
	if j.repository, err = git.Open(ctx, r.Folder); err != nil {
		return nil, err
	}
	if j.Changes, err = revision.List(ctx, j.repository, r.Revisions); err != nil {
		return nil, err
	}
	if err = j.configure(r); err != nil {
		return nil, err
	}
	if err = tools.CheckSandbox(); err != nil && !r.NoSandbox {
		return nil, notice.New("%w. To run the check without one, give --no-sandbox", err)
	}
	dir, err := history.ProjectDir(j.Config.StateDir, j.Config.Project)
	if err != nil {
		return nil, err
	}
	if j.workspace, err = workspace.Open(j.Config, nil, nil, nil); err != nil {
		return nil, err
	}
	if err = j.workspace.Gate.Forbids(ctx, j.Check); err != nil {
		j.workspace.Close()
		return nil, notice.New("%s cannot be the check: %w", j.Check, err)
	}
	j.journal = snapshot.Open(string(dir), j.Config.Project, "prove")
	j.journal.Warm()
	j.copies = copies.New(j.journal, j.Config.CopiesDir())
	return j, nil
}

// configure makes the whole repository the project, since a change may touch any of it. A folder
// below the top that has a check or tests of its own keeps those.
func (j *Job) configure(r Request) (err error) {
	if j.Config, err = load(j.repository.Top); err != nil {
		return err
	}
	j.Config.NoSandbox, j.Config.MCP = r.NoSandbox, nil
	own, folder := r.Check, filepath.Join(j.repository.Top, j.repository.Prefix)
	if j.repository.Prefix != "" {
		here, err := load(folder)
		if err != nil {
			return err
		}
		j.Config.Deny = append(j.Config.Deny, here.Deny...)
		if own == "" && here.Check != j.Config.Check {
			own = here.Check
		}
		if own == "" && j.Config.Check == "" {
			own = testcmd.Usual(os.DirFS(folder))
		}
		if own != "" {
			quoted, err := syntax.Quote("./"+strings.TrimSuffix(j.repository.Prefix, "/"), syntax.LangPOSIX)
			if err != nil {
				return err
			}
			own = "cd " + quoted + " && " + own
		}
	}
	if j.Check = cmp.Or(own, j.Config.Check, testcmd.Usual(os.DirFS(j.repository.Top))); j.Check == "" {
		return errors.New("this project's files do not say how its tests run. Give the command with --check")
	}
	return nil
}

func load(folder string) (config.Config, error) {
	places, err := config.LocateAt(folder)
	if err != nil {
		return config.Config{}, err
	}
	return config.Load(places, config.Settings{})
}

// Close removes the copies.
func (j *Job) Close() {
	j.copies.Close()
	j.workspace.Close()
	j.journal.Close()
}

func (j *Job) try(ctx context.Context, check string, tree snapshot.Tree) (proof.Trial, error) {
	return j.workspace.TryCheck(ctx, j.copies, check, tree)
}
