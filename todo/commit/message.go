package commit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/todo"
)

// message has the step for its subject. Further lines of a check are indented, so that they stay in its trailer.
func message(step todo.Step) string {
	text := cmp.Or(strings.Join(strings.Fields(step.Content), " "), fmt.Sprint("Step ", step.ID)) + "\n"
	if step.Check == "" {
		return text
	}
	lines := slices.DeleteFunc(strings.Split(step.Check, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return fmt.Sprintf("%s\nCairn-Check: %s\nCairn-Proof: %s\n", text, strings.Join(lines, "\n "), cmp.Or(step.Proof, "unverified"))
}
