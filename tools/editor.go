package tools

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/cairn/cairn/tools/internal/files"
)

// maxInEditor is the largest file that an editor is asked about.
const maxInEditor = 4 << 20

// Editor is the user's editor, which may hold text that is not saved yet. It must not be copied.
type Editor struct {
	// Read returns a file's text as the editor has it. After an error, the file on disk counts.
	Read func(ctx context.Context, path string) (string, error)
	// Write, which may be nil, replaces that text. The editor may also format the file and save it.
	Write func(ctx context.Context, path, text string) error

	// saved has, by path, the digest of the editor's text when that was last known to hold no work of
	// the user's. If the editor still has that text, a file that differs is newer, and not older.
	saved sync.Map
	// overtaken has the paths that have changed on disk since the editor was last seen to agree with it.
	overtaken sync.Map
}

// Changed notes that the file at a resolved path has been changed on disk. Until the editor has taken
// that up, its text is neither read nor saved, since that could undo the change.
func (e *Editor) Changed(path string) {
	if saved, known := e.saved.Load(path); known {
		if c, isText := onDisk(path, files.Said{}); !isText || textDigest(c.Old) == saved {
			return
		}
	}
	e.overtaken.Store(path, true)
}

// agrees notes that the editor and the disk both have text.
func (e *Editor) agrees(path, text string) {
	e.saved.Store(path, textDigest(text))
	e.overtaken.Delete(path)
}

// textDigest leaves out what editors change of a file as they load it.
func textDigest(text string) [sha256.Size]byte {
	return sha256.Sum256([]byte(strings.TrimSuffix(plainText(text), "\n")))
}

func plainText(text string) string { return files.Plain(strings.TrimPrefix(text, "\ufeff")) }

// onDisk returns a file as text, if it is one that an editor would hold. It need not exist.
func onDisk(path string, said files.Said) (*files.Change, bool) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxInEditor {
		return nil, false
	}
	c := &files.Change{Path: path}
	var err error
	c.Before, err = files.ReadAll(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, false
	}
	c.Exists = err == nil
	c.Encoding, err = files.EncodingOf(path, c.Before, said)
	return c, err == nil && c.Decode() == nil && utf8.ValidString(c.Old) && !files.IsBinary([]byte(c.Old))
}

// unsaved returns the change that saving the file in the editor would make, or nil. e may be nil.
func (e *Editor) unsaved(ctx context.Context, path string, said files.Said) *files.Change {
	if e == nil {
		return nil
	}
	c, isText := onDisk(path, said)
	if !isText {
		return nil
	}
	text, err := e.Read(ctx, path)
	if err != nil {
		return nil
	}
	digest := textDigest(text)
	if digest == textDigest(c.Old) {
		e.agrees(path, text)
		return nil
	}
	saved, _ := e.saved.Load(path)
	if _, overtaken := e.overtaken.Load(path); overtaken || saved == digest || mayBeMisread(c, text) {
		return nil
	}
	text = plainText(text)
	if strings.HasSuffix(c.Old, "\n") && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	lines := files.NewLines(c.Old)
	if c.Set(lines.Replace([]int{0}, lines.Plain, text)) != nil {
		return nil // it cannot be saved in the file's encoding, and that is for the user to settle
	}
	return c
}

// mayBeMisread reports whether text may be the file, decoded wrongly. That loses its characters beyond ASCII, and
// typing seldom does. Editors nearly always read UTF-8 rightly, so there the user may have deleted up to half of them.
func mayBeMisread(file *files.Change, text string) bool {
	if strings.ContainsRune(text, 0) || strings.Count(text, "\ufffd") > strings.Count(file.Old, "\ufffd") {
		return true
	}
	lost, kept := beyondASCII(file.Old), 0
	for r := range beyondASCII(text) {
		if lost[r] {
			delete(lost, r)
			kept++
		}
	}
	return len(lost) > kept || len(lost) > 0 && !file.Encoding.IsUTF8()
}

func beyondASCII(text string) map[rune]bool {
	found := map[rune]bool{}
	for _, r := range text {
		if r >= utf8.RuneSelf {
			found[r] = true
		}
	}
	return found
}

// openToRead opens the editor's text, if that is newer than the file.
func (k *Kit) openToRead(ctx context.Context, path string, said files.Said) (content io.ReadCloser, size int64, err error) {
	if save := k.config.Editor.unsaved(ctx, path, said); save != nil {
		return io.NopCloser(bytes.NewReader(save.After)), int64(len(save.After)), nil
	}
	f, info, err := files.Open(path)
	if err != nil {
		return nil, 0, err
	}
	return f, info.Size(), nil
}

// beginChange starts from the editor's text, if that is newer than the file.
func (k *Kit) beginChange(ctx context.Context, path string, said files.Said) (*files.Change, error) {
	c, err := files.BeginChange(path, said)
	if editor := k.config.Editor; err == nil && editor != nil {
		c.Unsaved = func() *files.Change { return editor.unsaved(ctx, path, said) }
		if save := c.Unsaved(); save != nil {
			c.Before, c.Exists = save.After, true
		}
	}
	return c, err
}
