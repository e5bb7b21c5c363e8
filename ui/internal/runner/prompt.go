package runner

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/ui/internal/workspace"
)

const systemPrompt = "You are cairn, a coding agent in the user's terminal. Do the work yourself, with your tools. Paths are relative to the project. " +
	"Read code before you change it, make the smallest change that does the job, and follow the project's conventions. " +
	"Calls in one reply run in order, so send together all that you can. Never claim what you have not checked. " +
	"Answer briefly, in the user's language."

// systemFor is the same for every request, so that providers' caches hit.
func systemFor(w *workspace.Workspace) string {
	parts := append([]string{systemPrompt}, rulesOf(w)...)
	skills := ""
	for _, skill := range w.Guide.Skills {
		if !skill.Manual {
			skills += fmt.Sprintf("\n- %s: %s (%s)", skill.Name, skill.Description, skill.Path)
		}
	}
	if skills != "" {
		parts = append(parts, "Skills. When one fits the task, read its file first:"+skills)
	}
	return strings.Join(parts, "\n\n")
}

// rulesOf returns the user's and the project's standing instructions.
func rulesOf(w *workspace.Workspace) (texts []string) {
	for _, rules := range w.Guide.Rules {
		texts = append(texts, rules.String())
	}
	return texts
}
