package tools

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/secret"
)

const (
	maxSpillFile  = 32 << 20
	maxSpillTotal = 512 << 20
	maxSpillAge   = 7 * 24 * time.Hour
	// noteRoom is what a tool leaves of the limit for its closing remarks.
	noteRoom = 400
)

// Cap returns middleware that masks the secrets in every result, and keeps it within the limit. A longer
// one keeps its head and its tail, and names a file with all of it. Put it first, so that it has the last word.
func (k *Kit) Cap() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		effects := run.Effects(call)
		k.secrets.Refresh(k.Abs(effects.Path)) // before the call can replace a secret that it also shows
		k.learnNamedSecrets(ctx, effects)
		var err error
		if call.Args, err = k.unmask(effects, call.Args); err != nil {
			return agent.Refusef("%v.", err)
		}
		result := k.maskResult(next(ctx, call))
		result.Output = explainMasks(clip.Valid(result.Output))
		if limit := k.limit(); len(result.Output) > limit {
			out := k.newOutput(ctx, limit)
			_, _ = out.Write([]byte(result.Output))
			out.close()
			result.Output = out.take(limit)
		}
		return result
	}}
}

// newOutput returns an output whose file, if it needs one, is named after the conversation.
func (k *Kit) newOutput(ctx context.Context, keep int) *output {
	owner := ""
	if run := agent.RunFrom(ctx); run != nil {
		owner = run.ID()
	}
	return &output{keep: keep, masked: secret.Stream{Filter: k.secrets}, create: func() (*os.File, error) {
		if err := os.MkdirAll(k.project.Spill, 0o700); err != nil {
			return nil, err
		}
		prune(k.project.Spill)
		return os.CreateTemp(k.project.Spill, spillPattern(owner))
	}}
}

func spillPattern(conversation string) string {
	return fmt.Sprintf("output-%010d*.log", crc32.ChecksumIEEE([]byte(conversation)))
}

// DeleteOutput removes a conversation's long results, and the logs of its jobs, from a spill folder.
func DeleteOutput(spill, conversation string) (err error) {
	names, _ := fs.Glob(os.DirFS(spill), spillPattern(conversation)) // the pattern is sound
	for _, name := range names {
		err = errors.Join(err, os.Remove(filepath.Join(spill, name)))
	}
	return err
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
