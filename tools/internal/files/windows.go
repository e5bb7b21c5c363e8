package files

import (
	"fmt"
	"os"
	"strings"
)

// FromWindows returns a path that is spelled for Windows as WSL knows it, and any other path as it is.
// Outside WSL a drive is an error, since the path would make a folder called C: in the project.
func FromWindows(path string) (string, error) {
	distribution := os.Getenv("WSL_DISTRO_NAME")
	if distribution == "" {
		if hasDrive(strings.ReplaceAll(path, `\`, "/")) {
			return "", fmt.Errorf("%.200s is a path of Windows, which this system is not. Give one that is relative to the project", path)
		}
		return path, nil
	}
	if !strings.ContainsAny(path, `\:`) && !strings.HasPrefix(path, "//") {
		return path, nil
	}
	mounts, _ := os.ReadFile("/proc/mounts") // without it, drives are looked for in the usual place
	return fromWindows(path, distribution, string(mounts))
}

func hasDrive(path string) bool {
	return len(path) >= 3 && path[1:3] == ":/" && 'a' <= path[0]|0x20 && path[0]|0x20 <= 'z'
}

func fromWindows(written, distribution, mounts string) (string, error) {
	path := strings.ReplaceAll(strings.TrimPrefix(written, `\\?\`), `\`, "/")
	if hasDrive(path) {
		drive := mountOf(path[:2], mounts)
		if _, err := os.Stat(drive); err != nil {
			return "", fmt.Errorf("WSL has no drive %s. Give a path that is relative to the project", path[:2])
		}
		return drive + path[2:], nil
	}
	share, isShared := strings.CutPrefix(path, "//")
	host, share, _ := strings.Cut(share, "/")
	name, rest, _ := strings.Cut(share, "/")
	isWSL := isShared && (strings.EqualFold(host, "wsl$") || strings.EqualFold(host, "wsl.localhost"))
	switch {
	case isWSL && strings.EqualFold(name, distribution):
		return "/" + rest, nil
	case isWSL, strings.HasPrefix(written, `\`):
		return "", fmt.Errorf("%.200s is neither on a drive nor in %s, so it cannot be reached from here", written, distribution)
	}
	return path, nil
}

// mountOf returns the folder of a drive such as "C:", which wsl.conf can move.
func mountOf(drive, mounts string) string {
	for line := range strings.Lines(mounts) {
		fields := strings.Fields(line)
		if len(fields) > 1 && strings.EqualFold(strings.TrimSuffix(fields[0], `\134`), drive) {
			return strings.ReplaceAll(fields[1], `\040`, " ")
		}
	}
	return "/mnt/" + strings.ToLower(drive[:1])
}
