// Package tools gives an agent a project to work in: files to read, search and change, commands
// to run, and web pages to fetch. The tools ask nobody; package permit does that.
package tools

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/copies"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/grant"
	"github.com/cairn/cairn/tools/internal/proc"
	"github.com/cairn/cairn/tools/internal/sandbox"
	"github.com/cairn/cairn/tools/program"
	"github.com/cairn/cairn/tools/secret"
)

const (
	defaultLimit = 30000
	minLimit     = 1000
)

// Config describes a project. Every field is optional.
type Config struct {
	// Root is the project's folder. The default is the working directory.
	Root string
	// Dirs are more folders that count as part of the project.
	Dirs []string
	// Spill is a folder for long output and the logs of jobs. It is made when first needed, for
	// its owner alone, and old files in it are removed. The default is in the temp folder.
	Spill string
	// Limit returns the most bytes that a result may have. The default is 30,000, and the least 1,000.
	Limit func() int
	// Env has more variables for commands, as NAME=VALUE.
	Env []string
	// Secrets masks results. The default knows the environment, and the files of Root and Dirs.
	Secrets *secret.Filter
	// Hidden are folders that the sandbox hides, besides ~/.ssh, ~/.aws and ~/.gnupg.
	// The file tools treat what is in them as secret.
	Hidden []string
	// NoNetwork keeps commands in the sandbox to loopback addresses.
	NoNetwork bool
	// JobEnded is called, on a goroutine of its own, when a background command has ended.
	JobEnded func(Job)
	// Copy is set to work in a copy of Root. The gate and the sandbox then keep calls out of Root itself.
	Copy *copies.Copy
	// Editor, if set, holds text that read, write and edit go by. [Kit.SaveUnsaved] must then be among the middleware.
	Editor *Editor
}

// Kit is the tools for one project, and the processes that they started. It is safe for concurrent use.
type Kit struct {
	config  Config
	project files.Project
	secrets *secret.Filter
	keeper  proc.Keeper
	sandbox sandbox.Policy
	watcher watcher
	// changing keeps the edits of agents that work side by side from undoing each other.
	changing sync.Mutex

	mu   sync.Mutex // guards jobs and started
	jobs []*command
	// started are the commands that may still be running.
	started []*proc.Process
}

// New returns the kit for a project. Close it when done.
func New(config Config) (*Kit, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, dir := range append([]string{config.Root}, config.Dirs...) {
		resolved, err := filepath.EvalSymlinks(files.Abs(cwd, dir))
		if err != nil {
			return nil, err
		}
		if !isDir(resolved) {
			return nil, fmt.Errorf("%s is not a folder", dir)
		}
		dirs = append(dirs, resolved)
	}
	spill, err := files.Resolve(files.Abs(cwd, cmp.Or(config.Spill, os.TempDir()+"/cairn-"+rand.Text()[:12])))
	if err != nil {
		return nil, err
	}
	secrets := cmp.Or(config.Secrets, secret.New(dirs...))
	project := files.Project{Root: dirs[0], Dirs: dirs[1:], Spill: spill}
	if config.Copy != nil {
		project.Original, project.Root, project.Locate = project.Root, config.Copy.Root, config.Copy.Locate
		project.Dirs = slices.DeleteFunc(project.Dirs, func(dir string) bool { return files.Under(project.Original, dir) })
		dirs = []string{project.Root}
	}
	for _, dir := range config.Hidden {
		if resolved, err := files.Resolve(files.Abs(cwd, dir)); err == nil && dir != "" {
			project.Private = append(project.Private, resolved)
		}
	}
	policy := sandboxFor(project, config.NoNetwork)
	program.AddProject(policy.Writable...)
	program.AddShared(sandbox.Caches()...)
	return &Kit{config: config, project: project, secrets: secrets, sandbox: policy, watcher: watcher{roots: dirs}}, nil
}

// Tools returns read, write, edit, grep, glob, bash, job and fetch.
func (k *Kit) Tools() []agent.Tool {
	return []agent.Tool{k.readTool(), k.writeTool(), k.editTool(), k.grepTool(), k.globTool(), k.bashTool(), k.jobTool(), fetchTool()}
}

// Close ends every process that the kit started, and those that they left behind.
func (k *Kit) Close() {
	k.keeper.Close()
	k.TakeBackPlanted()
}

// CheckSandbox reports whether the sandbox can be enforced, by trying it.
func CheckSandbox() error { return sandbox.Check() }

// Abs returns the path that a tool's argument names, with its links followed as far as they lead.
func (k *Kit) Abs(path string) string {
	written := k.project.Abs(path)
	if resolved, err := files.Resolve(written); err == nil {
		return resolved
	}
	return written // a tool that is given it reports what is wrong
}

// ForGate is for package permit. What it returns is of no use outside this module.
func (k *Kit) ForGate() grant.Kit {
	return grant.Kit{Project: k.project, InPlace: k.config.Copy != nil && k.config.Copy.InPlace, Preview: k.preview, StartReader: k.startReader}
}

// resolve returns the file that path leads to, which must be the one that was judged.
func (k *Kit) resolve(ctx context.Context, path string) (string, error) {
	resolved, err := files.Resolve(k.project.Abs(path))
	if judged := grant.From(ctx).Path; err == nil && judged != "" && judged != resolved {
		return "", fmt.Errorf("%s no longer leads to %s, which is what was permitted. Send the call again", path, judged)
	}
	return resolved, err
}

func (k *Kit) limit() int {
	if k.config.Limit == nil {
		return defaultLimit
	}
	return max(cmp.Or(k.config.Limit(), defaultLimit), minLimit)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// declare has a tool state its effects from its arguments.
func declare[In any](tool agent.Tool, effects func(In) agent.Effects) agent.Tool {
	tool.Effects = func(raw json.RawMessage) agent.Effects {
		var args In
		if json.Unmarshal(raw, &args) != nil {
			return agent.Effects{}
		}
		return effects(args)
	}
	return tool
}

func parallel(tool agent.Tool) agent.Tool {
	tool.Parallel = true
	return tool
}

// count spells a number of things, as in "1 file" and "2 matches".
func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
