package tools

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
)

// maxHashed is the largest file that is known by its content. A larger one is known by its size
// and time, so that its first page comes at once.
const maxHashed = 1 << 20

// stampOf identifies the present state of the file at path. data is its content, if it is small.
func stampOf(path string, data []byte, size int64) string {
	if size <= maxHashed {
		sum := sha256.Sum256(data)
		return fmt.Sprintf("%x", sum[:12])
	}
	info, err := os.Stat(path)
	if err != nil {
		return "unknown"
	}
	return fmt.Sprint(info.Size(), "@", info.ModTime().UnixNano())
}

// seenStamp returns the stamp that a file had when the model last saw it, or "".
func (k *Kit) seenStamp(ctx context.Context, path string) (stamp string) {
	if run := agent.RunFrom(ctx); run != nil {
		run.Load("seen:"+k.project.Name(path), &stamp)
	}
	return stamp
}

// markSeen records in the thread that the model knows the file as it is now.
func (k *Kit) markSeen(ctx context.Context, path, stamp string) {
	if run := agent.RunFrom(ctx); run != nil && k.seenStamp(ctx, path) != stamp {
		// The result is checkpointed next, and reports a store that has failed.
		_ = run.Save("seen:"+k.project.Name(path), stamp)
	}
}

// firstUnread returns the first line of a file that the model has not read, or zero if it has read them all.
func (k *Kit) firstUnread(ctx context.Context, path string) (line int) {
	if run := agent.RunFrom(ctx); run != nil {
		run.Load("unread:"+k.project.Name(path), &line)
	}
	return line
}

// markRead records that the model has read from one line up to another, which is zero for the file's end.
func (k *Kit) markRead(ctx context.Context, path, stamp string, from, upTo int) {
	recorded := k.firstUnread(ctx, path)
	unread := recorded
	if k.seenStamp(ctx, path) != stamp {
		unread = 1
	}
	if from <= unread && (upTo == 0 || upTo > unread) {
		unread = upTo
	}
	k.markSeen(ctx, path, stamp)
	if run := agent.RunFrom(ctx); run != nil && unread != recorded {
		_ = run.Save("unread:"+k.project.Name(path), unread) // as in markSeen
	}
}

// IsKnown reports whether the model of the run in ctx has read all of a small file as it is now.
func (k *Kit) IsKnown(ctx context.Context, path string) bool {
	path = k.Abs(path)
	data, err := files.ReadAll(path)
	return err == nil && k.seenStamp(ctx, path) == stampOf(path, data, int64(len(data))) && k.firstUnread(ctx, path) == 0
}
