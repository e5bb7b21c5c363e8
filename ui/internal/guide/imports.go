package guide

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/textfile"
)

const (
	maxImportDepth = 5
	// No import is followed once the rules are this many files, or this large.
	maxRulesFiles, maxRulesBytes = 500, 2 << 20
	// maxImports bounds files that import each other, which add nothing to the rules but take time.
	maxImports = 5000
)

var (
	codeSpan = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("``.*?``|`[^`]*`|<!--.*?-->") })
	// An import may follow Chinese text with no space, and ends at Chinese punctuation.
	importMark = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[^\w@/.\\-])@((?:\\ |[^\s\x{a0}\x{3000}，。；：！？、（）])+)`)
	})
)

// importing is how far the imports have got.
type importing struct {
	count             int
	ended, wasTooDeep bool
}

// importsIn returns the words that follow an @, outside code.
func importsIn(text string) (names []string) {
	fence := ""
	for line := range strings.Lines(text) {
		switch start := strings.TrimSpace(line); {
		case fence != "":
			if strings.HasPrefix(start, fence) {
				fence = ""
			}
		case strings.HasPrefix(start, "```"), strings.HasPrefix(start, "~~~"):
			if rest := strings.TrimLeft(start, start[:1]); !strings.Contains(rest, "```") {
				fence = strings.TrimSuffix(start, rest)
			}
		case strings.Contains(line, "@"):
			for _, match := range importMark().FindAllStringSubmatch(codeSpan().ReplaceAllString(line, " "), -1) {
				name, _, _ := strings.Cut(strings.ReplaceAll(match[1], `\ `, " "), "#")
				names = append(names, strings.TrimRight(name, `.,;:!?)]*"'`))
			}
		}
	}
	return names
}

func (g *Guide) followImports(from Rules, fence string, depth int) {
	seen := map[string]bool{}
	for _, name := range importsIn(from.Text) {
		if g.importing.ended {
			return
		}
		if seen[name] {
			continue
		}
		seen[name] = true
		target := g.locate(from.Path, name)
		if target == "" {
			// Anything else is more likely a person, a package or a decorator.
			if isMarkdown(name) || strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") || strings.HasPrefix(name, "~/") {
				g.note(fmt.Errorf("%s: @%.200s is left out: there is no such file", from.Path, name))
			}
			continue
		}
		g.importing.count++
		if g.isFull() {
			g.importing.ended = true
			g.note(fmt.Errorf("%s: all imports are left out from @%s on: the rules have reached %d files, %d MB or %d imports", from.Path, name, maxRulesFiles, maxRulesBytes>>20, maxImports))
			return
		}
		text, err := g.readImport(target, fence)
		text = strings.TrimSpace(text)
		if err == nil && depth == maxImportDepth && !g.has(text) {
			if g.importing.wasTooDeep { // said once, since files that import each other would say it thousands of times
				continue
			}
			g.importing.wasTooDeep = true
			err = fmt.Errorf("imports go only %d deep", maxImportDepth)
		}
		if err != nil {
			g.note(fmt.Errorf("%s: @%s is left out: %w", from.Path, name, err))
			continue
		}
		g.add(Rules{Path: target, Text: text, Globs: from.Globs}, fence, depth+1)
	}
}

func (g *Guide) isFull() bool {
	all, size := slices.Concat(g.Rules, g.Scoped), 0
	for _, rules := range all {
		size += len(rules.Text)
	}
	return len(all) >= maxRulesFiles || size >= maxRulesBytes || g.importing.count > maxImports
}

// locate returns the file that an import names, or "".
func (g *Guide) locate(from, name string) string {
	// Chinese goes on after a file's name with no space.
	for _, name := range []string{name, strings.TrimRightFunc(name, func(r rune) bool { return r > '~' })} {
		path := filepath.Join(filepath.Dir(from), name)
		if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
			path = filepath.Join(g.places.Home, rest)
		} else if filepath.IsAbs(name) {
			path = filepath.Clean(name)
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

func (g *Guide) readImport(path, fence string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	for _, spelling := range []string{path, target} {
		if why := permit.Withheld(spelling, g.places.Project, g.deny); why != "" {
			return "", errors.New(why)
		}
		if g.isAgentsOwn(spelling) && !isMarkdown(target) {
			return "", errors.New("it may hold secrets")
		}
	}
	if fence != "" && !within(fence, target) && !g.trusts("import "+target) {
		return "", errors.New("it is outside the project. Allow it with: cairn trust")
	}
	return textfile.Read(target)
}

// isAgentsOwn reports whether a path is where git, the system or an agent keeps its settings, and so its keys.
func (g *Guide) isAgentsOwn(path string) bool {
	p := g.places
	private := []string{p.ConfigDir, p.StateDir, p.ClaudeDir(), p.CodexDir(), p.OpenCodeDir(), "/proc"}
	return strings.Contains(path, "/.git/") || among(".claude.json .mcp.json settings.local.json auth.json", filepath.Base(path)) ||
		slices.ContainsFunc(private, func(dir string) bool { return within(dir, path) })
}
