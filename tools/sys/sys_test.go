package sys

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestALockedFolderKeepsOthersOutUntilItIsUnlocked(t *testing.T) {
	dir := t.TempDir()
	unlock, err := LockFolder(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	impatient, giveUp := context.WithCancel(t.Context())
	giveUp()
	if _, err := LockFolder(impatient, dir); !errors.Is(err, context.Canceled) {
		t.Errorf("a second lock gave %v", err)
	}
	unlock()
	if unlock, err = LockFolder(impatient, dir); err != nil {
		t.Fatalf("after unlocking: %v", err)
	}
	unlock()
}

func TestReplaceKeepsPermissionsAndLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	if err := errors.Join(Replace(path, []byte("old")), os.Chmod(path, 0o666), Replace(path, []byte("new")), os.Mkdir(path+"d", 0o700)); err != nil {
		t.Fatal(err)
	}
	if Replace(path+"d", nil) == nil {
		t.Error("a folder was replaced")
	}
	data, _ := os.ReadFile(path)
	info, _ := os.Stat(path)
	if entries, _ := os.ReadDir(dir); string(data) != "new" || info.Mode().Perm() != 0o666 || len(entries) != 2 {
		t.Errorf("got %q, %v and %v", data, info.Mode(), entries)
	}
	if _, err := os.Stat(filepath.Join(path, "below")); !IsMissing(err) {
		t.Errorf("below a file: %v", err)
	}
}
