package guide

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"github.com/cairn/cairn/ui/internal/config"
)

func TestRulesThatAllImportEachOtherAreCutShort(t *testing.T) {
	var cfg config.Config
	cfg.Project, _ = filepath.EvalSymlinks(t.TempDir())
	cfg.Home = t.TempDir()
	names, imports := []string{"AGENTS.md"}, ""
	for i := range 600 {
		names = append(names, fmt.Sprint(i, ".md"))
		imports += fmt.Sprintf("@%d.md\n", i)
	}
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(cfg.Project, name), []byte(name+"\n"+imports), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	g := Load(cfg)
	if said := fmt.Sprint(g.Problems); len(g.Problems) > 2 || !strings.Contains(said, "all imports are left out") {
		t.Errorf("got %.500s", said)
	}
}

func FuzzFrontMatter(f *testing.F) {
	f.Add("---\ndescription: a: b\n  c\ntools: [Bash(a, b), 'x']\nhidden：yes\n---\nbody")
	f.Add("---\npaths:\n- a\n- {b: 1}\n---")
	f.Fuzz(func(t *testing.T, text string) {
		m, body, err := splitMatter(text)
		if err != nil {
			return
		}
		if !strings.HasSuffix(strings.TrimSpace(text), body) {
			t.Errorf("the body is %q", body)
		}
		m.list("tools")
		m.list("paths")
		m.flag("hidden", false, true)
		if description := m.text("description"); strings.Contains(description, "\n") {
			t.Errorf("the description is %q", description)
		}
	})
}

func FuzzCodeImportsNothing(f *testing.F) {
	f.Add("见@a.md。`@b.md`\n```\n@c\\ d.md#e\n```")
	f.Fuzz(func(t *testing.T, text string) {
		importsIn(text)
		fence := strings.Repeat("~", len(text)+3)
		if names := importsIn(fence + "\n" + text + "\n" + fence); names != nil {
			t.Errorf("got %q", names)
		}
	})
}

func FuzzAnArgumentStaysOneWordOfACommand(f *testing.F) {
	f.Add(`a "b" 'c' $(d) ` + "`e` \\")
	f.Fuzz(func(t *testing.T, word string) {
		Words(word)
		if word == "" || strings.ContainsAny(word, "\x00\r") || strings.ToValidUTF8(word, "") != word {
			return // the parser that judges it changes those
		}
		for quote, mark := range map[byte]string{0: "", '"': `"`, '\'': "'"} {
			command := mark + shellWords([]string{word}, quote) + mark
			if got, err := shell.Fields(command, func(string) string { return "" }); err != nil || len(got) != 1 || got[0] != word {
				t.Errorf("%s is %q, %v", command, got, err)
			}
		}
	})
}
