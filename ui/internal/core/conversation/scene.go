package conversation

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
)

// sceneKey holds how things stood at a thread's first request.
const sceneKey = "scene"

var modeWords = map[permit.Mode]string{
	permit.Plan:  "plan",
	permit.Ask:   "ask (edits and commands need approval)",
	permit.Edits: "edits (commands need approval)",
	permit.Auto:  "auto",
}

// scene ends the system prompt with what a model would otherwise spend a round on finding out. It is
// stored, so that every later request begins with the same bytes.
func (t *turn) scene() agent.Middleware {
	return agent.Middleware{WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
		var scene string
		if !run.Load(sceneKey, &scene) {
			scene = t.describeScene(ctx)
			if ctx.Err() != nil {
				return agent.Message{}, ctx.Err()
			}
			if err := run.Save(sceneKey, scene); err != nil {
				return agent.Message{}, err
			}
		}
		req.System += "\n\n" + scene
		return next.Generate(ctx, req)
	}}
}

func (t *turn) describeScene(ctx context.Context) string {
	scene := fmt.Sprintf("At the start: %s, %s, mode %s.", time.Now().Format(time.DateOnly), runtime.GOOS, modeWords[t.Mode()])
	if git := t.workspace.GitState(ctx); git != "" {
		scene += "\nGit branch: " + git
	}
	if listing := t.workspace.Listing(ctx); listing != "" {
		scene += "\nIn the project's folder: " + listing
	}
	if goal := t.goal(); goal.ID == 0 && goal.Check != "" && t.prover.turn == t {
		scene += "\nThe user's check, which runs by itself when you answer: " + goal.Check
	}
	return scene
}
