// Package shell says what a bash script would run and read, without running it.
package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cairn/cairn/tools/internal/files"
)

const (
	maxSource   = 128_000
	maxCommands = 2000
	maxDirs     = 16
	maxDepth    = 100
	// Unknown stands for a word whose value is only settled when the script runs.
	Unknown = "\x01"
)

// Command is one simple command, in one of the folders where it might run.
type Command struct {
	// Assigns are the variables set for it, as NAME=value, apart from those known to be harmless.
	Assigns []string
	// Words are the program and its arguments, expanded.
	Words []string
	Dir   string
	// Text is the command as it was written.
	Text string
}

// Script is what was found in a script. Its paths are resolved.
type Script struct {
	Source   string
	Commands []Command
	// Wrapped are commands that those may run in turn, as env, xargs and bash -c do.
	Wrapped []Command
	// Reads and Writes are the files of redirects.
	Reads, Writes []string
	// Doubt, if set, says how the script does more than run its commands.
	Doubt string
	// Opaque, if set, says why it may run commands that are not listed.
	Opaque string

	depth   int
	budget  int  // of folder entries, for globs
	wrapped bool // while inside a wrapper
}

// Parse reads source as bash would when started in dir.
func Parse(source, dir string) *Script {
	s := &Script{Source: source, budget: maxEntries}
	s.parse(source, []string{dir})
	return s
}

func (s *Script) doubt(why string) { s.Doubt = cmp.Or(s.Doubt, why) }

func (s *Script) opaque(why string) {
	s.doubt(why)
	s.Opaque = cmp.Or(s.Opaque, why)
}

func (s *Script) parse(source string, dirs []string) {
	if len(source) > maxSource {
		s.opaque("it is too long to judge")
		return
	}
	// In these two places, bash and the parser are known to see different commands.
	if strings.ContainsFunc(source, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }) {
		s.opaque("it holds control characters")
	}
	for line := range strings.Lines(source) {
		if strings.Contains(line, "#") && strings.HasSuffix(line, "\\\n") {
			s.opaque("a comment may end in a backslash")
		}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		s.opaque("it does not parse as shell: " + err.Error())
		return
	}
	s.list(file.Stmts, dirs)
}

// list follows statements from any of dirs. Like stmt, it returns where the shell may be if the
// last of them succeeded, and where it may be at all.
func (s *Script) list(stmts []*syntax.Stmt, dirs []string) (ok, all []string) {
	ok, all = dirs, dirs
	for _, stmt := range stmts {
		ok, all = s.stmt(stmt, all)
	}
	return ok, all
}

func (s *Script) stmt(stmt *syntax.Stmt, dirs []string) (ok, all []string) {
	s.depth++
	defer func() { s.depth-- }()
	if s.depth > maxDepth || len(dirs) > maxDirs || len(s.Commands)+len(s.Wrapped) > maxCommands {
		s.opaque("it is too intricate to judge")
		return dirs, dirs
	}
	for _, redirect := range stmt.Redirs {
		s.redirect(redirect, dirs)
	}
	ok, all = dirs, dirs
	switch node := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		ok = nil
		for _, dir := range dirs {
			ok = union(ok, []string{s.call(node, dir)})
		}
		all = union(dirs, ok)
	case *syntax.BinaryCmd:
		ok, all = s.binary(node, dirs)
	case *syntax.Block:
		ok, all = s.list(node.Stmts, dirs)
	case *syntax.Subshell:
		s.list(node.Stmts, dirs)
	case *syntax.TimeClause:
		if node.Stmt != nil {
			ok, all = s.stmt(node.Stmt, dirs)
		}
	default:
		s.doubt("it has a loop, a condition, a function or a declaration")
		all = s.inside(node, dirs)
		ok = all
	}
	if stmt.Negated || stmt.Background {
		ok = all
	}
	return ok, all
}

func (s *Script) binary(node *syntax.BinaryCmd, dirs []string) (ok, all []string) {
	ok, all = s.stmt(node.X, dirs)
	switch node.Op {
	case syntax.AndStmt:
		ok, after := s.stmt(node.Y, ok)
		return ok, union(all, after)
	case syntax.OrStmt:
		_, all = s.stmt(node.Y, all)
		return all, all
	default: // each side of a pipe is a shell of its own
		s.stmt(node.Y, dirs)
		return dirs, dirs
	}
}

// inside finds the commands within a construct that is not itself understood.
func (s *Script) inside(node syntax.Node, dirs []string) []string {
	syntax.Walk(node, func(child syntax.Node) bool {
		stmt, isStmt := child.(*syntax.Stmt)
		if isStmt {
			_, dirs = s.stmt(stmt, dirs)
		}
		return !isStmt
	})
	return dirs
}

// call records a simple command, and returns the folder that it leaves the shell in.
func (s *Script) call(node *syntax.CallExpr, dir string) string {
	c := Command{Dir: dir, Text: source(node)}
	for _, assign := range node.Assigns {
		value := []string{""}
		if assign.Array != nil || assign.Index != nil {
			s.doubt("it sets an array")
			s.inside(assign, []string{dir})
		} else if assign.Value != nil {
			value = s.expand(assign.Value, dir)
		}
		if text := strings.Join(value, " "); !harmless(assign.Name.Value, text) {
			c.Assigns = append(c.Assigns, assign.Name.Value+"="+text)
		}
	}
	for _, word := range node.Args {
		c.Words = append(c.Words, s.expand(word, dir)...)
	}
	if len(c.Words) == 0 {
		if len(c.Assigns) > 0 {
			s.doubt("it sets a variable")
		}
		return dir
	}
	s.add(c)
	return s.move(c)
}

func (s *Script) add(c Command) {
	s.unwrap(c)
	if s.wrapped {
		s.Wrapped = append(s.Wrapped, c)
		return
	}
	// A time limit changes nothing about what a command may do.
	if len(c.Words) > 2 && c.Words[0] == "timeout" && number.MatchString(c.Words[1]) {
		s.Wrapped = append(s.Wrapped, c)
		c.Words = c.Words[2:]
	}
	s.Commands = append(s.Commands, c)
}

// move returns the folder that c changes to. As in bash, ".." goes by the spelling of the path.
func (s *Script) move(c Command) string {
	if !slices.Contains([]string{"cd", "pushd", "popd"}, c.Words[0]) {
		return c.Dir
	}
	if len(c.Words) == 2 && c.Words[0] == "cd" && c.Words[1] != Unknown && !strings.HasPrefix(c.Words[1], "-") {
		dir := filepath.Clean(join(c.Dir, c.Words[1]))
		if _, err := os.Stat(dir); err == nil || !strings.Contains(c.Words[1], "..") {
			return dir
		}
	}
	s.doubt("it changes to a folder that cannot be known beforehand")
	return c.Dir
}

func (s *Script) redirect(r *syntax.Redirect, dirs []string) {
	if r.N != nil && !number.MatchString(r.N.Value) {
		s.doubt("a redirect sets a variable")
	}
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
		if r.Hdoc != nil && (r.Hdoc.Lit() == "" || r.Word.Lit() != "" && strings.Contains(r.Hdoc.Lit(), `\`)) {
			s.doubt("a here-document is expanded by the shell")
			s.inside(r.Hdoc, dirs)
		}
		return
	}
	for _, dir := range dirs {
		words := s.expand(r.Word, dir)
		target := strings.Join(words, " ")
		duplicates := r.Op == syntax.DplIn || r.Op == syntax.DplOut
		if r.Op == syntax.WordHdoc && target != Unknown || target == "/dev/null" || duplicates && (number.MatchString(target) && len(target) == 1 || target == "-") {
			continue
		}
		path, err := files.Resolve(join(dir, target))
		switch {
		case err != nil || len(words) != 1 || target == Unknown:
			s.doubt("a redirect's target cannot be known beforehand")
		case r.Op == syntax.RdrIn:
			s.Reads = append(s.Reads, path)
		default:
			s.doubt("it redirects into " + target)
			s.Writes = append(s.Writes, path)
		}
	}
}

// harmless reports whether a variable can be set for any command without changing what it may do.
func harmless(name, value string) bool {
	return value != Unknown && !strings.Contains(value, "/") && slices.Contains([]string{
		"CI", "NO_COLOR", "FORCE_COLOR", "COLUMNS", "TZ", "LANG", "LC_ALL", "CGO_ENABLED", "GOOS", "GOARCH", "GOMAXPROCS",
		"NODE_ENV", "RUST_BACKTRACE", "RUST_LOG", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE"}, name)
}

// join is how a program takes a path: with no tilde, and no cleaning.
func join(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func source(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // a builder does not fail
	return text.String()
}
