package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

func changeTime(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctimespec.Nano() }

// systemCaches are Xcode's and pnpm's folders, and the one beside TMPDIR where clang keeps its modules.
func systemCaches() []string {
	caches := []string{"~/Library/Developer/Xcode/DerivedData", "~/Library/Developer/CoreSimulator", "~/Library/pnpm/store"}
	if temp := filepath.Clean(os.TempDir()); filepath.Base(temp) == "T" {
		caches = append(caches, filepath.Dir(temp)+"/C")
	}
	return caches
}
