package permit

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestLinksAreResolvedBeforeJudging(t *testing.T) {
	top := tooltest.Tree(t, tree{"real/a": "", "real/.env": "", "real/conf/config.toml": "", "extra/b": "", "skills/s": "", "away/c": ""})
	tooltest.Sh(t, top, "ln -s real opened; cd real; ln -s ../away out; ln -s ../away/new dangling; ln -s .env plain; ln -s a .env.local; ln -s conf .cairn")
	g := newGatedKit(t, tools.Config{Root: top + "/opened", Dirs: []string{top + "/extra"}},
		Config{Mode: Edits, Readable: []string{top + "/skills"}, Allow: []string{"edit(out/**)"}})
	for path, want := range map[string]string{"a": "run", top + "/opened/a": "run", "../extra/b": "run",
		"out/x": "ask", "dangling": "ask", "out/../x": "ask", "../skills/new": "ask", "conf/config.toml": "ask", "../real2/x": "ask"} {
		g.expect(want, "write", write(path))
	}
	for path, want := range map[string]string{"../skills/s": "run", "plain": "ask", ".env.local": "ask", "out/c": "ask"} {
		g.expect(want, "read", args{"path": path})
	}
	out := g.OK("bash", sh("seq 20000"), "All of it is in ")
	_, spilled, _ := strings.Cut(out, "All of it is in ")
	g.OK("read", args{"path": strings.Fields(spilled)[0], "offset": 10000}, "10000|10000")
}

func TestOnlyARuleThatNamesAGuardedPathLiftsTheGuard(t *testing.T) {
	root := tooltest.Tree(t, nil)
	hooks := []string{`cd scripts && python3 "$PWD/guard.py" --strict`, "./check.sh"}
	for _, c := range []struct{ tool, path, broad, naming string }{
		{"write", ".git/config", "edit(**)", "edit(.git/**)"},
		{"write", "scripts/guard.py", "edit(**/*.py)", "edit(scripts/guard.py)"},
		{"write", "check.sh", "edit", "edit(./check.sh)"},
		{"read", ".env.local", "read(**)", "read(.env*)"},
		{"read", "certs/a.pem", "read(certs)", "read(**/*.pem)"},
		{"read", "../x/y", "read(**)", "read(../x)"},
	} {
		newGated(t, root, Config{Mode: Edits, Protected: hooks, Allow: []string{c.broad}}).expect("ask", c.tool, write(c.path))
		newGated(t, root, Config{Mode: Edits, Protected: hooks, Allow: []string{c.naming}}).expect("run", c.tool, write(c.path))
	}
}

func TestCairnsOwnConfigIsGuardedInsideTheProject(t *testing.T) {
	root := tooltest.Tree(t, tree{"cairn/keys": "hit", "cairn/skills/a": ""})
	g := newGatedKit(t, tools.Config{Root: root, Hidden: []string{root + "/cairn"}}, Config{Mode: Edits, Readable: []string{root + "/cairn/skills"}})
	g.expect("ask", "write", write("cairn/config.toml"))
	g.expect("ask", "read", args{"path": "cairn/keys"})
	g.expect("ask", "bash", sh("grep -r hit ."))
	g.expect("run", "read", args{"path": "cairn/skills/a"})
	g.OK("grep", args{"pattern": "hit"}, "No matches")
}

func TestDenyRulesForPaths(t *testing.T) {
	root := tooltest.Tree(t, tree{"private/plan": "hit", "sub/keys.txt": "hit", "open": "hit"})
	tooltest.Sh(t, root, "ln -s private door")
	g := newGated(t, root, Config{Mode: Auto, NoSandbox: true, Allow: []string{"edit", "read"}, Deny: []string{"edit(**/*.lock)", "read(private/)", "read(keys.*)"}})
	for _, path := range []string{"a.lock", "x/y/a.lock", "../a.lock"} {
		g.expect("deny", "write", write(path))
	}
	for _, path := range []string{"private", "private/plan", "door/plan", "sub/keys.txt"} {
		g.expect("deny", "read", args{"path": path})
		g.expect("deny", "edit", edit(path, "hit", "x"))
		g.expect("deny", "bash", sh("cat "+path))
	}
	tooltest.Equal(t, g.OK("grep", args{"pattern": "hit"}), "open:1: hit\n1 match in 1 file.")
	tooltest.Equal(t, g.OK("glob", args{"pattern": "**"}), "door\nopen")
	tooltest.Equal(t, g.OK("read", args{"path": "."}), "door\nopen\nsub/")
}

func TestBadRulesAreNamed(t *testing.T) {
	for _, rule := range []string{"", "bash(", "bash()", "bash(a && b)", "bash(a > b)", "bash('a)", "bash($X)", "edit([a)", "fetch(http://a.test/)", "go test", "nope(a)"} {
		if err := CheckRule(rule); err == nil || !strings.Contains(err.Error(), rule) {
			t.Errorf("%q: got %v", rule, err)
		}
	}
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{"bash(go test *)", "bash('a b' *c*)", "edit(**/*.{a,b})", `read(~/\[x\])`, "read(..)", "fetch(*.a.test)", "mcp__*"} {
		f.Add(seed)
	}
	kit, err := tools.New(tools.Config{Root: f.TempDir()})
	tooltest.Must(f, err)
	f.Fuzz(func(t *testing.T, rule string) {
		gate, err := New(Config{Kit: kit, Allow: []string{rule}, Deny: []string{rule}})
		tooltest.Equal(t, err == nil, CheckRule(rule) == nil)
		if err == nil && gate.judge(t.Context(), tooltest.Call("write", write("a/b.a"))).outcome == runs {
			t.Error("an allow rule beat the same deny rule")
		}
	})
}
