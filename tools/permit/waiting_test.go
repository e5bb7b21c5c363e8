package permit

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestAChangeOfModeAnswersWhatWaits(t *testing.T) {
	for mode, want := range map[Mode]bool{Edits: true, Plan: false} {
		var g gated
		g = newGated(t, tooltest.Tree(t, tree{}), Config{Ask: func(ctx context.Context, q Question) Answer {
			tooltest.Equal(t, q.Routine, true)
			tooltest.Must(t, g.gate.SetMode(mode))
			<-ctx.Done()
			return Answer{}
		}})
		tooltest.Equal(t, !g.Run("write", write("a")).Failed, want)
		tooltest.Equal(t, tooltest.Get(g.root+"/a") == "new\n", want)
	}
}

func TestInPlanModeAnUnknownCommandAsksAndCannotChangeTheProject(t *testing.T) {
	if err := tools.CheckSandbox(); err != nil {
		t.Skip(err)
	}
	g := newGated(t, tooltest.Tree(t, tree{"a": "old\n"}), Config{Mode: Plan, Ask: func(_ context.Context, q Question) Answer {
		return Answer{Allow: q.ReadOnly && len(q.Rules) == 0}
	}})
	g.OK("bash", sh(`sh -c 'cat a; echo new > a; touch b; rm a; echo scratch > "$(mktemp)" && echo temp-works'`), "old", "temp-works", "read-only")
	tooltest.Equal(t, tooltest.Sh(t, g.root, "ls; cat a"), tooltest.Sh(t, g.root, "echo a; echo old"))
}

func TestACallsTimeLeavesOutTheWaitForApproval(t *testing.T) {
	var waited time.Duration
	g := newGated(t, tooltest.Tree(t, tree{}), Config{Ask: func(context.Context, Question) Answer {
		begun := time.Now()
		tooltest.Sh(t, ".", "true")
		waited = time.Since(begun)
		return Answer{Allow: true}
	}})
	begun := time.Now()
	if took := g.Run("write", write("a")).Took; took+waited > time.Since(begun) {
		t.Errorf("took %v, of which %v was the wait", took, waited)
	}
}

func TestACommandApprovedAsPlanModeBeginsCannotChangeTheProject(t *testing.T) {
	if err := tools.CheckSandbox(); err != nil {
		t.Skip(err)
	}
	var g gated
	g = newGated(t, tooltest.Tree(t, tree{"a": "old\n"}), Config{Ask: func(context.Context, Question) Answer {
		tooltest.Must(t, g.gate.SetMode(Plan))
		return Answer{Allow: true}
	}})
	g.Run("bash", sh(`sh -c 'echo new > a'`))
	tooltest.Equal(t, tooltest.Get(g.root+"/a"), "old\n")
}

func TestALinkThatMovesWhileItsQuestionIsOpenIsAskedAboutAgain(t *testing.T) {
	root, outside := tooltest.Tree(t, tree{}), tooltest.Tree(t, tree{"a": "heron", "b": "egret"})
	tooltest.Sh(t, root, "ln -s "+outside+"/a link")
	var asked []string
	g := newGated(t, root, Config{Ask: func(_ context.Context, q Question) Answer {
		asked = append(asked, filepath.Base(q.Path))
		tooltest.Sh(t, root, "ln -sf "+outside+"/b link")
		return Answer{Allow: true}
	}})
	g.OK("read", args{"path": "link"}, "egret")
	tooltest.Equal(t, strings.Join(asked, " "), "a b")
}
