package runner

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/permit"
)

// sceneKey holds how things stood at a thread's first request.
const sceneKey ledger.Key[string] = "scene"

var modeWords = map[permit.Mode]string{
	permit.Plan:  "plan",
	permit.Ask:   "ask (edits and commands need approval)",
	permit.Edits: "edits (commands need approval)",
	permit.Auto:  "auto",
}

// scene ends the system prompt with what a model would otherwise spend a round on finding out. It is
// stored, so that every later request begins with the same bytes.
func scene(r *runner) agent.Middleware {
	return agent.Middleware{WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
		scene, found := sceneKey.Find(run.Thread)
		if !found {
			scene = describeScene(ctx, r)
			if ctx.Err() != nil {
				return agent.Message{}, ctx.Err()
			}
			if err := sceneKey.Set(run.Thread, scene); err != nil {
				return agent.Message{}, err
			}
		}
		req.System += "\n\n" + scene
		return next.Generate(ctx, req)
	}}
}

func describeScene(ctx context.Context, r *runner) string {
	w := r.shared.Workspace
	scene := fmt.Sprintf("At the start: %s, %s, mode %s.", time.Now().Format(time.DateOnly), runtime.GOOS, modeWords[w.Gate.Mode()])
	if git := w.GitState(ctx); git != "" {
		scene += "\nGit branch: " + git
	}
	if listing := w.Listing(ctx); listing != "" {
		scene += "\nIn the project's folder: " + listing
	}
	if goal := r.goal.step(); goal.ID == 0 && goal.Check != "" {
		scene += "\nThe user's check, which runs by itself when you answer: " + goal.Check
	}
	return scene
}
