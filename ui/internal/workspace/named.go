package workspace

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/agent"
)

// The files that a prompt names without an @ are attached up to this many, and this many bytes in all.
const mostNamed, namedBytes = 5, 16_000

var extension = lazyPattern(`(\.[A-Za-z]\w*)+`)

// NamedFiles attaches the small text files that a prompt names, which the model would otherwise spend a round on
// reading. The user has not asked for that, so a file is left alone if reading it would ask or be refused. List it after Mentions.
func (w *Workspace) NamedFiles(wanted func() bool) agent.Middleware {
	return agent.Middleware{OnPrompt: func(ctx context.Context, run *agent.Run, prompt *agent.Message) error {
		if !wanted() {
			return nil
		}
		room := min(namedBytes, w.resultLimit()/2)
		mentioned, _ := w.mentioned(prompt.Text)
		for _, path := range w.named(prompt.Text) {
			call := agent.NewCall("read", attachment{Path: path})
			size, fits := w.isSmallText(path, room)
			if runs, _ := w.Gate.Foresee(ctx, call); !runs || !fits || w.Kit.IsKnown(ctx, path) ||
				slices.ContainsFunc(mentioned, func(a attachment) bool { return filepath.Clean(a.Path) == path }) {
				continue
			}
			room -= size
			if result := run.Do(ctx, call); !result.Failed {
				if err := run.Tell("attachment", "The prompt names "+path+", so it has been read for you:\n"+result.Output); err != nil {
					return err
				}
			}
		}
		return nil
	}}
}

// named returns the project's files whose paths are words of a prompt. Chinese needs no space around them.
func (w *Workspace) named(prompt string) (paths []string) {
	inName := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./@", r)
	}
	for _, at := range extension().FindAllStringIndex(prompt, mostTried) {
		before := prompt[max(at[0]-longestName, 0):at[1]]
		word := before[len(strings.TrimRightFunc(before, inName)):]
		for start := range word {
			if start > 0 && (word[start-1] == '@' || word[start-1] < utf8.RuneSelf && word[start] < utf8.RuneSelf) {
				continue
			}
			if path := filepath.Clean(word[start:]); filepath.IsLocal(path) && w.exists(path) {
				if !slices.Contains(paths, path) && len(paths) < mostNamed {
					paths = append(paths, path)
				}
				break
			}
		}
	}
	return paths
}

func (w *Workspace) isSmallText(path string, room int) (size int, fits bool) {
	path = w.Kit.Abs(path)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > int64(room) {
		return 0, false
	}
	data, err := os.ReadFile(path)
	return len(data), err == nil && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
}
