package cli

import (
	"fmt"
	"runtime/debug"
	"strings"
)

// version is set when a release is linked.
var version string

// archivedCommit is filled in by git archive, as .gitattributes asks: an archive has no repository for Go to read.
const archivedCommit = "$Format:%H$"

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}

// builtCommit returns the commit that this program was built from, or "" if that is not known.
func builtCommit() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	if strings.HasPrefix(archivedCommit, "$") {
		return ""
	}
	return archivedCommit
}

func versionAndCommit() string {
	commit := builtCommit()
	if commit == "" {
		return currentVersion()
	}
	return fmt.Sprintf("%s (commit %.12s)", currentVersion(), commit)
}
