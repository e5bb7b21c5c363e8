package testcmd

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// In returns the part of a shell command that runs tests, with what prepares for them, and without
// what only trims or reports their output. It returns "" if the command runs no tests, or does anything else.
func In(command string) string { return testsIn(chain{source: command}) }

func testsIn(parts chain) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(parts.source), "")
	if err != nil {
		return ""
	}
	for _, stmt := range file.Stmts {
		if !parts.add(stmt) {
			return ""
		}
	}
	return strings.Join(parts.kept[:parts.untilLastTest], " && ")
}

// From is [In] for a command that ran in dir, as a check that starts at the project's root. It
// names folders from there, so that it holds in a copy and in a commit's trailer.
func From(root, dir, command string) string {
	if dir != root {
		quoted, err := syntax.Quote(dir, syntax.LangBash)
		if err != nil {
			return ""
		}
		command = "cd " + quoted + "\n" + command
	}
	return testsIn(chain{source: command, root: root})
}

// chain collects the commands that matter, in order.
type chain struct {
	source string
	// root is the project's folder, for as long as the commands are known to be in it.
	root          string
	kept          []string
	untilLastTest int
}

// add reports false for a statement that does something other than test.
func (c *chain) add(stmt *syntax.Stmt) bool {
	if !isPlain(stmt) {
		return false
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.AndStmt {
			return c.add(cmd.X) && c.add(cmd.Y)
		}
		return c.add(cmd.X) && onlyReports(cmd.Y)
	case *syntax.TimeClause:
		return cmd.Stmt != nil && c.add(cmd.Stmt)
	case *syntax.DeclClause:
		c.keep(cmd)
		return cmd.Variant.Value == "export"
	case *syntax.CallExpr:
		switch line := commandLine(cmd); {
		case onlyReports(stmt):
		case patterns().tests.MatchString(line) && !patterns().notARun.MatchString(line):
			c.keep(cmd)
			c.untilLastTest = len(c.kept)
		case len(cmd.Args) == 2 && cmd.Args[0].Lit() == "cd":
			c.enter(cmd)
		case patterns().prepares.MatchString(line):
			c.keep(cmd)
		default:
			return false
		}
		return true
	}
	return false
}

// enter keeps a cd, without the project's own path.
func (c *chain) enter(cd *syntax.CallExpr) {
	// With no variables set, a word that needs one is an error.
	target, err := expand.Literal(&expand.Config{NoUnset: true}, cd.Args[1])
	inside, relErr := filepath.Rel(c.root, target)
	quoted, quoteErr := syntax.Quote("./"+inside, syntax.LangBash)
	switch {
	case c.root == "" || cmp.Or(err, relErr, quoteErr) != nil || !filepath.IsLocal(inside):
		c.keep(cd)
	case inside == ".":
		return
	default:
		c.kept = append(c.kept, "cd "+quoted)
	}
	c.root = ""
}

func (c *chain) keep(node syntax.Node) {
	c.kept = append(c.kept, c.source[node.Pos().Offset():node.End().Offset()])
}

// isPlain reports whether a statement runs in the foreground, starts nothing from within its words,
// touches no file by a redirection, and sets no variable that has tests rewrite what they expect.
func isPlain(stmt *syntax.Stmt) bool {
	plain := !stmt.Negated && !stmt.Background
	syntax.Walk(stmt, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			plain = false
		case *syntax.Assign:
			plain = plain && (node.Name == nil || !patterns().rewrites.MatchString(node.Name.Value))
		case *syntax.Redirect:
			target := node.Word.Lit()
			plain = plain && (target == "/dev/null" || node.Op == syntax.DplOut && (target == "1" || target == "2"))
		}
		return plain
	})
	return plain
}

func onlyReports(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return onlyReports(cmd.X) && onlyReports(cmd.Y)
	case *syntax.CallExpr:
		return len(cmd.Args) > 0 && slices.Contains([]string{"tail", "head", "grep", "egrep", "rg", "cat", "wc", "cut", "uniq", "echo", "true"}, cmd.Args[0].Lit())
	}
	return false
}

// commandLine has the program without its folder, and a question mark for each word that is not literal.
func commandLine(call *syntax.CallExpr) string {
	var words []string
	for _, arg := range call.Args {
		word := arg.Lit()
		if word == "" {
			word = "?"
		} else if len(words) == 0 {
			word = path.Base(word)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

type knownCommands struct{ tests, notARun, prepares, rewrites *regexp.Regexp }

var patterns = sync.OnceValue(func() knownCommands {
	const (
		flags    = `( -\S+)*`
		wrappers = `(((uv|poetry|pdm|hatch|pipenv) run( --(with|extra|group|python) \S+| -\S+)*|npx` + flags + `|bunx|(pnpm|yarn|bundle)( exec)?|timeout \S+|env( \w+=\S*)*) )*`
	)
	runners := []string{
		`pytest|py\.test|tox|nox|jest|vitest|mocha|ava|ctest|rspec|phpunit|bats|gotestsum`,
		`python[\d.]*` + flags + ` (-m (pytest|unittest)|manage\.py test|(\S+/)?test_\w+\.py)`,
		`(go|cargo( \+\S+)?|deno|dotnet|mix|swift|dart|flutter|zig build|meson|bazel|rake|playwright)` + flags + ` test`,
		`cargo nextest run|node` + flags + ` --test`,
		`(npm|pnpm|yarn|bun)( (--filter|-F|-w|--prefix|-C) \S+| -\S+)*( run)? test(:[\w-]+)?`,
		`(make|just)( -C \S+| -\S+)* (tests?|check)`,
		`(mvnw?|gradlew?)( -pl \S+| -\S+| clean)* (\S*:)?(test|verify|check)`,
	}
	return knownCommands{
		tests:    regexp.MustCompile(`^` + wrappers + `(` + strings.Join(runners, "|") + `)( |$)`),
		notARun:  regexp.MustCompile(`[ :](--?(help|version|watch\w*|update\S*|snapshot-update|bless|accept|\S*regen\S*|golden\S*|collect-only|co|list\w*|no-run)|watch|deploy|install|publish)( |=|$)|(jest|vitest|test) .*-u( |$)|^go test( .*)? -c( |$)`),
		rewrites: regexp.MustCompile(`(?i)update|bless|golden|regen|overwrite|record|^trybuild$|^snapshots$`),
		prepares: regexp.MustCompile(`^(|(source|\.) \S*activate|set -\w+( pipefail)?|cmake --build( \S+)+|go (build|vet) \./\S*|cargo build` + flags + `|(npm|pnpm|yarn|bun)( run)? build)$`),
	}
})
