package files

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/cairn/cairn/tools/sys"
)

// Change is a new text for one file, worked out but not yet made.
type Change struct {
	Path     string
	Exists   bool
	Encoding Encoding
	// Said is what the caller said of the encoding.
	Said Said
	// Before and After are the file's bytes; Old and New are its text.
	Before, After []byte
	Old, New      string
	// Unsaved, if set, returns the change that an editor holds for the file, or nil. That then counts as made.
	Unsaved func() *Change
}

// BeginChange reads the file at a resolved path, which need not exist.
func BeginChange(path string, said Said) (*Change, error) {
	c := &Change{Path: path, Said: said}
	var err error
	c.Before, err = ReadAll(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	c.Exists = err == nil
	if info, err := os.Stat(path); err == nil && info.Mode()&0o222 == 0 {
		return nil, fmt.Errorf("%s is read-only. Use chmod first if it is meant to change", path)
	}
	c.Encoding, err = EncodingOf(path, c.Before, said)
	return c, err
}

// Decode sets Old.
func (c *Change) Decode() (err error) {
	c.Old, err = c.Encoding.Decode(c.Before)
	return err
}

// Set makes text the file's new text.
func (c *Change) Set(text string) (err error) {
	c.New = text
	c.After, err = c.Encoding.Encode(text)
	return err
}

// Diff returns the change as a unified diff of a file called name.
func (c *Change) Diff(name string) string {
	from := "a/" + strings.TrimPrefix(name, "/")
	to := "b" + from[1:]
	if !c.Exists {
		from = "/dev/null"
	}
	diff, _ := udiff.ToUnified(from, to, c.Old, slide(c.Old, lineEdits(c.Old, c.New)), udiff.DefaultContextLines) // the edits fit the text
	return diff
}

// Current reports whether the file is still where and what it was when the change began.
func (c *Change) Current() bool {
	if resolved, err := Resolve(c.Path); err != nil || resolved != c.Path {
		return false
	}
	if c.Unsaved != nil {
		if unsaved := c.Unsaved(); unsaved != nil {
			return c.Exists && bytes.Equal(unsaved.After, c.Before)
		}
	}
	return c.isOnDisk()
}

func (c *Change) isOnDisk() bool {
	now, err := ReadAll(c.Path)
	if !c.Exists {
		return errors.Is(err, fs.ErrNotExist)
	}
	return err == nil && bytes.Equal(now, c.Before)
}

// CheckCurrent fails unless the file, on disk and in the editor, is what it was when the change began.
func (c *Change) CheckCurrent() error {
	if !c.Current() || c.Unsaved != nil && !c.isOnDisk() {
		return c.changedNow()
	}
	return nil
}

// Apply writes the file, so that a failure leaves the old one.
func (c *Change) Apply() error {
	if err := c.CheckCurrent(); err != nil {
		return err
	}
	if !c.Exists {
		if err := os.MkdirAll(filepath.Dir(c.Path), 0o777); err != nil {
			return err
		}
		return c.replace(nil)
	}
	// A rename would get round the file's own permissions.
	if err := sys.CheckWritable(c.Path); err != nil {
		return &fs.PathError{Op: "write", Path: c.Path, Err: err}
	}
	info, err := os.Stat(c.Path)
	if err != nil {
		return err
	}
	if !sys.HasOtherNames(info) {
		if err := c.replace(info); !sys.IsRenameBarred(err) {
			return err
		}
	}
	return Overwrite(c.Path, c.Before, c.After)
}

func (c *Change) changedNow() error {
	return fmt.Errorf("%s changed just now, so it was left alone. Read it and try again", c.Path)
}

// replace renames a finished copy into place, with the owner, attributes and mode of old if there is one.
func (c *Change) replace(old fs.FileInfo) (err error) {
	defer func() {
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			failure.Path = c.Path // the copy's name would mean nothing
		}
	}()
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode()
	}
	// The copy's name is short, since the file's own may leave no room for a suffix.
	pending, err := os.OpenFile(filepath.Dir(c.Path)+"/"+copyPrefix+rand.Text()[:copyLetters], os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	defer os.Remove(pending.Name()) //nolint:errcheck // gone already if all went well
	defer pending.Close()           //nolint:errcheck // Sync reports what Close would
	if old != nil {
		if err := errors.Join(pending.Chown(sys.Owner(old)), sys.CopyAttributes(c.Path, pending.Name()), pending.Chmod(mode)); err != nil {
			return err
		}
	}
	if _, err := pending.Write(c.After); err != nil {
		return err
	}
	if err := pending.Sync(); err != nil {
		return err
	}
	if !c.isOnDisk() { // writing the copy took time, in which the user may have saved
		return c.changedNow()
	}
	return os.Rename(pending.Name(), c.Path)
}

// Overwrite changes the file itself, which keeps its hard links. It grows the file first, so
// that a full disk is found before an old byte is touched.
func Overwrite(path string, before, after []byte) (err error) {
	f, err := os.OpenFile(path, os.O_WRONLY|sys.NoFollow, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	shared := min(len(before), len(after))
	if _, err := f.WriteAt(after[shared:], int64(shared)); err != nil {
		return errors.Join(err, f.Truncate(int64(len(before))))
	}
	if _, err := f.WriteAt(after[:shared], 0); err != nil {
		_, undoErr := f.WriteAt(before, 0)
		return errors.Join(err, undoErr, f.Truncate(int64(len(before))))
	}
	return errors.Join(f.Truncate(int64(len(after))), f.Sync())
}
