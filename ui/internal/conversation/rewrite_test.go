package conversation_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/runner"
)

// readBySmallModel has a small model read a.md, in a project with a rule.
func readBySmallModel(t *testing.T, mode, content string, args object) *rig {
	r := newRig(t, mode)
	provider := r.cfg.Providers["mock"]
	provider.Small = new(true)
	r.cfg.Providers["mock"] = provider
	r.put("AGENTS.md", "Spell colour so.")
	r.put("a.md", content)
	r.ok(r.Close())
	r.open("")
	r.ok(r.Send(runner.Prompt{Text: "LEAD, at first"}))
	r.lead().say("Shall I?")
	r.done()
	r.ok(r.Send(runner.Prompt{Text: "Yes, do"}))
	args["path"] = "a.md"
	r.lead().call("read", args)
	return r
}

func (r *rig) aside() exchange { return r.asked("This is the file a.md") }

func (r *rig) content(name string) string {
	return string(must(os.ReadFile(filepath.Join(r.cfg.Project, name))))
}

func TestASmallModelsRewriteIsAnOrdinaryWrite(t *testing.T) {
	for name, c := range map[string]struct{ old, encoding, shown, reply, want string }{
		"fences": {"```\nx\n```\n", "", "````\n```\nx\n```\n````", "Here:\n````md\n```\ny\n```\n````\nDone.", "```\ny\n```\n"},
		"CRLF":   {"\ufeffa\r\nb\r\n", "", "```\na\nb\n```", "```\na\nc\n```", "\ufeffa\r\nc\r\n"},
		"GBK":    {"\xb0\xb2\xd7\xaa\n", "gbk", "```\n安转\n```", "```\n安装\n```", "\xb0\xb2\xd7\xb0\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := readBySmallModel(t, "ask", c.old, object{"encoding": c.encoding})
			r.aside().say("**Edit**.")
			order := r.aside()
			for _, part := range []string{"Spell colour so.", "LEAD, at first", "Shall I?", c.shown + "\n\nThe user's request: Yes, do"} {
				r.wantIn(order.all, part)
			}
			order.say(c.reply)
			approval := next[protocol.Approval](r)
			r.want(r.content("a.md"), c.old)
			r.User.Requests.Approve(approval.ID, permit.Answer{Allow: true})
			r.lead().call("read", object{"path": "a.md", "encoding": c.encoding})
			last := r.lead() // a look at its own work starts no second rewrite
			r.want(strings.Contains(last.all, "This is the file"), false)
			last.say("Done.")
			r.done()
			r.want(r.content("a.md"), c.want)
		})
	}
}

func TestASmallModelGoesOnAsUsualWithoutANewText(t *testing.T) {
	for name, c := range map[string]struct {
		mode, old string
		args      object
		replies   []string
	}{
		"no change wanted": {"edits", "a\n", object{}, []string{"ANSWER"}},
		"the same text":    {"edits", "a\n", object{}, []string{"EDIT", "```\na\n```"}},
		"cut off":          {"edits", "a\n", object{}, []string{"EDIT", "```\nb\n"}},
		"an empty block":   {"edits", "a\n", object{}, []string{"EDIT", "```\n\n```"}},
		"a fragment":       {"edits", "a\nb\nc\n", object{}, []string{"EDIT", "```\nd\n```"}},
		"plan mode":        {"plan", "a\n", object{}, nil},
		"the first part":   {"edits", "a\nb\n", object{"limit": 1}, nil},
		"the last part":    {"edits", "a\nb\n", object{"offset": 2}, nil},
		"a long file":      {"edits", strings.Repeat("line\n", 801), object{}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := readBySmallModel(t, c.mode, c.old, c.args)
			for _, reply := range c.replies {
				r.aside().say(reply)
			}
			r.lead().say("Done.")
			r.done()
			r.want(r.content("a.md"), c.old)
		})
	}
}

func TestARefusedRewriteIsNotProposedAgain(t *testing.T) {
	r := readBySmallModel(t, "ask", "a\n", object{})
	r.aside().say("EDIT")
	r.aside().say("```\nb\n```")
	r.User.Requests.Approve(next[protocol.Approval](r).ID, permit.Answer{Reason: "never b"})
	r.lead().call("read", object{"path": "a.md"})
	r.lead().say("What then?")
	r.done()
	r.ok(r.Send(runner.Prompt{Text: "Try again"}))
	r.lead().call("read", object{"path": "a.md"})
	r.wantIn(r.aside().all, "never b")
}
