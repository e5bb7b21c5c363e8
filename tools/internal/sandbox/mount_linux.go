package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/tools/internal/files"
)

// make does the mounts, in a mount namespace of this process's own. Afterwards both Real and Copy lead to the copy.
func (m *Mount) make() error {
	view := filepath.Dir(m.Original())
	err := cmp.Or(mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""), os.MkdirAll(view, 0o700), mount("tmpfs", view, "tmpfs", 0, "mode=700"))
	if err != nil {
		return err
	}
	if err := cmp.Or(os.Mkdir(m.Original(), 0o700), bind(m.Real, m.Original())); err != nil {
		return err
	}
	if err := m.cover(view); err != nil {
		return err
	}
	for _, dir := range m.Shared {
		if err := bind(m.Original()+strings.TrimPrefix(dir, m.Real), dir); err != nil {
			return err
		}
	}
	if err := unix.MountSetattr(unix.AT_FDCWD, m.Original(), unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return fmt.Errorf("making the project read-only: %w", err)
	}
	return bind(m.Real, m.Copy)
}

func (m *Mount) cover(view string) error {
	if len(m.Shown) == 0 {
		return bind(m.Copy, m.Real)
	}
	if err := m.overlay(filepath.Join(view, "mask")); err != nil || m.Live == "" {
		return err
	}
	return m.bindLive(filepath.Join(view, "overlay"))
}

// overlay lays the copy over the real folder, with a layer between them that hides all but what is Shown.
// One mount for everything lets a build remove its folder, and move files out of it.
func (m *Mount) overlay(mask string) error {
	if err := m.writeMask(mask); err != nil {
		return err
	}
	work, err := os.MkdirTemp(m.Scratch, "work")
	if err != nil {
		return err
	}
	var layers []any // by descriptor, since a path may hold the commas and colons of the options
	for _, dir := range []string{mask, m.Real, m.Copy, work} {
		fd, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		layers = append(layers, fmt.Sprint("/proc/self/fd/", fd))
	}
	// Without volatile, the end of each command would wait for the whole disk.
	return mount("overlay", m.Real, "overlay", 0, fmt.Sprintf("lowerdir=%s:%s,upperdir=%s,workdir=%s,userxattr,volatile", layers...))
}

func (m *Mount) writeMask(mask string) error {
	onTheWay, shown := map[string]bool{".": true}, map[string]bool{}
	for _, path := range m.Shown {
		shown[path] = true
		for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
			onTheWay[dir] = true
		}
	}
	for dir := range onTheWay {
		if err := os.MkdirAll(filepath.Join(mask, dir), 0o755); err != nil {
			return err
		}
		entries, _ := os.ReadDir(filepath.Join(m.Real, dir)) // it may have gone since
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); !onTheWay[path] && !shown[path] {
				if err := unix.Mknod(filepath.Join(mask, path), unix.S_IFCHR, 0); err != nil {
					return fmt.Errorf("hiding %s: %w", path, err)
				}
			}
		}
	}
	return nil
}

// bindLive puts the copy's own files over the overlay, which would go on showing a file that has been replaced.
func (m *Mount) bindLive(aside string) error {
	if err := cmp.Or(os.Mkdir(aside, 0o700), bind(m.Real, aside), bind(filepath.Join(m.Copy, m.Live), filepath.Join(m.Real, m.Live))); err != nil {
		return err
	}
	for _, path := range slices.Sorted(slices.Values(m.Shown)) {
		if !files.Under(filepath.Join(m.Real, m.Live), filepath.Join(m.Real, path)) {
			continue
		}
		if err := bind(filepath.Join(aside, path), filepath.Join(m.Real, path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func bind(from, to string) error { return mount(from, to, "", unix.MS_BIND|unix.MS_REC, "") }

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mounting %s: %w", cmp.Or(kind, target), err)
	}
	return nil
}

// Replaced reports whether a command has removed a folder of a copy, so that nothing shows through there.
func Replaced(path string) bool {
	info, err := os.Lstat(path)
	size, _ := unix.Lgetxattr(path, "user.overlay.opaque", nil)
	return err == nil && (info.Mode()&fs.ModeCharDevice != 0 || size > 0)
}
