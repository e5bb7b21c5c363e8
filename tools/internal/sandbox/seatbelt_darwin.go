package sandbox

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// start runs cmd by way of sandbox-exec. Paths go in as parameters, so none can change the
// profile, in which later rules win.
func start(cmd *exec.Cmd, l limits) error {
	if l.AllFiles && !l.NoNetwork && !l.Isolated {
		return cmd.Start()
	}
	var profile strings.Builder
	// Launch Services, Apple events and launchd would start a program outside the sandbox.
	profile.WriteString(`(version 1)(allow default)(deny file-write*)(deny lsopen)(deny appleevent-send)(deny job-creation)
(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|stdout|stderr|dtracehelper|fd/[0-9]+)$"))`)
	args := []string{sandboxExec}
	add := func(rule string, paths []string) {
		for _, path := range paths {
			name := fmt.Sprint("PATH", len(args))
			args = append(args, "-D", name+"="+path)
			fmt.Fprintf(&profile, "(%s (subpath (param %q)))", rule, name)
		}
	}
	add("allow file-write*", slices.Concat(l.Writable, l.Temp))
	add("deny file-write*", l.ReadOnly)
	add("deny file-read* file-write*", l.Hidden)
	if l.Isolated {
		// A profile cannot tell the command's own ports from the user's.
		profile.WriteString(`(deny network-outbound)`)
	} else if l.NoNetwork {
		profile.WriteString(`(deny network-outbound (remote ip "*:*"))(allow network-outbound (remote ip "localhost:*"))`)
	}
	cmd.Path, cmd.Args = sandboxExec, slices.Concat(args, []string{"-p", profile.String(), cmd.Path}, cmd.Args[1:])
	return cmd.Start()
}
