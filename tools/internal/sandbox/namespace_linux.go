package sandbox

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// Go cannot run code between fork and exec. So this program starts again under another name, in new
// namespaces, where it makes the mounts, starts the command and waits for it.

const (
	enterName = "cairn-copy"
	// It reads an order from one descriptor, and writes to the other whether the command has started.
	orderFD, reportFD = 3, 4
	started           = "started"
)

type order struct {
	Mount     Mount
	Limits    limits
	Path, Dir string
	Args      []string
}

// init takes the place of main, so that any program which uses the tools can work in a copy.
func init() {
	if len(os.Args) == 1 && os.Args[0] == enterName {
		os.Exit(serve(os.NewFile(orderFD, "order"), os.NewFile(reportFD, "report")))
	}
}

// start returns once the command itself has started, so that a failed mount cannot pass for its failure.
func (m *Mount) start(cmd *exec.Cmd, l limits) error {
	l.OwnNetwork = l.OwnNetwork || l.Isolated
	o := order{*m, l, cmd.Path, m.InPlace(cmd.Dir), cmd.Args}
	orderIn, orderOut, orderErr := os.Pipe()
	reportIn, reportOut, reportErr := os.Pipe()
	defer func() { _, _ = orderOut.Close(), reportIn.Close() }()
	cmd.Path, cmd.Args, cmd.ExtraFiles = "/proc/self/exe", []string{enterName}, []*os.File{orderIn, reportOut}
	cmd.Env = append(cmd.Environ(), "PWD="+o.Dir)
	cmd.SysProcAttr = inNamespaces(cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{}), l.OwnNetwork)
	err := cmp.Or(orderErr, reportErr)
	if err == nil {
		err = cmd.Start()
	}
	_, _ = orderIn.Close(), reportOut.Close()
	if err != nil {
		return fmt.Errorf("the system refuses a user namespace (%w)", err)
	}
	_ = gob.NewEncoder(orderOut).Encode(o) // the report tells of a reader that has failed
	if report, _ := io.ReadAll(reportIn); string(report) != started {
		_ = cmd.Wait()
		return errors.New(cmp.Or(string(report), "the process that enters the copy has ended"))
	}
	return nil
}

func inNamespaces(attr *syscall.SysProcAttr, ownNetwork bool) *syscall.SysProcAttr {
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS
	if ownNetwork {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	// The overlay acts with the powers of the process that mounted it.
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN, unix.CAP_SYS_PTRACE}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	if os.Geteuid() == 0 { // root goes on reaching other users' files
		attr.UidMappings, attr.GidMappings = allIDs("uid_map"), allIDs("gid_map")
		groups, _ := os.ReadFile("/proc/self/setgroups")
		attr.GidMappingsEnableSetgroups = string(groups) == "allow\n"
	}
	return attr
}

// allIDs maps each id that this process's own namespace has to itself.
func allIDs(table string) (ids []syscall.SysProcIDMap) {
	file, err := os.Open("/proc/self/" + table)
	if err != nil {
		return nil // a kernel that lacks the table refuses the namespace
	}
	defer func() { _ = file.Close() }()
	for {
		var first, outside, size int
		if _, err := fmt.Fscan(file, &first, &outside, &size); err != nil {
			return ids
		}
		ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
	}
}

// serve runs the command that it is told to, and returns its exit code as a shell would.
func serve(orders, report *os.File) int {
	unix.CloseOnExec(orderFD)
	unix.CloseOnExec(reportFD)
	cmd, err := enter(orders)
	if err != nil {
		fmt.Fprint(report, err)
		return 1
	}
	fmt.Fprint(report, started)
	_ = report.Close()
	_ = cmd.Wait() // the state says it all
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}

func enter(orders io.Reader) (*exec.Cmd, error) {
	var o order
	if err := gob.NewDecoder(orders).Decode(&o); err != nil {
		return nil, err
	}
	if err := o.Mount.make(); err != nil {
		return nil, err
	}
	if o.Limits.OwnNetwork {
		if err := raiseLoopback(); err != nil {
			return nil, fmt.Errorf("making a loopback: %w", err)
		}
	}
	// This holds for the thread of init, which forks a command that is not confined. The sandbox's thread drops its own.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: o.Path, Args: o.Args, Dir: o.Dir, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true}} // a script that signals its group does not reach this process
	return cmd, start(cmd, o.Limits)
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket) //nolint:errcheck // nothing was written
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
