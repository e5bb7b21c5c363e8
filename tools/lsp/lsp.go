// Package lsp tells a model of the errors that its edits have made, as language servers find them.
package lsp

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/program"
)

// Server says how to start a language server that speaks over stdio.
type Server struct {
	Command string   `toml:"command"`
	Args    []string `toml:"args"`
	// Files are globs, from the project's root. One with no slash matches at any depth.
	Files []string `toml:"files"`
	// Disabled turns off the server of that name.
	Disabled bool `toml:"disabled"`
}

var usual = map[string]Server{
	"gopls":   {Command: "gopls", Files: []string{"*.go"}},
	"pyright": {Command: "pyright-langserver", Args: []string{"--stdio"}, Files: []string{"*.{py,pyi}"}},
	"typescript-language-server": {Command: "typescript-language-server", Args: []string{"--stdio"},
		Files: []string{"*.{ts,tsx,mts,cts,js,jsx,mjs,cjs}"}},
	"rust-analyzer": {Command: "rust-analyzer", Files: []string{"*.rs"}},
	"clangd":        {Command: "clangd", Args: []string{"--background-index=false"}, Files: []string{"*.{c,h,cc,cpp,cxx,hh,hpp,hxx,m,mm}"}},
}

// The states of a server.
const (
	// Idle is a server that no file has needed yet.
	Idle     = "idle"
	Starting = "starting"
	Ready    = "ready"
	Failed   = "failed"
)

// Status is how a server is doing.
type Status struct {
	Name, State string
	// Error says why it failed, with the last that it wrote to stderr.
	Error string
	// Warning is why a server that runs may miss errors, in its own words.
	Warning string
}

// Config describes the servers of one project. Only Kit is required.
type Config struct {
	Kit *tools.Kit
	// Servers join gopls, pyright, typescript-language-server, rust-analyzer and clangd, where those
	// are on the PATH. What one of those names leaves out stays as it is.
	Servers map[string]Server
	// Allowed reports whether the project's code may run now, as some servers run it. The default is always.
	Allowed func() bool
	// NoSandbox leaves the servers unconfined. Otherwise they cannot change the project, where the sandbox can hold that.
	NoSandbox bool
}

// Pool starts each server when a file first needs it. It is safe for concurrent use.
type Pool struct {
	config Config
	root   string
	ctx    context.Context
	cancel context.CancelFunc
	// members has the configured ones first, so that they win a file.
	members []*member
	running sync.WaitGroup
}

// New starts nothing. Close the pool when done.
func New(config Config) *Pool {
	p := &Pool{config: config, root: config.Kit.ForGate().Project.Root}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	for _, name := range slices.Sorted(maps.Keys(config.Servers)) {
		if server := config.Servers[name]; !server.Disabled {
			p.members = append(p.members, newMember(p, name, server.over(usual[name])))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(usual)) {
		if _, configured := config.Servers[name]; !configured {
			p.members = append(p.members, newMember(p, name, usual[name]))
		}
	}
	return p
}

func (s Server) over(base Server) Server {
	if s.Command == "" {
		s.Command = base.Command
	}
	if s.Args == nil && s.Command == base.Command {
		s.Args = base.Args
	}
	if s.Files == nil {
		s.Files = base.Files
	}
	return s
}

// Check reports what is wrong with the settings of the server called name, if anything.
func Check(name string, server Server) error {
	server = server.over(usual[name])
	if !server.Disabled && (server.Command == "" || len(server.Files) == 0) {
		return fmt.Errorf("the language server %s needs command and files", name)
	}
	for _, glob := range server.Files {
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("the language server %s has %q in files, which is not a glob", name, glob)
		}
	}
	return nil
}

// locate finds a server's program. The project may supply one only if the settings name it.
func (p *Pool) locate(name, command string) (string, error) {
	if p.config.Servers[name].Command == "" {
		return program.Find(command)
	}
	if strings.Contains(command, "/") {
		command = files.Abs(p.root, command)
	}
	return exec.LookPath(command)
}

func (s Server) takes(relative string) bool {
	return slices.ContainsFunc(s.Files, func(glob string) bool {
		if !strings.Contains(glob, "/") {
			return doublestar.MatchUnvalidated(glob, filepath.Base(relative))
		}
		return doublestar.MatchUnvalidated(strings.TrimPrefix(glob, "./"), relative)
	})
}

// memberFor returns the server that is to check a file, or nil.
func (p *Pool) memberFor(path string) *member {
	relative, inProject := strings.CutPrefix(path, p.root+"/")
	for _, m := range p.members {
		if inProject && m.server.takes(relative) && m.isWanted() {
			return m
		}
	}
	return nil
}

// Started returns the status of the servers that have been needed. It is cheap enough to draw.
func (p *Pool) Started() (statuses []Status) {
	for _, m := range p.members {
		if status := m.now(); status.State != Idle {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

// Status returns that of every server that is configured or on the PATH.
func (p *Pool) Status() (statuses []Status) {
	for _, m := range p.members {
		status := m.now()
		if _, err := m.program(); err != nil {
			status.State, status.Error = Failed, err.Error()
		}
		if m.isWanted() {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

// Close ends the servers, with all that they started.
func (p *Pool) Close() {
	p.cancel()
	p.running.Wait()
}
