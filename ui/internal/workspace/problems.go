package workspace

import (
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/ui/internal/config"
)

// mostNotices is how many problems are told one by one at the start.
const mostNotices = 5

// Problems lists what could not be used of the user's and the project's files. Many become one line.
func (w *Workspace) Problems() (problems []error) {
	if problems = slices.Concat(w.Guide.Problems, SettingsProblems(w.cfg)); len(problems) > mostNotices {
		return []error{notice.New("%d things in your settings, rules, skills or subagents are not used as written. See them with: cairn doctor", len(problems))}
	}
	return problems
}

// SettingsProblems lists what does not count of the settings, and that the user should hear of at once.
func SettingsProblems(cfg config.Config) (problems []error) {
	if cfg.Untrusted != nil {
		problems = append(problems, notice.New("This project's .cairn/config.toml is not trusted, so only its deny rules apply. See it with: cairn trust"))
	}
	if lost := cfg.LostDeny; len(lost) > 0 {
		problems = append(problems, notice.New("These deny rules are no longer in .cairn/config.toml or the project's other settings, and hold until you accept that with cairn trust: %s", strings.Join(lost, ", ")))
	}
	if unused := cfg.ClaudeUnused; len(unused) > 0 {
		problems = append(problems, notice.New("Claude Code's hooks, allow rules and servers in %s do not count. Set claude_settings to true or false in %s.",
			strings.Join(unused, ", "), cfg.UserFile()))
	}
	for _, f := range cfg.Claude {
		if f.Untrusted {
			problems = append(problems, notice.New("%s is not trusted, so only its deny and ask rules apply. See it with: cairn trust", f.Path))
		}
		for _, problem := range f.Problems {
			problems = append(problems, notice.New("%s: %s", f.Path, errors.New(problem)))
		}
	}
	for _, rule := range slices.Concat(cfg.Deny, cfg.Ask) {
		if config.NamesNoTool(rule) {
			problems = append(problems, notice.New("The rule %q guards nothing, since cairn has no such tool.", rule))
		}
	}
	return problems
}
