package git

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
)

// Hooks runs a repository's hooks as git commit does.
type Hooks struct {
	dir string
	// inConfig is set if hooks are named in git's config, as newer versions allow.
	inConfig bool
}

// Hooks finds where the repository has its hooks.
func (r *Repository) Hooks(ctx context.Context) (Hooks, error) {
	dir, err := r.pathOf(ctx, "hooks")
	named, _ := r.Output(ctx, "config", "--get-regexp", `^hook\..*\.event$`) // it fails if there is none
	return Hooks{dir: dir, inConfig: named != ""}, err
}

// Has reports whether anything may run for the hook with this name.
func (h Hooks) Has(name string) bool {
	_, err := exec.LookPath(filepath.Join(h.dir, name))
	return h.inConfig || err == nil
}

// Run runs a hook, if there is one. If it refuses, the error has its words.
func (h Hooks) Run(ctx context.Context, in Runner, name string, args ...string) error {
	if !h.Has(name) {
		return nil
	}
	in = in.With("GIT_EDITOR=:")
	command := []string{"hook", "run", "--ignore-missing", name, "--"}
	if !h.inConfig { // git before 2.36 has no "hook run", and starts an alias as it does a hook
		in = in.With("CAIRN_GIT_HOOK=" + filepath.Join(h.dir, name)).Setting(`alias.cairn-hook=!"$CAIRN_GIT_HOOK"`)
		command = []string{"cairn-hook"}
	}
	var said strings.Builder
	cmd := in.Command(ctx, append(command, args...)...)
	cmd.Stdout, cmd.Stderr = &said, &said
	err := cmd.Run()
	return failure("hook "+name, said.String(), err)
}
