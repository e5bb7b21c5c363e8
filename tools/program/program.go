// Package program finds the programs that cairn itself starts, such as git and the shell. They run
// outside the sandbox, so none may be one that a project or a sandboxed command has supplied.
package program

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// known is for the whole process, since one project's commands must not supply another's git.
var known struct {
	sync.Mutex       // guards the rest
	projects, shared []string
	// fallbacks are the programs that were found only in a shared folder.
	fallbacks []string
}

// AddProject rules out the programs in these folders. The working directory is always ruled out.
func AddProject(dirs ...string) { add(&known.projects, dirs) }

// AddShared names folders that the sandbox can write besides the project, such as build caches.
// The temp folders and the user's cache are always among them.
func AddShared(dirs ...string) { add(&known.shared, dirs) }

func add(list *[]string, paths []string) {
	known.Lock()
	defer known.Unlock()
	for _, path := range paths {
		if !slices.Contains(*list, path) {
			*list = append(*list, path)
		}
	}
}

// Fallbacks returns the programs that [Find] took from a shared folder. The sandbox watches them.
func Fallbacks() []string {
	known.Lock()
	defer known.Unlock()
	return slices.Clone(known.fallbacks)
}

// Find returns the path of the first program on the PATH with this name that is neither in a project
// nor in a shared folder. One in a shared folder is taken only if there is no other. A name with a
// slash is judged in the same way, without the PATH.
func Find(name string) (string, error) {
	projects, shared := writable()
	var fallback, refused string
	for _, path := range candidates(name) {
		if _, err := exec.LookPath(path); err != nil {
			continue
		}
		switch {
		case passesThrough(path, projects):
			refused = path
		case !passesThrough(path, shared):
			return path, nil
		case fallback == "":
			fallback = path
		}
	}
	if fallback != "" {
		add(&known.fallbacks, []string{fallback})
		return fallback, nil
	}
	if refused != "" {
		return "", fmt.Errorf("%s is in the project, where a command could replace it, so cairn does not run it: install %s elsewhere", refused, filepath.Base(name))
	}
	return "", notFound(name)
}

type notFound string

func (n notFound) Error() string { return string(n) + " is not on the PATH" }
func (notFound) Unwrap() error   { return exec.ErrNotFound }

// Command is [exec.CommandContext] for the program that [Find] returns. If there is none, starting it fails.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	path, err := Find(name)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Args[0] = name
	cmd.Err = err
	return cmd
}

// Path returns the PATH for a program that starts others by name: without its folders in a project,
// and with the shared ones last.
func Path() string {
	projects, shared := writable()
	var first, last []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		switch {
		case !filepath.IsAbs(dir) || passesThrough(dir, projects):
		case passesThrough(dir, shared):
			last = append(last, dir)
		default:
			first = append(first, dir)
		}
	}
	return strings.Join(append(first, last...), string(filepath.ListSeparator))
}

func candidates(name string) (paths []string) {
	if strings.Contains(name, "/") {
		path, _ := filepath.Abs(name) // without a working directory, nothing is found
		return []string{path}
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// writable returns the real paths of the folders that commands can change. A project that holds
// the home folder or the system's own programs counts as shared, or nothing could be started in it.
func writable() (projects, shared []string) {
	workdir, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	known.Lock()
	defer known.Unlock()
	shared = realPaths(append([]string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm", cache}, known.shared...))
	essential := realPaths([]string{"/usr/bin", home})
	for _, dir := range realPaths(append([]string{workdir}, known.projects...)) {
		if slices.ContainsFunc(essential, func(path string) bool { return inAny(path, []string{dir}) }) {
			shared = append(shared, dir)
		} else {
			projects = append(projects, dir)
		}
	}
	return projects, shared
}

func realPaths(paths []string) (resolved []string) {
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(target) {
			resolved = append(resolved, target)
		}
	}
	return resolved
}

// passesThrough reports whether path, or any link on the way to it, is in one of dirs.
func passesThrough(path string, dirs []string) bool {
	const maxLinks = 40
	at, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		if inAny(next, dirs) || links > maxLinks {
			return true
		}
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		links++
		rest = append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			at = "/"
		}
	}
	return false
}

func inAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/") })
}
