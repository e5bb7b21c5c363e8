package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/ui/internal/workspace"
)

// The model's latest mostWatched files are looked at, and mostTold of them named.
const mostWatched, mostTold = 200, 20

// leftKey holds how things stood at the end of the last run.
const leftKey ledger.Key[leaving] = "left"

type leaving struct {
	At time.Time `json:"at"`
	workspace.Head
	// Missing are the model's files that were gone already.
	Missing []string `json:"missing,omitempty"`
}

// whileAway tells the model what has happened since it last answered, such as the user's commits and saves.
func whileAway(w *workspace.Workspace) agent.Middleware {
	return agent.Middleware{
		OnPrompt: func(ctx context.Context, run *agent.Run, _ *agent.Message) error {
			left, found := leftKey.Find(run.Thread)
			if !found || run.Round() > 0 {
				return nil
			}
			if news := left.news(ctx, w, filesOf(run.Messages())); len(news) > 0 {
				return run.Tell("away", w.Kit.Mask("Since your last answer:\n"+strings.Join(news, "\n")))
			}
			return nil
		},
		AfterAgent: func(ctx context.Context, run *agent.Run) error {
			if _, began := sceneKey.Find(run.Thread); !began {
				return nil
			}
			_, missing := savedOrMissing(w, filesOf(run.Messages()), time.Now())
			return leftKey.Set(run.Thread, leaving{time.Now(), w.Head(context.WithoutCancel(ctx)), missing})
		},
	}
}

func (l leaving) news(ctx context.Context, w *workspace.Workspace, files []string) (news []string) {
	if today := time.Now().Format(time.DateOnly); today != l.At.Local().Format(time.DateOnly) {
		news = append(news, "It is now "+today+".")
	}
	switch now := w.Head(ctx); {
	case now.Branch != l.Branch:
		news = append(news, fmt.Sprintf("The git branch is now %s, and was %s.", cmp.Or(now.Branch, "none"), cmp.Or(l.Branch, "none")))
	case now.Commit != l.Commit:
		news = append(news, cmp.Or(headed("These commits were made:\n", w.CommitsSince(ctx, l.Commit)), "The branch was moved to an earlier commit."))
	}
	saved, missing := savedOrMissing(w, files, l.At)
	missing = slices.DeleteFunc(missing, func(path string) bool { return slices.Contains(l.Missing, path) })
	news = append(news, headed("Saved by others, so read them again before you change them: ", some(saved)), headed("Deleted or moved: ", some(missing)))
	return slices.DeleteFunc(news, func(line string) bool { return line == "" })
}

// filesOf returns what the model has read or changed, latest first.
func filesOf(history []agent.Message) (paths []string) {
	for _, m := range slices.Backward(history) {
		if path, _ := m.Metadata["path"].(string); path != "" && len(paths) < mostWatched && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func savedOrMissing(w *workspace.Workspace, paths []string, since time.Time) (saved, missing []string) {
	for _, path := range paths {
		if info, err := os.Stat(w.Kit.Abs(path)); err != nil {
			missing = append(missing, path)
		} else if !info.IsDir() && info.ModTime().After(since) {
			saved = append(saved, path)
		}
	}
	return saved, missing
}

func some(paths []string) string {
	if len(paths) > mostTold {
		paths = append(paths[:mostTold:mostTold], fmt.Sprint("and ", len(paths)-mostTold, " more"))
	}
	return strings.Join(paths, ", ")
}
