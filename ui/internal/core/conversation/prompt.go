package conversation

import (
	"fmt"
	"strings"
)

const systemPrompt = "You are cairn, a coding agent in the user's terminal. Do the work yourself, with your tools. Paths are relative to the project. " +
	"Read code before you change it, make the smallest change that does the job, and follow the project's conventions. " +
	"Calls in one reply run in order, so send together all that you can. Never claim what you have not checked. " +
	"Answer briefly, in the user's language."

// system is the same for every request, so that providers' caches hit.
func (c *Conversation) system() string {
	parts := append([]string{systemPrompt}, c.rules()...)
	skills := ""
	for _, skill := range c.workspace.Guide.Skills {
		if !skill.Manual {
			skills += fmt.Sprintf("\n- %s: %s (%s)", skill.Name, skill.Description, skill.Path)
		}
	}
	if skills != "" {
		parts = append(parts, "Skills. When one fits the task, read its file first:"+skills)
	}
	return strings.Join(parts, "\n\n")
}

// rules returns the user's and the project's standing instructions.
func (c *Conversation) rules() (texts []string) {
	for _, rules := range c.workspace.Guide.Rules {
		texts = append(texts, rules.String())
	}
	return texts
}
