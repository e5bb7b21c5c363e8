package tools

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
)

const (
	maxSpillFile  = 32 << 20
	maxSpillTotal = 512 << 20
	maxSpillAge   = 7 * 24 * time.Hour
	// noteRoom is what a tool leaves of the limit for its closing remarks.
	noteRoom = 400
)

// Cap returns middleware that keeps every result within the limit. A longer one keeps its head
// and its tail, and names a file with all of it. Put it first, so that it has the last word.
func (k *Kit) Cap() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, _ *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		result := next(ctx, call)
		result.Output = clip.Valid(result.Output)
		if limit := k.limit(); len(result.Output) > limit {
			out := &output{keep: limit, create: k.createSpill}
			_, _ = out.Write([]byte(result.Output))
			out.close()
			result.Output = out.take(limit)
		}
		return result
	}}
}

// createSpill makes a new file in the spill folder.
func (k *Kit) createSpill() (*os.File, error) {
	if err := os.MkdirAll(k.project.Spill, 0o700); err != nil {
		return nil, err
	}
	prune(k.project.Spill)
	return os.CreateTemp(k.project.Spill, "output-*.log")
}

// prune removes spill files that are old, and the oldest of the rest when they take too much room.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	var spilled []fs.FileInfo
	for _, entry := range entries {
		if ours, _ := filepath.Match("output-*.log", entry.Name()); ours {
			if info, err := entry.Info(); err == nil {
				spilled = append(spilled, info)
			}
		}
	}
	slices.SortFunc(spilled, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, info := range spilled {
		total += info.Size()
		if total > maxSpillTotal || time.Since(info.ModTime()) > maxSpillAge {
			_ = os.Remove(filepath.Join(dir, info.Name())) // the next prune tries again
		}
	}
}
