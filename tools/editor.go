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

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/picture"
)

// maxInEditor is the largest file that an editor is asked about.
const maxInEditor = 4 << 20

// Editor is the user's editor, which may hold text that is not saved yet. It must not be copied.
type Editor struct {
	// Read returns a file's text as the editor has it. After an error, the file on disk counts.
	Read func(ctx context.Context, path string) (string, error)
	// Write, which may be nil, replaces that text.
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
		if c, isText := onDisk(path, ""); !isText || textDigest(c.Old) == saved {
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

type editorKey struct{}

// WithEditor returns a context in which read, write and edit go by the editor's text. editor may be
// nil. [Kit.SaveUnsaved] must be among the middleware.
func WithEditor(ctx context.Context, editor *Editor) context.Context {
	return context.WithValue(ctx, editorKey{}, editor)
}

func editorOf(ctx context.Context) *Editor {
	editor, _ := ctx.Value(editorKey{}).(*Editor)
	return editor
}

// textDigest leaves out what editors change of a file as they load it.
func textDigest(text string) [sha256.Size]byte {
	return sha256.Sum256([]byte(strings.TrimSuffix(files.Plain(strings.TrimPrefix(text, "\ufeff")), "\n")))
}

// onDisk returns a file as text, if it is one that an editor would hold. It need not exist.
func onDisk(path, encoding string) (*files.Change, bool) {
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
	c.Encoding, err = files.EncodingOf(c.Before, encoding)
	return c, err == nil && c.Decode() == nil && utf8.ValidString(c.Old) && !files.IsBinary([]byte(c.Old))
}

// unsaved returns the change that saving the file in the editor would make, or nil. e may be nil.
func (e *Editor) unsaved(ctx context.Context, path, encoding string) *files.Change {
	if e == nil {
		return nil
	}
	c, isText := onDisk(path, encoding)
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
	if _, overtaken := e.overtaken.Load(path); overtaken || saved == digest {
		return nil
	}
	text = files.Plain(strings.TrimPrefix(text, "\ufeff"))
	if strings.HasSuffix(c.Old, "\n") && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	lines := files.NewLines(c.Old)
	if c.Set(lines.Replace([]int{0}, lines.Plain, text)) != nil {
		c.After = []byte(text) // the file's encoding lacks a character of it
	}
	return c
}

// openToRead opens the editor's text, if that is newer than the file.
func openToRead(ctx context.Context, path, encoding string) (content io.ReadCloser, size int64, err error) {
	if save := editorOf(ctx).unsaved(ctx, path, encoding); save != nil {
		return io.NopCloser(bytes.NewReader(save.After)), int64(len(save.After)), nil
	}
	f, info, err := files.Open(path)
	if err != nil {
		return nil, 0, err
	}
	return f, info.Size(), nil
}

// beginChange starts from the editor's text, if that is newer than the file.
func beginChange(ctx context.Context, path, encoding string) (*files.Change, error) {
	c, err := files.BeginChange(path, encoding)
	if editor := editorOf(ctx); err == nil && editor != nil {
		c.Unsaved = func() *files.Change { return editor.unsaved(ctx, path, encoding) }
		if save := c.Unsaved(); save != nil {
			c.Before, c.Exists = save.After, true
		}
	}
	return c, err
}

// SaveUnsaved returns middleware that saves the editor's text just before a write or an edit is made
// to it. List it between the gate and the snapshots, so that the user's text is no part of the call's change.
func (k *Kit) SaveUnsaved() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, _ *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		if editor := editorOf(ctx); editor != nil {
			if c, err := k.preview(ctx, call); err == nil && c != nil {
				if err := k.save(editor, c.Unsaved()); err != nil {
					return agent.Failf("the user's unsaved text could not be saved first: %v", err)
				}
			}
		}
		return next(ctx, call)
	}}
}

func (k *Kit) save(editor *Editor, c *files.Change) error {
	if c == nil {
		return nil
	}
	k.changing.Lock()
	defer k.changing.Unlock()
	done := k.watcher.permit()
	defer done()
	if err := c.Apply(); err != nil {
		return err
	}
	editor.agrees(c.Path, c.New)
	return nil
}

// show gives the editor a change that has been made, if it still has the text from before. e may be nil.
func (e *Editor) show(ctx context.Context, c *files.Change) error {
	if e == nil || e.Write == nil || len(c.After) > maxInEditor || !utf8.ValidString(c.New) {
		return nil
	}
	text, err := e.Read(ctx, c.Path)
	saved, _ := e.saved.Load(c.Path)
	if err != nil || textDigest(text) != saved && textDigest(text) != textDigest(c.New) {
		return nil // it does not hold this file, or the user has typed since
	}
	if textDigest(text) != textDigest(c.New) {
		if !strings.Contains(text, "\r\n") {
			err = e.Write(ctx, c.Path, files.Plain(c.New))
		} else {
			err = e.Write(ctx, c.Path, c.New)
		}
	}
	if err == nil {
		e.agrees(c.Path, c.New)
	}
	return err
}

// ReadImage returns the image in source, scaled down if it is over the providers' limits.
func ReadImage(source io.Reader) (agent.Image, error) { return picture.Read(source) }
