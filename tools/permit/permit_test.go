package permit

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

type (
	args = tooltest.Args
	tree = map[string]string
)

// gated is a project behind a gate.
type gated struct {
	*tooltest.Conversation
	gate *Gate
	root string
}

func newGated(t testing.TB, root string, config Config) gated {
	return newGatedKit(t, tools.Config{Root: root}, config)
}

func newGatedKit(t testing.TB, project tools.Config, config Config) gated {
	project.Spill = t.TempDir()
	kit, err := tools.New(project)
	tooltest.Must(t, err)
	t.Cleanup(kit.Close)
	config.Kit = kit
	gate, err := New(config)
	tooltest.Must(t, err)
	all := kit.Tools()
	for _, name := range []string{"mcp__db__query", "extract-answer"} {
		all = append(all, agent.NewTool(name, "", func(context.Context, struct{}) (agent.Result, error) { return agent.Result{}, nil }))
	}
	all = append(all, agent.NewTool("check", "", func(ctx context.Context, in struct{ Command string }) (agent.Result, error) {
		call := agent.NewCall("bash", sh(in.Command))
		call.Approved = true
		return agent.RunFrom(ctx).Do(ctx, call), nil
	}).WithoutEffects())
	return gated{tooltest.New(t, all, kit.Cap(), gate.Middleware()), gate, project.Root}
}

func sh(command string) args          { return args{"command": command} }
func write(path string) args          { return args{"path": path, "content": "new\n"} }
func edit(path, from, to string) args { return args{"path": path, "oldString": from, "newString": to} }

func (g gated) verdict(name string, a args) string {
	return [...]string{runs: "run", asks: "ask", refused: "deny"}[g.gate.judge(g.T.Context(), tooltest.Call(name, a)).outcome]
}

func (g gated) expect(want, name string, a args) {
	g.T.Helper()
	if got := g.verdict(name, a); got != want {
		g.T.Errorf("%s %v in %s mode: got %s, want %s", name, a, g.gate.Mode(), got, want)
	}
}

func TestModes(t *testing.T) {
	g := newGated(t, tooltest.Tree(t, tree{"a": "", ".env": "A=1"}), Config{NoSandbox: true})
	outside := t.TempDir() + "/x"
	for _, c := range []struct {
		name string
		args args
		want string // in plan, ask, edits and auto
	}{
		{"read", args{"path": "a"}, "run run run run"},
		{"grep", args{"pattern": "a"}, "run run run run"},
		{"read", args{"path": ".env"}, "ask ask ask ask"},
		{"read", args{"path": outside}, "ask ask ask ask"},
		{"glob", args{"pattern": "../*"}, "ask ask ask ask"},
		{"write", write("b"), "deny ask run run"},
		{"write", write(outside), "deny ask ask ask"},
		{"write", write("sub/.git/config"), "deny ask ask ask"},
		{"write", write(".cairn/config.toml"), "deny ask ask ask"},
		{"edit", edit(".env", "1", "2"), "deny ask ask ask"},
		{"bash", sh("ls"), "run run run run"},
		{"bash", args{"command": "ls", "cwd": ".."}, "deny ask ask run"},
		{"bash", sh("touch $(date)"), "deny ask ask run"},
		{"fetch", args{"url": "http://docs.test/a"}, "ask ask ask ask"},
		{"mcp__db__query", args{}, "deny ask ask run"},
		{"extract-answer", args{}, "deny ask ask run"},
		{"job", args{"id": 1}, "run run run run"},
	} {
		for i, mode := range []Mode{Plan, Ask, Edits, Auto} {
			tooltest.Must(t, g.gate.SetMode(mode))
			g.expect(strings.Fields(c.want)[i], c.name, c.args)
		}
	}
	if g.gate.SetMode("yolo") == nil {
		t.Error("an unknown mode was taken")
	}
}

func TestHeadlessRefusalsNameAFlagThatWorks(t *testing.T) {
	root, outside := tooltest.Tree(t, tree{".env": "A=1", "[id]/.env": ""}), tooltest.Tree(t, tree{"it's": "x"})
	for _, c := range []struct {
		name string
		args args
	}{
		{"write", write("a")}, {"write", write(outside + "/new")}, {"write", write(".git/x")}, {"edit", edit(".env", "1", "2")},
		{"read", args{"path": "[id]/.env"}}, {"read", args{"path": outside + "/it's"}}, {"grep", args{"pattern": "x", "path": outside}},
		{"bash", sh("mkdir d && A='b c' cp .env 'a b'")}, {"bash", sh("echo x > out")}, {"mcp__db__query", args{}},
	} {
		g := newGated(t, root, Config{})
		tooltest.Equal(t, g.Run(c.name, c.args).Metadata["refused"], any(true))
		flag := tooltest.Events[Refusal](g.Conversation)[0].Flag
		config := Config{NoSandbox: true}
		for words := strings.Split(tooltest.Sh(t, root, `printf '%s\n' `+flag), "\n"); len(words) > 1; words = words[2:] {
			if words[0] == "--mode" {
				config.Mode = Mode(words[1])
			} else {
				config.Allow = append(config.Allow, words[1])
			}
		}
		newGated(t, root, config).OK(c.name, c.args)
	}
}

func TestDenyAndPlanRefuseWithoutAnEvent(t *testing.T) {
	g := newGated(t, t.TempDir(), Config{Mode: Plan, Allow: []string{"bash(touch *)", "mcp__*"}, Deny: []string{"bash(ls *)"}})
	for command, why := range map[string]string{"ls": "bash(ls *)", "touch x": "plan mode"} {
		g.Fails("bash", sh(command), "Error:", why)
		tooltest.Equal(t, len(tooltest.Events[Refusal](g.Conversation)), 0)
	}
	g.expect("deny", "mcp__db__query", args{})
}

func TestTheUsersOwnCheckObeysOnlyDenyRules(t *testing.T) {
	g := newGated(t, t.TempDir(), Config{Mode: Plan, Deny: []string{"bash(rm *)"}})
	g.OK("check", args{"Command": "echo ok > $(echo made)"})
	g.Fails("check", args{"Command": "rm made"}, "deny rule")
	tooltest.Equal(t, tooltest.Get(g.root+"/made"), "ok\n")
}

func TestAutoAsksWhenDenyRulesCannotBeChecked(t *testing.T) {
	g := newGated(t, t.TempDir(), Config{Mode: Auto, NoSandbox: true, Deny: []string{"bash(git push *)", "mcp__db__*"}})
	for command, want := range map[string]string{"$X push": "ask", "git $X": "ask", "echo ls | bash": "ask", `sh -c "$X"`: "ask", "ls '": "ask",
		"source <(echo git push)": "ask", ". /dev/stdin <<< 'git push'": "ask", "source $VENV/activate": "run",
		"git log $X": "run", "for f in *; do wc $f > out; done": "run", "timeout 5 make $X": "run", "bash run.sh": "run", "nohup git push": "deny"} {
		g.expect(want, "bash", sh(command))
	}
	g.expect("deny", "mcp__db__query", args{})
}

func TestFetchAsksOnceForEachHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "there") }))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusFound))
	defer first.Close()
	var asked []string
	g := newGated(t, t.TempDir(), Config{Allow: []string{"fetch(*.docs.test)"}, Deny: []string{"fetch(bad.docs.test)"}, Ask: func(_ context.Context, q Question) Answer {
		asked = append(asked, q.Rules...)
		return Answer{Allow: true}
	}})
	g.OK("fetch", args{"url": first.URL}, other.URL)
	g.OK("fetch", args{"url": first.URL + "/again"})
	g.OK("fetch", args{"url": other.URL}, "there")
	tooltest.Equal(t, strings.Join(asked, " "), fmt.Sprintf("fetch(%s) fetch(%s)", first.Listener.Addr(), other.Listener.Addr()))
	for url, want := range map[string]string{"https://a.docs.test:8/x": "run", "http://BAD.docs.test./": "deny", "http://a.docs.test@else.test": "ask", "http://ｂad.docs.test": "deny"} {
		g.expect(want, "fetch", args{"url": url})
	}
}

func BenchmarkSmallRead(b *testing.B) {
	g := newGated(b, tooltest.Tree(b, tree{"src/a.go": strings.Repeat("// a line of code\n", 100)}), Config{Deny: []string{"read(private/**)"}})
	read := agent.Middleware{BeforeAgent: func(ctx context.Context, run *agent.Run) error {
		for b.Loop() {
			tooltest.Equal(b, run.Call(ctx, "read", args{"path": "src/a.go"}).Failed, false)
		}
		return nil
	}}
	kit := g.gate.config.Kit
	_, err := tooltest.New(b, kit.Tools(), read, kit.Cap(), g.gate.Middleware()).Prompt(b.Context(), "go")
	tooltest.Must(b, err)
}
