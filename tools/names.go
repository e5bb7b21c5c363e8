package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/grant"
)

// Some models cannot write a Chinese name with digits or Latin letters in it without putting spaces
// around those, and none can see that a space is a narrow one, as in the names of macOS's screenshots.

// likePath returns path, with each missing name in it replaced by the one name that looks like it, if there is one.
func (k *Kit) likePath(path string) string {
	if exists(k.project.Abs(path)) {
		return path
	}
	names := strings.Split(path, "/")
	for i, name := range names {
		dir := files.Abs(k.project.Root, strings.Join(append(names[:i:i], ""), "/"))
		if exists(dir + name) {
			continue
		}
		entries, _ := os.ReadDir(dir) // a missing folder has no such file
		entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !looksLike(entry.Name(), name) })
		if len(entries) != 1 {
			break
		}
		names[i] = entries[0].Name()
	}
	return strings.Join(names, "/")
}

// looksLike reports whether two names, not both plain ASCII, differ only in spaces or in how accents are stored.
func looksLike(a, b string) bool {
	return !files.IsASCII(a+b) && norm.NFC.String(squeeze(a)) == norm.NFC.String(squeeze(b))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// explain adds the way to recover to the error for a missing file.
func (k *Kit) explain(ctx context.Context, path string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if like := k.likePath(path); exists(like) && !grant.From(ctx).Hides(like) {
		return fmt.Errorf("%s does not exist, but %s does. %sUse exactly that name", k.project.Name(path), k.project.Name(like), lookalike(like, path, "Its name", "path"))
	}
	return notice.New("%s does not exist. Find the right path with glob", k.project.Name(path))
}

// checkNewName refuses to make a file or a folder beside one whose name was probably meant.
func (k *Kit) checkNewName(path string) error {
	like := k.likePath(path)
	if like == path {
		return nil
	}
	return fmt.Errorf("nothing was written, since %s looks like a slip for %s. %sUse exactly that name or, if you want both, create the new one with a command first",
		k.project.Name(path), k.project.Name(like), lookalike(like, path, "That name", "path"))
}

// FromWindows returns a path that is spelled for Windows as WSL knows it. Any other, and one that WSL cannot reach, stays as it is.
func FromWindows(path string) string {
	if converted, err := files.FromWindows(path); err == nil {
		return converted
	}
	return path
}
