package copies

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/sandbox"
	"github.com/cairn/cairn/tools/snapshot"
)

// Copy is a folder that holds the project as some tree has it.
type Copy struct {
	// Root stands for the project's folder, and Temp is an empty folder that goes with it.
	Root, Temp string
	// InPlace says that commands find it at the project's own path.
	InPlace bool
	// Env has the variables that keep commands to the copy.
	Env []string

	owner *Lender
	slot  string
	lock  *os.File
	// project is the real folder, and repository the top of the working tree that it is in, if any.
	project, repository string
	checkout            *snapshot.Checkout
	// brought has, for what is ignored, how the original and its copy stood when that was made.
	brought sync.Map

	mu    sync.Mutex // guards mount.Shown and environments during a fill
	mount sandbox.Mount
	// environments are the real folders that may be Python's.
	environments []string
}

func (c *Copy) layOut() {
	top := cmp.Or(c.repository, c.project)
	c.mount = sandbox.Mount{Real: top, Copy: filepath.Join(c.slot, "copy", filepath.Base(top)), Scratch: filepath.Join(c.slot, "mounts")}
	c.Root, c.Temp = c.placeOf(c.project), filepath.Join(c.slot, "tmp")
	c.checkout = c.owner.journal.Checkout(c.Root)
}

// placeOf returns where the copy has a path of the project, or of the repository around it.
func (c *Copy) placeOf(path string) string { return filepath.Join(c.mount.Copy, c.fromTop(path)) }

func (c *Copy) fromTop(path string) string {
	rel, _ := filepath.Rel(c.mount.Real, path) // both are absolute
	return rel
}

// originalOf returns a path at which the copy's commands, too, find something of the real project's.
func (c *Copy) originalOf(path string) string {
	if !c.InPlace || !files.Under(c.mount.Real, path) {
		return path
	}
	return filepath.Join(c.mount.Original(), c.fromTop(path))
}

func (c *Copy) fill(ctx context.Context, tree snapshot.Tree) error {
	err := cmp.Or(c.dropOverlay(), files.RemoveAll(c.Temp), os.MkdirAll(c.Temp, 0o700), os.MkdirAll(filepath.Dir(c.Root), 0o700))
	if err != nil {
		return err
	}
	c.environments = nil
	if err := c.checkout.Fill(ctx, tree, snapshot.Filling{Bring: c.bringUnsaved, Link: c.retarget, Warm: c.InPlace}); err != nil {
		return err
	}
	c.Env = c.environment()
	return c.surround()
}

// dropOverlay throws away what the last user of the copy wrote over the real folders, or removed of them.
func (c *Copy) dropOverlay() error {
	for _, shown := range c.mount.Shown {
		outermost := shown
		for dir := filepath.Dir(shown); dir != "."; dir = filepath.Dir(dir) {
			if sandbox.Replaced(filepath.Join(c.mount.Copy, dir)) {
				outermost = dir
			}
		}
		if err := files.RemoveAll(filepath.Join(c.mount.Copy, outermost)); err != nil {
			return err
		}
	}
	c.mount.Shown = nil
	original := c.mount.Original()
	return cmp.Or(files.RemoveAll(c.mount.Scratch), os.MkdirAll(filepath.Dir(original), 0o700), os.Symlink(c.mount.Real, original))
}

// show lets a real folder show through the copy.
func (c *Copy) show(path string) error {
	c.note(&c.mount.Shown, c.fromTop(path))
	info, err := os.Stat(path)
	if err != nil {
		return nil // it has gone since the tree was seen
	}
	place := c.placeOf(path)
	return cmp.Or(files.RemoveAll(place), os.Mkdir(place, info.Mode().Perm()|0o700), os.Chtimes(place, info.ModTime(), info.ModTime()))
}

func (c *Copy) note(list *[]string, path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*list = append(*list, path)
}

// Journal returns a conversation's journal of changes to the copy, which can be merged into the project.
func (c *Copy) Journal(conversation string) *snapshot.Journal {
	return c.checkout.Journal(conversation)
}

// Written returns the files that have changed since the copy was taken, apart from ignored ones.
func (c *Copy) Written(ctx context.Context) ([]string, error) { return c.checkout.Written(ctx) }

// Confine is for package tools. It returns a policy under which a command works in the copy and cannot write to the
// project. lasting says that files may be edited while the command runs.
func (c *Copy) Confine(policy sandbox.Policy, lasting bool) sandbox.Policy {
	if !c.InPlace {
		policy.Temp = c.Temp
		policy.Closed = []string{c.project, c.repository, files.OuterGitDir(c.project)}
		return policy
	}
	mount := c.mount
	mount.Shared = slices.DeleteFunc(slices.Clone(policy.Writable), func(dir string) bool {
		return !files.Under(mount.Real, dir) || files.Under(dir, c.project)
	})
	if lasting {
		mount.Live = c.fromTop(c.project)
	}
	policy.Mount, policy.Writable = &mount, append(slices.Clip(policy.Writable), c.Temp)
	return policy
}

// Start starts a program of the user's, such as a hook, so that it sees the copy as commands do.
func (c *Copy) Start(cmd *exec.Cmd) error {
	if !c.InPlace {
		return cmd.Start()
	}
	return c.Confine(sandbox.Policy{Open: true}, false).Start(cmd)
}
