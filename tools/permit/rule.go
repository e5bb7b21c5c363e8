package permit

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/shell"
)

// wordBreak separates a command's words, so that a space within one is not taken for a break.
const wordBreak = "\x00"

// rule is a parsed rule.
type rule struct {
	text string
	kind string // bash, edit, read, fetch or task; empty for the name of another tool
	// pattern has * for any text. For a path it is what the glob spells out, made absolute.
	pattern string
	// prefix is a second pattern, for a command that ends in :*.
	prefix string
	// covers reports whether a rule for paths takes in a clean, absolute one.
	covers func(path string) bool
	// line is set in place of pattern for what is more than one plain command.
	line   string
	except rules
}

type rules []*rule

// kinds gives the kind of rule for each tool that has one.
var kinds = map[string]string{"bash": "bash", "edit": "edit", "write": "edit", "read": "read", "grep": "read", "glob": "read", "fetch": "fetch", "task": "task"}

// CheckRule reports what is wrong with a rule, if anything. A rule is one of bash(COMMAND),
// edit(GLOB), read(GLOB), fetch(HOST), task(AGENT), or the name of another tool. Outside a glob, * is
// any text. Claude Code's spellings, such as Bash(git push:*) and WebFetch(domain:go.dev), work too.
func CheckRule(rule string) error {
	_, err := parseRules([]string{rule}, files.Project{Root: "/"}, false)
	return err
}

func parseRules(texts []string, project files.Project, deny bool) (rules, error) {
	var parsed rules
	for _, text := range texts {
		r := &rule{text: strings.TrimSpace(text)}
		var err error
		if deny {
			err = r.parseGuard(project)
		} else {
			err = r.parse(r.text, project, false)
		}
		if err != nil {
			return nil, notice.New("bad rule %q: %w", text, err)
		}
		parsed = append(parsed, r)
	}
	return parsed, nil
}

func (r *rule) parse(text string, project files.Project, deny bool) error {
	text = strings.NewReplacer("\u00a0", " ", "\u3000", " ").Replace(text)
	spelled, body, opened := strings.Cut(text, "(")
	body, closed := strings.CutSuffix(body, ")")
	tool, _ := ToolOf(text)
	if opened && (!closed || strings.TrimSpace(body) == "") {
		return errors.New("it needs a pattern and then a closing bracket, as in bash(go test *)")
	}
	// Claude Code's rules have capitals, and read a few patterns in their own way.
	foreign := spelled != strings.ToLower(spelled)
	r.kind = kinds[tool]
	if !opened && (tool == "task" || deny && tool != r.kind) {
		r.kind = "" // that one tool, and not its kind
	}
	if !opened || foreign && body == "*" {
		body = "**"
	}
	switch r.kind {
	case "":
		return r.parseName(tool, opened)
	case "task":
		r.pattern = strings.ToLower(strings.TrimSpace(body))
	case "bash":
		err := r.parseCommand(body, foreign || deny)
		if !foreign || !deny || !errors.Is(err, errNotPlain) {
			return err
		}
		r.line = evenlySpaced(strings.TrimSuffix(body, ":*"))
	case "fetch":
		r.pattern = strings.TrimPrefix(strings.ToLower(body), "domain:")
		if strings.ContainsAny(r.pattern, "/ ") {
			return errors.New("it takes a host alone, as in fetch(go.dev) or fetch(*.python.org)")
		}
	default:
		if err := files.CheckGlob(body); err != nil {
			return err
		}
		r.parseGlob(body, project, deny)
		if foreign && deny && strings.HasPrefix(body, "/") && !strings.HasPrefix(body, "//") { // there, one slash is the project's root
			absolute := r.covers
			r.parseGlob("."+body, project, deny)
			inProject := r.covers
			r.covers = func(path string) bool { return absolute(path) || inProject(path) }
		}
	}
	return nil
}

func (r *rule) parseName(name string, opened bool) error {
	if i := strings.IndexFunc(name, func(r rune) bool { return r > '~' }); i >= 0 {
		return notice.New("no tool has %#U in its name; brackets and stars must be the ASCII ones", []rune(name[i:])[0])
	}
	if opened || name == "" || name == "*" || strings.ContainsAny(name, " \t\r\n),") {
		return errors.New("a rule is bash(COMMAND), edit(GLOB), read(GLOB), fetch(HOST), task(AGENT) or a tool's name, such as mcp__SERVER__*")
	}
	r.pattern = name
	return nil
}

// parseCommand may take a last :* for any further words too, as in Bash(git push:*).
func (r *rule) parseCommand(command string, colonEndsPrefix bool) error {
	if strings.HasSuffix(command, "：*") || strings.HasSuffix(command, "＊") {
		return errors.New("it ends in a full-width colon or star: use the ASCII ones")
	}
	if prefix, isPrefix := strings.CutSuffix(command, " :*"); isPrefix {
		command = prefix + ":*"
	}
	words, err := shell.Fields(command)
	if err != nil || len(words) == 0 {
		return errNotPlain
	}
	r.pattern = strings.Join(words, wordBreak)
	if prefix, isPrefix := strings.CutSuffix(r.pattern, ":*"); isPrefix && colonEndsPrefix {
		r.prefix = prefix + wordBreak + "*"
		if strings.ContainsAny(prefix[max(len(prefix)-1, 0):], "/=-") { // the word goes on, as in rm -rf /tmp/:*
			r.prefix = prefix + "*"
		}
	}
	return nil
}

// parseGlob makes a deny rule reach as far as it could be meant to, and an allow rule no further than it says.
func (r *rule) parseGlob(glob string, project files.Project, deny bool) {
	anyDepth := deny && glob != "." && glob != "~" && !strings.Contains(strings.TrimSuffix(glob, "/"), "/")
	if strings.HasPrefix(glob, "~/") || glob == "~" {
		glob = escapeGlob(files.Abs("", "~")) + glob[1:]
	}
	glob = filepath.Clean(glob)
	relative := !filepath.IsAbs(glob) && !strings.HasPrefix(glob+"/", "../") && glob != "."
	absolute := glob
	if !filepath.IsAbs(glob) {
		absolute = filepath.Join(escapeGlob(project.Root), glob)
	}
	r.pattern = filepath.Clean(strings.NewReplacer(`\\`, `\`, `\*`, "*", `\`, "", "*", "").Replace(absolute))
	exact := escapeGlob(r.pattern) == absolute

	globs := []string{absolute}
	// A link that came with the project must not widen a rule that allows.
	if base, rest := doublestar.SplitPattern(absolute); deny || !relative {
		if exact {
			base, rest = r.pattern, ""
		}
		if resolved, err := files.Resolve(base); err == nil {
			globs = append(globs, filepath.Join(escapeGlob(resolved), rest))
		}
	}
	if anyDepth {
		glob = "**/" + glob
	}
	roots := append([]string{project.Root}, project.Dirs...)
	for _, root := range roots {
		if deny && relative {
			globs = append(globs, filepath.Join(escapeGlob(root), glob))
		}
	}
	match := func(glob, path string) bool {
		if deny {
			glob, path = fold(glob), fold(path)
		}
		return doublestar.MatchUnvalidated(glob, path) || (deny || exact) && doublestar.MatchUnvalidated(strings.TrimSuffix(glob, "/")+"/**", path)
	}
	globs = slices.Compact(globs)
	r.covers = func(path string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return match(glob, path) }) ||
			deny && strings.HasPrefix(glob, "**/") && !project.Contains(path) && match("/"+glob, path)
	}
}

func (rs rules) find(fits func(*rule) bool) *rule {
	if i := slices.IndexFunc(rs, fits); i >= 0 {
		return rs[i]
	}
	return nil
}

func (rs rules) hasText(text string) bool {
	return rs.find(func(r *rule) bool { return r.text == text }) != nil
}

func (rs rules) has(kind string) bool {
	return rs.find(func(r *rule) bool { return r.kind == kind }) != nil
}

// covering returns a rule of the kind that takes in one of paths.
func (rs rules) covering(kind string, paths ...string) *rule {
	return rs.find(func(r *rule) bool { return r.kind == kind && slices.ContainsFunc(paths, r.covers) })
}

// names reports whether a rule takes in a sensitive path on purpose, by spelling out what makes it so.
func (rs rules) names(kind, path string, sensitive func(string) bool) bool {
	return rs.find(func(r *rule) bool { return r.kind == kind && r.covers(path) && sensitive(r.pattern) }) != nil
}

// isFor reports whether the rule is one that names tools, and names this one.
func (r *rule) isFor(tool string) bool {
	return r.kind == "" && namesTool(r.pattern, tool) && !r.excepts(func(e *rule) bool { return e.isFor(tool) })
}

// starts reports whether the rule is for the subagent that a call of task names.
func (r *rule) starts(call agent.Call) bool {
	var args struct{ Agent string }
	if r.kind != "task" || call.Name != "task" || json.Unmarshal(call.Args, &args) != nil {
		return false
	}
	name := strings.ToLower(strings.Join(strings.Fields(args.Agent), "-"))
	return wildcard(r.pattern, cmp.Or(name, "general-purpose")) && !r.excepts(func(e *rule) bool { return e.starts(call) })
}

// reaches reports whether a rule for hosts takes in an address.
func (r *rule) reaches(address *url.URL) bool {
	return r.kind == "fetch" && !r.excepts(func(e *rule) bool { return e.reaches(address) }) && (wildcard(r.pattern, strings.ToLower(address.Host)) ||
		wildcard(r.pattern, strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")))
}

// runs reports whether a rule for commands matches words. A last * also matches no word at all.
func (r *rule) runs(words []string) bool {
	line := strings.Join(words, wordBreak)
	return !r.excepts(func(e *rule) bool { return e.runs(words) }) && r.anyCommand(func(pattern string) bool {
		return wildcard(pattern, line) || strings.HasSuffix(pattern, wordBreak+"*") && wildcard(pattern, line+wordBreak)
	})
}

// mayRun reports whether words could come to match once those that are unknown have their values.
func (r *rule) mayRun(words []string) bool {
	known, _, open := strings.Cut(strings.Join(words, wordBreak), shell.Unknown)
	return open && !r.excepts(func(e *rule) bool { return e.runs(words) }) && r.anyCommand(func(pattern string) bool {
		fixed, _, wild := strings.Cut(pattern+wordBreak, "*")
		return strings.HasPrefix(fixed, known) || wild && strings.HasPrefix(known, fixed)
	})
}

func (r *rule) anyCommand(fits func(pattern string) bool) bool {
	return r.kind == "bash" && r.line == "" && (fits(r.pattern) || r.prefix != "" && fits(r.prefix))
}

// wildcard reports whether text fits a pattern in which * stands for any text.
func wildcard(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	text, ok := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return ok && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, text, ok = strings.Cut(text, part)
		}
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}

func escapeGlob(path string) string {
	var glob strings.Builder
	for _, b := range []byte(path) {
		if strings.IndexByte(`\*?[]{}`, b) >= 0 {
			glob.WriteByte('\\')
		}
		glob.WriteByte(b)
	}
	return glob.String()
}

// fold gives the names of one file one spelling, where file systems ignore case.
func fold(path string) string {
	if runtime.GOOS == "darwin" {
		return strings.ToLower(path)
	}
	return path
}
