package sandbox

import (
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/tools/internal/files"
)

// Mount puts a copy of a folder in that folder's place, for one command and all that it starts.
type Mount struct {
	// Real is the folder, and Copy what stands for it.
	Real, Copy string
	// Shown are paths below Real, relative to it, that show through. What is written to them lands in Copy.
	Shown []string
	// Shared are folders below Real, by their whole paths, that stay the real ones.
	Shared []string
	// Live, if set, is a path below Real in which the command sees changes that are made to Copy while it
	// runs. The folders that show through there can then be emptied, but not removed.
	Live string
	// Scratch is a folder on Copy's file system. In it, [Mount.Original] leads to Real, read-only.
	Scratch string
}

// Original returns a path at which a command finds the real folder. A link there does the same for other processes.
func (m *Mount) Original() string { return filepath.Join(m.Scratch, "view", "real") }

// Try reports whether this system allows such a mount, with a network of its own.
func (m Mount) Try() error {
	cmd := exec.Command("/bin/sh", "-c", ":")
	cmd.Dir, m.Shown = "/", []string{".git"}
	if err := m.start(cmd, limits{AllFiles: true, OwnNetwork: true}); err != nil {
		return err
	}
	return cmd.Wait()
}

// InPlace returns the path that a command knows one in Copy by. Any other stays as it is.
func (m *Mount) InPlace(path string) string {
	if files.Under(m.Copy, path) {
		return m.Real + strings.TrimPrefix(path, m.Copy)
	}
	return path
}
