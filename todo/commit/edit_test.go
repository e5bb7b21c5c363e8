package commit

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/todo"
)

func TestAnEditThatCannotHoldChangesNothing(t *testing.T) {
	r := newRepo(t, nineLines+"; git branch taken")
	r.steps(sed("s/^1$/one/"), sed("s/one/uno/"))
	s := r.prepare()
	ctx := context.Background()
	holds(t, fmt.Sprint(s.LeaveOut(0), s.Squash(0), s.Reword(0, " \nCairn-Proof: proved"), s.SetBranch(ctx, "taken"), s.SetBranch(ctx, "a b")),
		"cannot be done", "before the first", "needs a message", "already", "does not take")
	told(s)
	equal(t, r.log(), "s1 -1+one; s2 -one+uno")
	equal(t, r.Sh("git branch --show-current"), "main\n")
}

func TestAUsersMessageIsNeverWrittenAgain(t *testing.T) {
	r := newRepo(t, nineLines+`; printf '#!/bin/sh\ngrep -q ^fix "$1"' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg`)
	r.steps("echo x > g", "echo y > h")
	s := r.prepare()
	s.Rewrite = func(context.Context, Commit, string) (string, error) { return "fix: it", nil }
	equal(t, fmt.Sprint(s.Reword(1, "Mine"), s.Suggest(1, "fix: not mine")), "<nil> <nil>")
	holds(t, told(s), "step 2 was not committed")
	equal(t, r.log(), "fix: it +x")
}

func TestALongStepGetsAShortSubject(t *testing.T) {
	for content, want := range map[string]string{
		"Make add return the sum of its operands in calc.py, with tests for positive, negative and mixed signs": "Make add return the sum of its operands in calc.py",
		strings.Repeat("鹭", 20) + "，" + strings.Repeat("鹤", 30):                                                 strings.Repeat("鹭", 20),
		strings.Repeat("鹭", 50):      strings.Repeat("鹭", 35) + "…",
		strings.Repeat("heron ", 20): strings.Repeat("heron ", 10) + "heron…",
	} {
		c := Commit{Text: textOf(todo.Step{Content: content})}
		equal(t, c.Subject(), want)
		holds(t, strings.Join(strings.Fields(c.Text), " "), strings.TrimSpace(content))
	}
}

func TestAProofDoesNotSpeakForAStepThatIsSquashedIn(t *testing.T) {
	unchecked := todo.Step{ID: 2}
	c := Commit{Text: "Both", Step: todo.Step{ID: 1, Check: "true", Proof: todo.Proved}, squashed: []todo.Step{unchecked, unchecked}}
	equal(t, c.Message(), "Both\n\nCairn-Check: true\nCairn-Proof: proved\nCairn-Check: none\nCairn-Proof: unverified\n")
	c.Step = unchecked
	equal(t, c.Message(), "Both\n")
}
