package permit

import (
	"testing"

	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/copies"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestExceptionsListsAndWholeLines(t *testing.T) {
	root := tooltest.Tree(t, tree{".cursorignore": "\ufeff*.csv\r\n!open.csv\r\ndata/\r\n", "data/a": "", "sub/data": ""})
	g := newGated(t, root, Config{Mode: Auto, NoSandbox: true, Deny: []string{"ignore(.cursorignore)", "Bash(cat * | sh)", "bash(echo a unless b)",
		"bash(git *) unless bash(git log *)", "edit(**) unless edit(docs/**)", "mcp__* unless mcp__db__*"}})
	for path, want := range map[string]string{"a/b.csv": "deny", "open.csv": "run", "data/a": "deny", "data": "deny", "sub/data": "run"} {
		g.expect(want, "read", args{"path": path})
	}
	for command, want := range map[string]string{"git log -3": "run", "git push": "deny", "git log; git push": "deny", "echo a unless b": "deny",
		"cat s|sh": "deny", "true && cat s  | sh -x": "deny", "cat s | shasum": "run", "cat s": "run"} {
		g.expect(want, "bash", sh(command))
	}
	g.expect("run", "write", write("docs/a"))
	g.expect("deny", "write", write("a"))
	g.expect("run", "mcp__db__query", args{})
}

func TestARuleFromAFolderAbove(t *testing.T) {
	for rule, want := range map[string]string{"read(*.csv)": "read(/r/**/*.csv)", "Read(./a/**)": "read(/r/a/**)", "Edit(/a)": "edit(/r/a)",
		"read(/etc/a)": "", "read(~/a)": "", "bash(rm a/b)": "", "edit": "", "edit(**) unless edit(a/b)": "edit(**) unless edit(/r/a/b)"} {
		if got := From("/r", rule); got != want && (want != "" || got != rule) {
			t.Errorf("%s became %s", rule, got)
		}
	}
}

func TestTheRestOfAReplyDoesNotRunAfterARefusal(t *testing.T) {
	g := newGated(t, t.TempDir(), Config{Allow: []string{"bash(touch *)"}, Ask: answering(func() Answer { return Answer{} }).ask})
	_, err := g.Prompt(t.Context(), "go", tooltest.Call("bash", sh("touch before")), tooltest.Call("write", write("f")), tooltest.Call("bash", sh("touch after")))
	tooltest.Must(t, err)
	g.OK("bash", sh("touch later"))
	tooltest.Equal(t, tooltest.Sh(t, g.root, "ls"), "before\nlater\n")
}

func TestACallThatBecomesRefusedWhileItsQuestionIsOpenDoesNotRun(t *testing.T) {
	root := tooltest.Tree(t, tree{"private/a": "", "open": ""})
	u := answering(func() Answer { tooltest.Sh(t, root, "ln -sf private/a open"); return yes() })
	newGated(t, root, Config{Deny: []string{"read(private/**)"}, Ask: u.ask}).Fails("bash", sh("cp open copy"), "deny rule")
	tooltest.Equal(t, len(u.asked), 1)
	tooltest.Equal(t, tooltest.Get(root+"/copy"), tooltest.Missing)
}

func TestAnApprovedCheckDoesNotLeaveTheSandbox(t *testing.T) {
	if err := tools.CheckSandbox(); err != nil {
		t.Skip(err)
	}
	g := newGated(t, t.TempDir(), Config{Mode: Auto})
	call := tooltest.Call("bash", args{"command": "make test", "unsandboxed": true})
	call.Approved = true
	v := g.gate.judge(t.Context(), call)
	tooltest.Equal(t, v.outcome, asks)
}

func TestACopyInheritsDenyAndAskRules(t *testing.T) {
	root := tooltest.Tree(t, tree{".aiexclude": "b\n"})
	original := newGated(t, root, Config{Mode: Auto, NoSandbox: true, Deny: []string{"bash(rm *)", "read(a)", "ignore(.aiexclude)"}, Confirm: []string{"edit(c)"}})
	g := newGatedKit(t, tools.Config{Root: root, Copy: &copies.Copy{Root: tooltest.Tree(t, nil)}}, Config{Original: original.gate, NoSandbox: true})
	g.expect("deny", "bash", sh("rm x"))
	g.expect("deny", "read", args{"path": "a"})
	g.expect("deny", "read", args{"path": "b"})
	g.expect("ask", "write", write("c"))
	g.expect("run", "write", write("d"))
}
