package permit

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/cairn/cairn/tools/internal/files"
)

// This file has the forms that only deny and ask rules take, for the guards of other agents.

// Unless joins a deny or ask rule to each of its exceptions, as in "bash(git *) unless bash(git log *)".
const Unless = " unless "

// listFor joins the file of an ignore rule to the folder that it is applied to, if that is not its own.
const listFor = " => "

// CheckGuard is [CheckRule] for a deny or ask rule. Such a rule may also have exceptions, be
// ignore(FILE) for all that a file in gitignore's format lists, or in Claude Code's spelling be a whole line of shell.
func CheckGuard(rule string) error {
	_, err := parseRules([]string{rule}, files.Project{Root: "/"}, true)
	return err
}

// splitUnless returns a rule and then its exceptions. The word may also stand within a pattern.
func splitUnless(text string) (parts []string) {
	for part := range strings.SplitSeq(text, Unless) {
		if last := len(parts) - 1; last >= 0 && strings.Contains(parts[last], "(") && !strings.HasSuffix(parts[last], ")") {
			parts[last] += Unless + part
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}

func (r *rule) parseGuard(project files.Project) (err error) {
	parts := splitUnless(r.text)
	if r.except, err = parseRules(parts[1:], project, true); err != nil {
		return err
	}
	if file, isList := strings.CutPrefix(parts[0], "ignore("); isList {
		r.kind = "read"
		file, dir, _ := strings.Cut(strings.TrimSuffix(file, ")"), listFor)
		file = filepath.Clean(files.Abs(project.Root, file))
		r.covers, err = files.IgnoreList(file, cmp.Or(dir, filepath.Dir(file)))
	} else {
		err = r.parse(parts[0], project, true)
	}
	if covers := r.covers; covers != nil && len(r.except) > 0 {
		r.covers = func(path string) bool { return covers(path) && r.except.covering(r.kind, path) == nil }
	}
	return err
}

// excepts reports whether one of the rule's exceptions fits.
func (r *rule) excepts(fits func(*rule) bool) bool { return r.except.find(fits) != nil }

var errNotPlain = errors.New("it must be one plain command, with no pipe, redirect, variable or open quote")

var operator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` ?([|&;<>()]) ?`) })

// evenlySpaced gives a line of shell one spelling, whatever its spaces.
func evenlySpaced(line string) string {
	return operator().ReplaceAllString(strings.Join(strings.Fields(strings.ReplaceAll(line, "\n", ";")), " "), "$1")
}

// spells reports whether a rule for a whole line of shell, such as a pipe, fits a part of a script.
func (r *rule) spells(script string) bool {
	if r.line == "" {
		return false
	}
	for _, before := range " ;&|(/'\"" {
		for _, after := range " ;&|)'\"" {
			if wildcard("*"+string(before)+r.line+string(after)+"*", ";"+evenlySpaced(script)+";") {
				return true
			}
		}
	}
	return false
}

// From returns a deny or ask rule of the settings in dir, for a project below that. Its paths start from dir.
func From(dir, rule string) string {
	parts := splitUnless(strings.TrimSpace(rule))
	for i, part := range parts {
		name, glob, _ := strings.Cut(strings.TrimSuffix(part, ")"), "(")
		switch tool, whole := ToolOf(part); {
		case tool == "ignore":
			parts[i] = "ignore(" + files.Abs(dir, glob) + ")"
		case whole || !isFileTool(tool) || strings.HasPrefix(glob, "~") || strings.HasPrefix(glob, "//"):
		case strings.HasPrefix(glob, "/") && name == strings.ToLower(name):
		case glob != "." && !strings.Contains(strings.TrimSuffix(glob, "/"), "/"):
			parts[i] = tool + "(" + filepath.Join(escapeGlob(dir), "**", glob) + ")"
		default:
			parts[i] = tool + "(" + filepath.Join(escapeGlob(dir), glob) + ")"
		}
	}
	return strings.Join(parts, Unless)
}

// InWorktree returns a deny or ask rule of project, whose repository is at top, for another working tree of that.
// An ignore list is still read where it is, since git may not have it.
func InWorktree(rule, project, top, worktree string) string {
	parts := splitUnless(strings.TrimSpace(rule))
	for i, part := range parts {
		file, isList := strings.CutPrefix(strings.TrimSuffix(part, ")"), "ignore(")
		if !isList {
			parts[i] = strings.Replace(part, escapeGlob(top)+"/", escapeGlob(worktree)+"/", 1)
			continue
		}
		file = filepath.Clean(files.Abs(project, file))
		dir := filepath.Dir(file)
		if files.Under(top, dir) {
			dir = worktree + strings.TrimPrefix(dir, top)
		}
		parts[i] = "ignore(" + file + listFor + dir + ")"
	}
	return strings.Join(parts, Unless)
}

func isFileTool(tool string) bool { return kinds[tool] == "read" || kinds[tool] == "edit" }
