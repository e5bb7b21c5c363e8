package permit

import (
	"context"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

// user answers questions in turn, and keeps them.
type user struct {
	answers []func() Answer
	asked   []Question
}

func (u *user) ask(_ context.Context, q Question) Answer {
	u.asked = append(u.asked, q)
	return u.answers[min(len(u.asked), len(u.answers))-1]()
}

func answering(answers ...func() Answer) *user { return &user{answers: answers} }
func yes() Answer                              { return Answer{Allow: true} }
func editing(text string) func() Answer {
	return func() Answer { return Answer{Allow: true, Edited: &text} }
}

func TestAnEditIsShownAndCanBeEdited(t *testing.T) {
	u := answering(editing("mine\n"))
	g := newGated(t, tooltest.Tree(t, tree{"f": "\uFEFFold\n"}), Config{Ask: u.ask})
	g.Fails("edit", edit("f", "absent", "x"), "not found")
	g.Fails("write", write("f"), "not read")
	tooltest.Equal(t, len(u.asked), 0)
	g.OK("edit", edit("f", "old", "new"), "The user edited", "-new\n+mine")
	tooltest.Equal(t, u.asked[0].Diff, "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\n")
	tooltest.Equal(t, u.asked[0].Content, "new\n")
	tooltest.Equal(t, tooltest.Get(g.root+"/f"), "\uFEFFmine\n")
}

func TestAFailedEditShowsNothingOfASecret(t *testing.T) {
	root := tooltest.Tree(t, tree{".env": "TOKEN=hunter2\n"})
	for _, config := range []Config{{Mode: Edits}, {Mode: Edits, Ask: answering(yes).ask}} {
		if out := newGated(t, root, config).Fails("edit", edit(".env", "TOKEN=hunter3", "x")); strings.Contains(out, "hunter2") {
			t.Error(out)
		}
	}
}

func TestAFileThatChangedMeanwhileIsAskedAboutAgain(t *testing.T) {
	root := tooltest.Tree(t, tree{"f": "a\n"})
	u := answering(func() Answer { tooltest.Put(t, root+"/f", "a\ntheirs\n"); return yes() }, yes)
	newGated(t, root, Config{Ask: u.ask}).OK("edit", edit("f", "a", "b"))
	if len(u.asked) != 2 || !strings.Contains(u.asked[1].Diff, "theirs") {
		t.Errorf("asked %+v", u.asked)
	}
	tooltest.Equal(t, tooltest.Get(root+"/f"), "b\ntheirs\n")
}

func TestALinkThatMovedMeanwhileIsAskedAboutAgain(t *testing.T) {
	root, outside := tooltest.Tree(t, tree{"dir/x": ""}), tooltest.Tree(t, nil)
	u := answering(func() Answer { tooltest.Sh(t, root, "rm -r dir; ln -s "+outside+" dir"); return yes() },
		func() Answer { return Answer{Reason: "not there"} })
	newGated(t, root, Config{Ask: u.ask}).Fails("write", write("dir/f"), "not there")
	tooltest.Equal(t, u.asked[1].Path, outside+"/f")
	tooltest.Equal(t, tooltest.Get(outside+"/f"), tooltest.Missing)
}

func TestAnEditedCommandIsReportedAndStillObeysDenyRules(t *testing.T) {
	g := newGated(t, t.TempDir(), Config{Deny: []string{"bash(rm *)"}, Ask: answering(editing("touch b"), editing("rm b")).ask})
	g.OK("bash", sh("touch a"), "What ran was: touch b")
	g.Fails("bash", sh("touch a"), "rm b", "deny rule")
	tooltest.Equal(t, tooltest.Sh(t, g.root, "ls"), "b\n")
}

func TestAWaitingQuestionIsJudgedAgain(t *testing.T) {
	outside := tooltest.Tree(t, tree{"a": "1", "b": "2", "c": "3"})
	var g gated
	u := answering(func() Answer { tooltest.Must(t, g.gate.SetAllow([]string{"read(" + outside + "/**)"})); return yes() })
	g = newGated(t, t.TempDir(), Config{Ask: u.ask})
	results, err := g.Prompt(t.Context(), "go", tooltest.Call("read", args{"path": outside + "/a"}),
		tooltest.Call("read", args{"path": outside + "/b"}), tooltest.Call("read", args{"path": outside + "/c"}))
	tooltest.Must(t, err)
	tooltest.Equal(t, results[0].Text+results[1].Text+results[2].Text, "1|11|21|3")
	tooltest.Equal(t, len(u.asked), 1)
}

func TestAnInterruptApprovesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	g := newGated(t, t.TempDir(), Config{Ask: answering(func() Answer { cancel(); return yes() }).ask})
	results, _ := g.Prompt(ctx, "go", tooltest.Call("write", write("f")))
	tooltest.Equal(t, results[0].Metadata["refused"], any(true))
	tooltest.Equal(t, tooltest.Get(g.root+"/f"), tooltest.Missing)
}

func TestSuggestedRulesAreNarrowAndSuffice(t *testing.T) {
	for command, want := range map[string]string{
		"go test -run X ./... | tail":                     "bash(go test *)",
		"npm run build && npm run build -- -w":            "bash(npm run build *)",
		"git add . && git commit -F - <<'END'\na\nb\nEND": "bash(git add *),bash(git commit *)",
		"git commit -m \"$(cat <<'END'\na\n\nb\nEND\n)\"": "",
		"rm 'a b'":          "bash(rm 'a b')",
		"python3 -c 'a\nb'": "",
		"rm *.none":         "",
		"cd .. && make all": "",
	} {
		g := newGated(t, t.TempDir(), Config{})
		rules := g.gate.judge(t.Context(), tooltest.Call("bash", sh(command))).Rules
		tooltest.Equal(t, strings.Join(rules, ","), want)
		if tooltest.Must(t, g.gate.SetAllow(rules)); want != "" {
			g.expect("run", "bash", sh(command))
		}
	}
}
