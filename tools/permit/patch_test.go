package permit

import (
	"cmp"
	"context"
	"os"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/internal/tooltest"
	"github.com/cairn/cairn/tools/secret"
)

func patching(t *testing.T, files tree, config Config, inner ...agent.Middleware) (c *tooltest.Conversation, get func(...string) string) {
	root := tooltest.Tree(t, files)
	kit, err := tools.New(tools.Config{Root: root, Spill: t.TempDir()})
	tooltest.Must(t, err)
	t.Cleanup(kit.Close)
	config.Kit, config.NoSandbox = kit, true
	gate, err := New(config)
	tooltest.Must(t, err)
	first, held := kit.Patches()
	c = tooltest.New(t, kit.Tools(), append([]agent.Middleware{first, kit.Cap(), gate.Middleware(), held}, inner...)...)
	return c, func(names ...string) (all string) {
		for _, name := range names {
			all += "|" + strings.Replace(tooltest.Get(root+"/"+name), tooltest.Missing, "-", 1)
		}
		return all
	}
}

func patchOf(body string) string { return "*** Begin Patch\n" + body + "\n*** End Patch\n" }

const everyKind = "*** Add File: new/c\n+石\n*** Update File: a\n@@\n-one\n+two\n*** Delete File: gone\n*** Update File: b\n*** Move to: d/b\n@@\n-one\n+three"

var patched = tree{"a": "one\n", "b": "one\n", "gone": "x"}

func TestAPatchWorksAsAToolAndAsACommand(t *testing.T) {
	for name, arguments := range map[string]args{"apply_patch": {"input": patchOf(everyKind)},
		"bash":  {"command": "cd . && apply_patch <<'EOF'\n" + patchOf(everyKind) + "EOF\n"},
		"shell": {"command": []string{"apply_patch", patchOf(everyKind)}}} {
		c, get := patching(t, patched, Config{Mode: Auto})
		c.OK(name, arguments, "new/c", "Edited a", "mv")
		tooltest.Equal(t, get("a", "b", "gone", "new/c", "d/b"), "|two\n|-|-|石\n|three\n")
	}
	c, get := patching(t, tree{"sub/a": "one\n"}, Config{Mode: Auto})
	command := "apply_patch <<EOF\n" + patchOf("*** Update File: a\n-one\n+$HOME `x` \\n") + "EOF"
	c.Fails("bash", args{"command": command + "\ntouch b", "cwd": "sub"}, "whole command")
	c.OK("bash", args{"command": command, "cwd": "sub"})
	c.OK("bash", sh("echo apply_patch"), "apply_patch")
	tooltest.Equal(t, get("sub/a", "sub/b"), "|$HOME `x` \\n\n|-")
}

func TestAPatchMovesAndDeletesOnlyWhatItsPathsLeadTo(t *testing.T) {
	c, get := patching(t, tree{"f": "top", "real/f": "deep", "real/sub/z": "z"}, Config{Mode: Auto})
	c.OK("bash", sh("ln -s real/sub link; ln -s f other"))
	c.OK("apply_patch", args{"input": patchOf("*** Delete File: link/../f\n*** Delete File: other")})
	c.Fails("apply_patch", args{"input": patchOf("*** Update File: f\n*** Move to: docs/")}, "names a folder")
	c.Fails("apply_patch", args{"input": patchOf("*** Update File: f\n*** Move to: C:\\nowhere\\f")}, "Windows")
	c.Fails("bash", sh("cd docs && apply_patch <<'EOF'\n"+patchOf("*** Add File: a\n+1")+"EOF"), "no folder")
	tooltest.Equal(t, get("f", "real/f", "other", "docs"), "|top|-|-|-")
}

func TestAPatchIsWholeOrNothing(t *testing.T) {
	asked := 0
	refuseThird := func(context.Context, Question) Answer { asked++; return Answer{Allow: asked < 3} }
	failLast := agent.Middleware{WrapTool: func(ctx context.Context, _ *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		if call.Name == "bash" {
			return agent.Failf("%v", os.ErrPermission)
		}
		return next(ctx, call)
	}}
	for want, c := range map[string]struct {
		more   string
		config Config
		inner  agent.Middleware
	}{
		"edit(b)":           {config: Config{Mode: Auto, Deny: []string{"edit(b)"}}},
		"edit(gone)":        {config: Config{Mode: Auto, Deny: []string{"edit(gone)"}}},
		"edit(d/**)":        {config: Config{Mode: Auto, Deny: []string{"edit(d/**)"}}},
		"read(a)":           {config: Config{Mode: Auto, Deny: []string{"read(a)"}}},
		"plan mode":         {config: Config{Mode: Plan}},
		"user refused":      {config: Config{Mode: Ask, Ask: refuseThird}},
		"not found":         {more: "\n-absent", config: Config{Mode: Auto}},
		"twice":             {more: "\n*** Delete File: ./a", config: Config{Mode: Auto}},
		"no file":           {more: "\n*** Delete File: absent", config: Config{Mode: Auto}},
		"permission denied": {config: Config{Mode: Auto}, inner: failLast},
	} {
		conversation, get := patching(t, patched, c.config, c.inner)
		conversation.Fails("apply_patch", args{"input": patchOf(everyKind + c.more)}, want)
		tooltest.Equal(t, want+get("a", "b", "gone", "new/c", "d/b"), want+"|one\n|one\n|x|-|-")
	}
}

func TestWhereAHunkGoes(t *testing.T) {
	const twice = "def a():\n  x\ndef b():\n  x\n"
	for _, c := range []struct{ before, hunks, want string }{
		{twice, "@@ def b():\n-  x\n+  y", "def a():\n  x\ndef b():\n  y\n"},
		{twice, "@@ def b\n def b():\n+  y", "def a():\n  x\ndef b():\n  y\n  x\n"},
		{twice, "@@\n-  x\n*** End of File", "def a():\n  x\ndef b():\n"},
		{twice, "@@\n-def b():\n+def c():\n@@ -4,1 +4,1 @@\n-  x\n+  y", "def a():\n  x\ndef c():\n  y\n"},
		{twice, "@@\n+end", twice + "end\n"},
		{twice, "@@\n-  x\n+  y", ""},
		{twice, "@@ def c():\n+  y", ""},
		{"someone\none\n", "-one\n+two", "someone\ntwo\n"},
		{"\ufeffone\r\ntwo", " one\n-two\n+2\n+3", "\ufeffone\r\n2\r\n3"},
		{"# coding: gbk\n\xb6\xa9\xb5\xa5\n", "-订单\n+单", "# coding: gbk\n\xb5\xa5\n"},
	} {
		conversation, get := patching(t, tree{"a.py": c.before}, Config{Mode: Edits})
		result := conversation.Run("apply_patch", args{"input": patchOf("*** Update File: a.py\n" + c.hunks)})
		if result.Failed != (c.want == "") || get("a.py") != "|"+cmp.Or(c.want, c.before) {
			t.Errorf("%q gave %q: %s", c.hunks, get("a.py"), result.Text)
		}
	}
}

func TestAPatchKeepsTheSecretsThatItsMasksStandFor(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3x", 9)
	c, get := patching(t, tree{"a": "key = " + token + "\n", "b": "one\n"}, Config{Mode: Auto})
	mask := secret.Masks(c.OK("read", args{"path": "a"}))[0]
	c.Fails("apply_patch", args{"input": patchOf("*** Update File: b\n-one\n+" + mask)}, "is a mask")
	c.OK("bash", sh("apply_patch <<'EOF'\n"+patchOf("*** Update File: a\n-key = "+mask+"\n+token = "+mask)+"EOF"))
	tooltest.Equal(t, get("a", "b"), "|token = "+token+"\n|one\n")
}
