// Package sandbox confines a command: with Landlock on Linux, and sandbox-exec on macOS.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cairn/cairn/tools/internal/files"
)

// Policy is what a command may do, besides using the temp folder and the build caches.
type Policy struct {
	Writable []string
	// Hidden folders cannot be read. The usual homes of keys are hidden too.
	Hidden    []string
	NoNetwork bool
	// ReadOnly keeps Writable from being written after all, even where it lies in the temp folder.
	ReadOnly bool
	// Closed folders cannot be written, even where they lie in the temp folder.
	Closed []string
	// Temp is the command's own temp folder, if it has one.
	Temp string
	// Open lets the command use all files but the Closed ones.
	Open bool
	// Isolated keeps it from every server that it did not start itself, by address or by socket.
	Isolated bool
	// Mount, if set, shows it a copy of the project in the project's place.
	Mount *Mount
}

// limits is a policy in full, with every path resolved and known to exist. Its fields are sent to another process.
type limits struct {
	Writable, Temp, Hidden, ReadOnly []string
	// AllFiles says that no file is to be closed.
	AllFiles            bool
	NoNetwork, Isolated bool
	// OwnNetwork says that the command has a network namespace, in which every address is its own.
	OwnNetwork bool
}

// Start starts cmd within the policy, or not at all.
func (p Policy) Start(cmd *exec.Cmd) error {
	l := limits{Writable: []string{"/"}, ReadOnly: existing(p.Closed), NoNetwork: p.NoNetwork, Isolated: p.Isolated}
	if p.Open {
		l.AllFiles = len(l.ReadOnly) == 0 || Check() != nil
	} else if err := p.confine(&l, cmd.Dir); err != nil {
		return err
	}
	if p.Mount != nil {
		return p.Mount.start(cmd, l)
	}
	return start(cmd, l)
}

func (p Policy) confine(l *limits, workdir string) error {
	makeCaches(workdir)
	l.Writable = existing(slices.Concat(p.Writable, Caches()))
	l.Temp = existing([]string{p.Temp, os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"})
	l.Hidden = existing(slices.Concat(p.Hidden, []string{"~/.ssh", "~/.aws", "~/.gnupg"}))
	if p.ReadOnly {
		l.Writable, l.ReadOnly = existing(Caches()), append(l.ReadOnly, existing(p.Writable)...)
	}
	return Check()
}

func existing(paths []string) []string {
	var found []string
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(files.Abs(".", path)); path != "" && err == nil && filepath.IsAbs(resolved) {
			found = append(found, resolved)
		}
	}
	return found
}

// Caches returns the build caches that a confined command may write.
func Caches() []string {
	var paths []string
	for _, dirs := range cachesByTool() {
		for _, dir := range dirs {
			paths = append(paths, files.Abs(".", dir))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

// cachesByTool has the folders of each tool. Under "" are those that are not to be made.
func cachesByTool() map[string][]string {
	env := func(name, otherwise string) string { return cmp.Or(os.Getenv(name), otherwise) }
	general, _ := os.UserCacheDir()
	settings, _ := os.UserConfigDir()
	// Go counts its runs here, and complains if it cannot. The file that would turn uploads on lies above these folders.
	counters := filepath.Join(cmp.Or(settings, "~/.config"), "go", "telemetry")
	gopath, cargo, gradle := filepath.SplitList(env("GOPATH", "~/go"))[0], env("CARGO_HOME", "~/.cargo"), env("GRADLE_USER_HOME", "~/.gradle")
	return map[string][]string{
		"":       append([]string{cargo + "/.package-cache", cargo + "/.package-cache-mutate", cargo + "/.global-cache", "~/.cache"}, systemCaches()...),
		"sh":     {general},
		"go":     {gopath + "/pkg", os.Getenv("GOCACHE"), os.Getenv("GOMODCACHE"), counters + "/local", counters + "/upload"},
		"npm":    {env("npm_config_cache", "~/.npm")},
		"pnpm":   {"~/.local/share/pnpm/store"},
		"yarn":   {"~/.yarn/berry"},
		"bun":    {"~/.bun/install/cache"},
		"pip":    {os.Getenv("PIP_CACHE_DIR")},
		"uv":     {os.Getenv("UV_CACHE_DIR")},
		"cargo":  {cargo + "/registry", cargo + "/git"},
		"mvn":    {"~/.m2/repository", "~/.m2/wrapper"},
		"gradle": {gradle + "/caches", gradle + "/wrapper", gradle + "/daemon", gradle + "/native", gradle + "/.tmp"},
		"dotnet": {"~/.nuget/packages"},
	}
}

// makeCaches makes a tool's caches if it is installed, or has a wrapper such as gradlew in the
// working folder, since a rule needs its folder to exist.
func makeCaches(workdir string) {
	for tool, dirs := range cachesByTool() {
		if _, err := exec.LookPath(tool); tool == "" || err != nil && existing([]string{filepath.Join(workdir, tool+"w")}) == nil {
			continue
		}
		for _, dir := range dirs {
			dir = files.Abs(".", dir)
			if filepath.IsAbs(dir) {
				_ = os.MkdirAll(dir, 0o755) // if this fails, so will the tool, in its own words
			}
		}
	}
}

var checked = sync.OnceValue(func() error {
	if err := selfTest(); err != nil {
		return fmt.Errorf("the sandbox cannot be enforced here: %w", err)
	}
	return nil
})

// Check reports whether the sandbox works, by trying it the first time.
func Check() error { return checked() }

func selfTest() error {
	dir, err := os.MkdirTemp("", "cairn-sandbox-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a leftover in the temp folder does no harm
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(dir+"/open", 0o700), os.Mkdir(dir+"/hidden", 0o700),
		os.WriteFile(dir+"/hidden/key", []byte("key\n"), 0o600)); err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", `echo > open/file && ! (echo > file) && ! (read key < hidden/key)`)
	cmd.Dir = dir
	if err := start(cmd, limits{Writable: []string{dir + "/open"}, Hidden: []string{dir + "/hidden"}}); err != nil {
		return err
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("a trial command was not confined as it should be (%w)", err)
	}
	return nil
}
