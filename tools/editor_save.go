package tools

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/internal/files"
)

// maxReplacedAge is how long the bytes that an editor's text replaced are kept.
const maxReplacedAge = 30 * 24 * time.Hour

// SaveUnsaved returns middleware that saves the editor's text just before a write or an edit is made
// to it. List it between the gate and the snapshots, so that the user's text is no part of the call's change.
func (k *Kit) SaveUnsaved() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		if editor := k.config.Editor; editor != nil {
			if c, err := k.preview(ctx, call); err == nil && c != nil {
				if err := k.save(run, editor, c.Unsaved()); err != nil {
					return agent.Failf("the user's unsaved text could not be saved first: %v", err)
				}
			}
		}
		return next(ctx, call)
	}}
}

func (k *Kit) save(run *agent.Run, editor *Editor, c *files.Change) error {
	if c == nil {
		return nil
	}
	k.changing.Lock()
	defer k.changing.Unlock()
	done := k.watcher.permit()
	defer done()
	kept, err := k.keepReplaced(c)
	if err != nil {
		return err
	}
	if err := c.Apply(); err != nil {
		return err
	}
	editor.agrees(c.Path, c.New)
	if kept != "" {
		run.Emit(agent.Notice(notice.New("Saved the editor's text of %s. What was on disk is kept in %s", k.project.Name(c.Path), kept)))
	}
	return nil
}

// keepReplaced copies the bytes that a save is about to replace, since the disk may be the newer of the two.
// The copy is not in the spill folder, which the model may read.
func (k *Kit) keepReplaced(c *files.Change) (path string, err error) {
	if len(c.Before) == 0 {
		return "", nil
	}
	all := k.project.Spill + "-replaced"
	if err := os.MkdirAll(all, 0o700); err != nil {
		return "", err
	}
	older, _ := os.ReadDir(all) // the next save tries again
	for _, entry := range older {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxReplacedAge {
			_ = os.RemoveAll(filepath.Join(all, entry.Name())) // likewise
		}
	}
	folder, err := os.MkdirTemp(all, time.Now().Format("20060102-"))
	if err != nil {
		return "", err
	}
	path = filepath.Join(folder, filepath.Base(c.Path))
	return path, os.WriteFile(path, c.Before, 0o600)
}

// apply makes a change once: through the editor if that holds the file, and else on disk. Zed applies
// a new text as a difference, so it would double one that it had already found on disk. e may be nil.
// Afterwards c has what was really saved.
func (e *Editor) apply(ctx context.Context, c *files.Change) error {
	held, takesIt := e.takes(ctx, c)
	if !takesIt {
		return c.Apply()
	}
	if err := c.CheckCurrent(); err != nil {
		return err
	}
	text := c.New
	if !strings.Contains(held, "\r\n") {
		text = files.Plain(text)
	}
	// An interrupt waits for the answer, or the editor's save would come after the snapshot.
	refusal := e.Write(context.WithoutCancel(ctx), c.Path, text)
	if errors.Is(refusal, context.DeadlineExceeded) {
		return errors.New("the editor did not answer, and may still make the change. Read the file before you try again")
	}
	if err := readBack(c); err != nil {
		return err
	}
	if refusal != nil {
		agent.RunFrom(ctx).Emit(agent.Notice(notice.New("%s has changed on disk, but the editor did not take the change: %v", c.Path, refusal)))
	} else {
		e.agrees(c.Path, c.New)
	}
	return nil
}

// takes returns the editor's text, if the change can be left to the editor. The protocol has no
// encodings, so it can only where the file is UTF-8.
func (e *Editor) takes(ctx context.Context, c *files.Change) (held string, ok bool) {
	if e == nil || e.Write == nil || len(c.After) > maxInEditor || !c.Encoding.IsUTF8() || !utf8.Valid(c.Before) || !utf8.Valid(c.After) {
		return "", false
	}
	held, err := e.Read(ctx, c.Path)
	saved, _ := e.saved.Load(c.Path)
	return held, err == nil && textDigest(held) == saved // else it has misread the file, or the user has typed since
}

// readBack finishes a change that the editor was given.
func readBack(c *files.Change) error {
	saved, err := files.BeginChange(c.Path, files.Said{})
	if err != nil {
		return err
	}
	text := string(saved.Before)
	switch {
	case saved.Exists && bytes.Equal(saved.Before, c.After):
		return nil
	case bytes.Equal(saved.Before, c.Before), plainText(text) == plainText(c.New):
		// It has not saved the file, or has dropped its mark or its line endings.
		saved.After = c.After
		return saved.Apply()
	}
	c.After, c.New = saved.Before, c.Encoding.TrimMark(text)
	return nil
}
