package permit

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/internal/shell"
)

const (
	maxSuggested = 5
	maxRule      = 120
)

// routine lists the starts of commands that are run again and again with other arguments, none of
// which should come as a surprise. A "?" is the name of a script or a target.
const routine = `go test,go build,go vet,go fmt,go list,go doc,go mod ?,gofmt,golangci-lint run,
cargo test,cargo build,cargo check,cargo clippy,cargo fmt,
npm test,npm run ?,pnpm test,pnpm run ?,yarn test,yarn run ?,bun test,npx tsc,npx jest,npx vitest,npx eslint,npx prettier,tsc,eslint,prettier,
pytest,python -m pytest,python3 -m pytest,python -m unittest,python3 -m unittest,uv run pytest,ruff ?,mypy,black,
make ?,just ?,mvn ?,gradle ?,./gradlew ?,dotnet build,dotnet test,swift build,swift test,
git add,git commit,git fetch,git switch,mkdir,touch`

// suggest returns the narrowest useful rule that allows c, or "". For anything but a routine
// command that is the command itself.
func suggest(c shell.Command) string {
	words, suffix := c.Words, ""
	for start := range strings.SplitSeq(routine, ",") {
		want := strings.Fields(start)
		if len(want) <= len(words) && slices.EqualFunc(want, words[:len(want)], func(want, word string) bool {
			return want == word || want == "?" && !strings.HasPrefix(word, "-")
		}) {
			words, suffix = words[:len(want)], " *"
			break
		}
	}
	// A rule for cd would let every later command out of the project.
	line := shell.Quote(slices.Concat(c.Assigns, words)...)
	if len(line) > maxRule || strings.ContainsAny(line, "*\n"+shell.Unknown) || words[0] == "cd" {
		return ""
	}
	if rule := "bash(" + line + suffix + ")"; CheckRule(rule) == nil {
		return rule
	}
	return ""
}
