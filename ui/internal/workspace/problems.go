package workspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/config"
)

// mostNotices is how many problems are told one by one at the start.
const mostNotices = 5

// Problems lists what could not be used of the user's and the project's files. Many become one line.
func (w *Workspace) Problems() (problems []string) {
	for _, problem := range w.Guide.Problems {
		problems = append(problems, problem.Error())
	}
	if problems = append(problems, SettingsProblems(w.cfg)...); len(problems) > mostNotices {
		return []string{fmt.Sprintf("%d things in your settings, rules, skills or subagents are not used as written. See them with: cairn doctor", len(problems))}
	}
	return problems
}

// SettingsProblems lists what does not count of the settings, and that the user should hear of at once.
func SettingsProblems(cfg config.Config) (problems []string) {
	if cfg.Untrusted != nil {
		problems = append(problems, "This project's .cairn/config.toml is not trusted, so only its deny rules apply. See it with: cairn trust")
	}
	if lost := cfg.LostDeny; len(lost) > 0 {
		problems = append(problems, "These deny rules are no longer in .cairn/config.toml or the project's other settings, and hold until you accept that with cairn trust: "+strings.Join(lost, ", "))
	}
	if unused := cfg.ClaudeUnused; len(unused) > 0 {
		problems = append(problems, fmt.Sprintf("Claude Code's hooks, allow rules and servers in %s do not count. Set claude_settings to true or false in %s.",
			strings.Join(unused, ", "), cfg.UserFile()))
	}
	for _, f := range cfg.Claude {
		if f.Untrusted {
			problems = append(problems, f.Path+" is not trusted, so only its deny and ask rules apply. See it with: cairn trust")
		}
		for _, problem := range f.Problems {
			problems = append(problems, f.Path+": "+problem)
		}
	}
	for _, rule := range slices.Concat(cfg.Deny, cfg.Ask) {
		if config.NamesNoTool(rule) {
			problems = append(problems, fmt.Sprintf("The rule %q guards nothing, since cairn has no such tool.", rule))
		}
	}
	return problems
}
