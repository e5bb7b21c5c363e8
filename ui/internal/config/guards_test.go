package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// loadWith loads the project home/repo/pkg, with files from home.
func loadWith(t *testing.T, files map[string]string) (Config, error) {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	t.Setenv("CODEX_HOME", "")
	files["repo/pkg/a"] = ""
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(Places{Project: home + "/repo/pkg", Home: home, ConfigDir: home + "/.config/cairn", StateDir: home + "/state"}, Settings{})
}

func TestWhatOnlyRestrictsAlwaysCounts(t *testing.T) {
	for _, c := range []struct{ file, text, deny, ask string }{
		{"repo/.cairn/config.toml", "deny = ['read(*.csv)']\nask = ['edit(pkg/a)']\nallow = ['bash']", "read(~/repo/**/*.csv)", "edit(~/repo/pkg/a)"},
		{".claude/settings.json", "\ufeff{// mine\r\n\"permissions\": {\"deny\": [\"Bash(curl * | sh)\", \"Skill(x)\",], \"allow\": [\"Bash\"]},}", "Bash(curl * | sh)", ""},
		{"repo/.claude/settings.local.json", `{"permissions": {"ask": ["Read(./private/**)"]}}`, "", "read(~/repo/private/**)"},
		{"repo/.cursorignore", "*.csv", "ignore(~/repo/.cursorignore)", ""},
		{"repo/pkg/opencode.jsonc", `{"permission": {"bash": {"*": "ask", "git *": "allow", "git push *": "deny"}, "edit": {"src/*.lock": "deny"},}}`,
			"Bash(git push *),edit(src/**/*.lock)", "Bash(*) unless Bash(git *)"},
		{"repo/pkg/opencode.json", `{"permission": {"*": "deny", "read": "allow", "bash": "ask", "task": "allow", "webfetch": "allow"}}`, "edit(**),mcp__*", "Bash(*)"},
		{".config/opencode/opencode.json", `{"permissions": [{"action": "read", "resource": "*.pdf", "effect": "deny"}]}`, "read(*.pdf)", ""},
		{".codex/rules/default.rules", "prefix_rule(pattern=['ls'])\nprefix_rule(\n pattern = ['git', ['push', 'gc']], # no\n decision = 'forbidden',\n)\nprefix_rule(['rm'], 'prompt')",
			"bash('git' 'push' *),bash('git' 'gc' *)", "bash('rm' *)"},
	} {
		cfg, err := loadWith(t, map[string]string{c.file: c.text, ".config/cairn/config.toml": "claude_settings = false"})
		got := strings.ReplaceAll(strings.Join(cfg.Deny, ",")+"|"+strings.Join(cfg.Ask, ","), cfg.Home, "~")
		if err != nil || got != c.deny+"|"+c.ask || len(cfg.Allow) > 0 {
			t.Errorf("%s gives %s, allows %v: %v", c.file, got, cfg.Allow, err)
		}
	}
}

func TestAGuardThatCannotBeReadStopsTheRun(t *testing.T) {
	for file, text := range map[string]string{
		"repo/.claude/settings.json":           `{"permissions": {"deny": ["Bash(rm *)"}}`,
		".claude/settings.json":                `{"permissions": {"deny": ["Read(a"]}}`,
		"repo/pkg/.claude/settings.local.json": `{"permissions": {"deny": "Bash"}}`,
		"repo/opencode.json":                   `{"permission": {"bash": "never"}}`,
		".codex/rules/a.rules":                 "prefix_rule(pattern=words, decision='forbidden')",
		"repo/.cairn/config.toml":              "deny = [",
		"repo/.aiexclude":                      "\xc3\xdc\xc2\xeb.txt",
	} {
		if _, err := loadWith(t, map[string]string{file: text}); err == nil || !strings.Contains(err.Error(), file) || !strings.Contains(err.Error(), "Correct the file") {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestAPastedKeyStaysWithItsAddress(t *testing.T) {
	t.Setenv("HERON_BASE_URL", "")
	cfg := Config{}.WithKey("HERON_API_KEY", "k")
	if cfg.Getenv("HERON_API_KEY") != "k" {
		t.Error("the key is lost")
	}
	t.Setenv("HERON_BASE_URL", "https://relay.invalid")
	if cfg.Getenv("HERON_API_KEY") != "" {
		t.Error("the key would go to the relay")
	}
}
