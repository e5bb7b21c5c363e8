package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
)

// MergeFile joins two edits of base as git merge-file does. ok is false if they conflict, as any two of a binary file do.
func MergeFile(ctx context.Context, base, ours, theirs []byte) (merged []byte, ok bool, err error) {
	dir, err := os.MkdirTemp("", "cairn-merge-")
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for name, text := range map[string][]byte{"base": base, "ours": ours, "theirs": theirs} {
		if bytes.IndexByte(text, 0) >= 0 {
			return nil, false, nil
		}
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			return nil, false, err
		}
	}
	out, err := Private(dir).Output(ctx, "merge-file", "--stdout", "ours", "base", "theirs")
	const mostConflicts = 127 // the exit code counts them
	if code := exitCode(err); code > 0 && code <= mostConflicts {
		return nil, false, nil
	}
	return []byte(out), err == nil, err
}
