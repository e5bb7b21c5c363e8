package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/tools/internal/files"
)

const (
	readAccess  = unix.LANDLOCK_ACCESS_FS_READ_FILE
	fileAccess  = readAccess | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	writeAccess = fileAccess&^readAccess | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	deviceAccess = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// start confines one thread and forks cmd from it. The rest of this process stays free, and the
// thread ends with its goroutine.
func start(cmd *exec.Cmd, l limits) error {
	if len(l.Temp) > 0 && holdsAny(l.Temp[0], slices.Concat(l.Hidden, l.ReadOnly)) {
		// Files made there later could not be read, so programs get a folder that has no such trouble.
		private := fmt.Sprintf("%s/cairn-tmp-%d", l.Temp[0], os.Getuid())
		if err := os.MkdirAll(private, 0o700); err != nil {
			return err
		}
		cmd.Env = append(cmd.Environ(), "TMPDIR="+private)
	}
	if l.AllFiles && !l.NoNetwork && !l.Isolated {
		return cmd.Start()
	}
	return onSpareThread(func() error {
		if err := cmp.Or(dropPrivileges(), closeFiles(l)); err != nil {
			return err
		}
		if l.NoNetwork || l.Isolated {
			if err := limitNetwork(l); err != nil {
				return fmt.Errorf("the sandbox cannot turn the network off here: %w", err)
			}
		}
		return cmd.Start()
	})
}

// closeFiles puts the calling thread under Landlock.
func closeFiles(l limits) error {
	if l.AllFiles {
		return nil
	}
	rules, err := newRuleset()
	if err != nil {
		return err
	}
	defer unix.Close(rules.fd) //nolint:errcheck // nothing was written
	if err := rules.describe(l); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(rules.fd), 0, 0); errno != 0 {
		return fmt.Errorf("entering Landlock: %w", errno)
	}
	return nil
}

// dropPrivileges leaves root, on this thread and for good, only the powers that a build has use
// for. With the others it could get round Landlock, and read this process's environment.
func dropPrivileges() error {
	const kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
		1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets = [2]unix.CapUserData{{Effective: sets[0].Effective & kept, Permitted: sets[0].Permitted & kept}}
	return errors.Join(unix.Capset(&header, &sets[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

// onSpareThread calls f on a thread that is never used again. That cannot be the main thread,
// which would stay, and through which a confined child could read this process's memory.
func onSpareThread(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			result <- f()
			return
		}
		defer runtime.UnlockOSThread()
		result <- onSpareThread(f)
	}()
	return <-result
}

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return files.Under(dir, path) })
}

// ruleset is a Landlock ruleset being built. go-landlock is of no use here: it confines every thread.
type ruleset struct {
	fd      int
	handled uint64
}

func newRuleset() (ruleset, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return ruleset{}, fmt.Errorf("this kernel has no Landlock, or it is switched off (%w)", errno)
	}
	if version < 2 {
		return ruleset{}, errors.New("this kernel's Landlock forbids moving files between folders; Linux 5.19 or later is needed")
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: readAccess | writeAccess | deviceAccess}
	if version < 3 {
		attr.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return ruleset{}, fmt.Errorf("making a Landlock ruleset: %w", errno)
	}
	return ruleset{int(fd), attr.Handled_access_fs}, nil
}

func (r ruleset) describe(l limits) error {
	err := r.allowAround("/", readAccess, l.Hidden)
	for _, dir := range l.Writable {
		err = errors.Join(err, r.allowAround(dir, writeAccess, slices.Concat(l.Hidden, l.ReadOnly)))
	}
	gpus, _ := filepath.Glob("/dev/nvidia*") // the pattern is sound
	for _, path := range slices.Concat(l.Temp, gpus, []string{"/dev/dxg", "/dev/kfd", "/dev/dri", "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"}) {
		err = errors.Join(err, r.allowAround(path, writeAccess, l.ReadOnly))
	}
	return err
}

// allowAround grants access to all of path but what is closed. Landlock has no exceptions, so
// a folder on the way to a closed one is granted entry by entry.
func (r ruleset) allowAround(path string, access uint64, closed []string) error {
	if slices.Contains(closed, path) {
		return nil
	}
	if !holdsAny(path, closed) {
		return r.allow(path, access)
	}
	entries, _ := os.ReadDir(path) // what cannot be listed stays closed
	for _, entry := range entries {
		if err := r.allowAround(filepath.Join(path, entry.Name()), access, closed); err != nil {
			return err
		}
	}
	return nil
}

func (r ruleset) allow(path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil // what cannot be opened stays closed
	}
	defer unix.Close(fd) //nolint:errcheck // nothing was written
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil || info.Mode&unix.S_IFMT == unix.S_IFLNK {
		return nil // a link is judged by where it leads
	}
	if info.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileAccess
	}
	attr := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&attr)), 0, 0, 0)
	if errno != 0 && errno != syscall.EBADFD {
		return fmt.Errorf("adding a Landlock rule for %s: %w", path, errno)
	}
	return nil
}
