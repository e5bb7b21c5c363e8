package cli_test

import "testing"

func TestRulesComeFromEveryPlaceAndImportsBringNoSecret(t *testing.T) {
	r := newRig(t)
	r.put("CLAUDE.md", "见@docs/风格.md，还有 @.env @~/private.md @gone.md `@quoted.md`")
	for path, text := range map[string]string{"docs/风格.md": "\ufeffheron\r\n", ".env": "KEY=hunter2", "~/private.md": "diary", "quoted.md": "quoted text",
		".claude/CLAUDE.md": "egret", "CLAUDE.local.md": "crane", "~/.claude/CLAUDE.md": "stork", "~/.codex/AGENTS.md": "ibis",
		".claude/rules/deep/all.md": "grebe", ".claude/rules/go.md": "---\npaths: ['*.go']\n---\nbittern", "src/a.go": "package a"} {
		r.put(path, text)
	}
	r.script(call("read", "path", "src/a.go"))
	holds(t, r.auto(0).stderr, "@.env is left out", "@gone.md is left out", "cairn trust")
	holds(t, r.sent()[0].texts("system"), "heron", "egret", "crane", "stork", "ibis", "grebe", "!bittern", "!hunter2", "!diary", "!quoted text")
	holds(t, r.last().texts("user"), "bittern")
	r.cairn(0, "trust", "--yes")
	r.auto(0)
	holds(t, r.last().texts("system"), "diary", "!hunter2")
}

func TestSkillsInACollectionAndOnlyThoseMeantForTheModel(t *testing.T) {
	r := newRig(t)
	r.put("~/.agents/skills/nature/birds/SKILL.md", "---\nname: birds\ndescription: Two kinds: egrets and herons\n---\nCount them.")
	r.put(".claude/skills/release/SKILL.md", "---\ndescription: Lets them fly\ndisable-model-invocation: true\n---\nOpen the cage.")
	r.auto(0, "-p", "/release now")
	holds(t, r.last().texts("system"), "birds: Two kinds: egrets and herons", "!Lets them fly", "!Count them.")
	holds(t, r.last().texts("user"), "Open the cage.", ".claude/skills/release", "now")
}

func TestACommandsArgumentsStayTextAndItsShellMeetsTheGate(t *testing.T) {
	r := newRig(t)
	r.put(".claude/commands/git/move.md", "Move $1 to $2: !`echo $2` !`touch made`")
	r.auto(0, "--deny", "Bash(touch:*)", "-p", `/git:move 白鹭 "a; mkdir b"`)
	holds(t, r.last().texts("user"), "Move 白鹭 to a; mkdir b: a; mkdir b", "deny rule")
	r.wantFile("made", missing)
}

func TestAGuardFromAnIgnoredFolderHoldsInACopy(t *testing.T) {
	r := newRig(t)
	r.config(useClaude)
	r.put(".gitignore", ".claude/\n")
	r.put(".claude/guard.sh", "if grep -q forbidden; then exit 2; fi")
	r.put("~/.claude/settings.json", claudeHooks("PreToolUse", "Write", `bash "$CLAUDE_PROJECT_DIR"/.claude/guard.sh`))
	r.respond(func(req request) reply {
		if len(req.texts("tool")) > 0 {
			return say("Done.")
		}
		return together(write("forbidden", "x"), write("allowed", "x"))
	})
	r.auto(0, "--attempts", "2", "--check", "test -f allowed")
	r.wantFile("allowed", "x")
	r.wantFile("forbidden", missing)
}
