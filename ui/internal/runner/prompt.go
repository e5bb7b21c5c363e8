package runner

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/ui/internal/workspace"
)

const systemPrompt = "You are cairn, a coding agent in the user's terminal. Do the work yourself, with your tools. Paths are relative to the project. " +
	"Read code before you change it, make the smallest change that does the job, and follow the project's conventions. " +
	"Calls in one reply run in order, so send together all that you can. Never claim what you have not checked. " +
	"Answer briefly, in the user's language."

// conduct is for models that can follow more than a few sentences.
const conduct = `Checks and tests
- A good check runs a test that calls the changed code and asserts on the result, with the project's own test runner. Leave out "| tail" and the like, which hide its exit code. A grep, an import or a build shows little.
- cairn also tries the check in a copy with no network: without your change, and with your new functions emptied. It should fail both times. So when you change behaviour, add or extend a test, in a small job too.
- Best keep a change and its test in one step. A step that only writes a failing test needs a check that expects that, such as "! pytest".
- Never weaken, skip or delete a test to get a pass, and never make code special for a test's values. If you think that a test is wrong, say which and why. That is a good answer.

The user works beside you
- Changes that you did not make are theirs, in files, the index and the stash. Do not revert, reformat or tidy them.
- Commit, push, switch branches or rewrite history only when asked. cairn makes a commit for each step when the user wants that.
- A refusal is the user's decision. Do not reach the same end by another way.

The sandbox
- In auto mode a command can write only in the project, temp folders and build caches%s. If that blocks something that the task needs, send the command again with unsandboxed, which asks the user.
- Secrets in results appear as [secret:...]. The files hold the real values, so never write such a mark.

End by saying what you changed, how it was checked, and whatever is left undone or in doubt.`

// smallWindow is the window, in tokens, below which a model gets the short prompt whatever its size.
const smallWindow = 16_000

// systemFor is the same for every request, so that providers' caches hit.
func systemFor(w *workspace.Workspace) string {
	return strings.Join(append([]string{systemPrompt}, rulesOf(w)...), "\n\n")
}

// rulesOf returns the user's and the project's standing instructions.
func rulesOf(w *workspace.Workspace) (texts []string) {
	for _, rules := range w.Guide.Rules {
		texts = append(texts, rules.String())
	}
	return texts
}

// fitPrompt adds to the system prompt what depends on the model. Its size and its window may be known only at the first request.
func (r *runner) fitPrompt() agent.Middleware {
	rest := sync.OnceValue(func() (text string) {
		if !r.isBrief() {
			network := ""
			if !*r.cfg.Sandbox.Network {
				network = ", and has no network"
			}
			text = "\n\n" + fmt.Sprintf(conduct, network)
		}
		return text + r.skillList()
	})
	return agent.Middleware{WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
		req.System += rest()
		return next.Generate(ctx, req)
	}}
}

// isBrief reports a model that is told and shown only what it must be.
func (r *runner) isBrief() bool { return r.model.IsSmall() || r.model.Window() < smallWindow }

func (r *runner) skillList() string {
	list, leftOut := r.shared.Workspace.Guide.ListSkills(r.listRoom())
	if leftOut > 0 {
		r.notify(notice.New("%d skills are not offered to the model, since its window has no room for them. You can still type their names after a slash.", leftOut))
	}
	return headed("\n\nSkills. When one fits the task, read its file first:", list)
}

// agentList tells the model of the user's own subagents. The schema of task names the built-in one.
func (r *runner) agentList() string {
	list, leftOut := r.shared.Workspace.Guide.ListAgents(r.listRoom())
	if leftOut > 0 {
		r.notify(notice.New("%d subagents are not offered to the model, since its window has no room for them. You can still name them in a prompt.", leftOut))
	}
	return headed(" Agents:", list)
}

// listRoom is the bytes that each of those lists may take: a twentieth of the window.
func (r *runner) listRoom() int {
	const bytesPerToken, least, most = 3, 1500, 40_000
	return min(max(r.model.Window()*bytesPerToken/20, least), most)
}

func headed(heading, list string) string {
	if list == "" {
		return ""
	}
	return heading + list
}
