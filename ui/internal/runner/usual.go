package runner

import (
	"context"
	"os"
	"slices"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/testcmd"
	"github.com/cairn/cairn/tools/permit"
)

// usualTests returns the project's usual test command if it may run, and otherwise "". The user is asked once.
func (r *runner) usualTests(ctx context.Context) string {
	w, user := r.shared.Workspace, r.shared.User
	command := testcmd.Usual(os.DirFS(w.Root()))
	if command == "" {
		return ""
	}
	call := todo.CheckCall(todo.Step{Check: command})
	call.Approved = user.Checks.Has(command) || slices.ContainsFunc(r.shared.Record.Plan().Steps, func(s todo.Step) bool { return s.Verified && s.Check == command })
	call.Scopes = r.scopes()
	runs, asks := w.Gate.Foresee(ctx, call)
	if asks && user.Interactive {
		runs = user.Checks.AskOnce(command, func() (approved, answered bool) {
			question := permit.Question{Tool: call.Name, Command: command, Why: "cairn would check the work with the project's own tests, now and for the rest of this conversation"}
			answer := user.Asker()(ctx, question)
			return answer.Allow && answer.Edited == nil, ctx.Err() == nil
		})
	}
	if !runs {
		return ""
	}
	return command
}
