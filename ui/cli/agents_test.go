package cli_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func (r request) offered() string {
	var names []string
	for _, tool := range r.Tools {
		names = append(names, tool.Function.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func (r request) model() string {
	var body struct{ Model string }
	_ = json.Unmarshal([]byte(r.body), &body)
	return body.Model
}

func delegate(name string) reply { return call("task", "prompt", "Count.", "agent", name) }

func TestANamedSubagentHasItsOwnPromptToolsAndModel(t *testing.T) {
	r := newRig(t)
	r.put(".claude/agents/counter.md", "---\nname: counter\ndescription: Counts: egrets\ntools: Read, Grep, WebSearch\nmodel: cheap\nskills: [birds]\n---\nYou count herons.")
	r.put("~/.claude/skills/birds/SKILL.md", "Egrets are white.")
	r.script(call("task", "prompt", "Count.", "subagent_type", "Counter"), write("made", "x"), say("Nine."))
	out := r.auto(0)
	lead, child := r.sent()[0], r.sent()[2]
	holds(t, lead.body, "counter: Counts: egrets", "!You count herons.")
	holds(t, child.texts("system"), "You count herons.", "Egrets are white.")
	holds(t, child.texts("tool"), "Unknown tool: write")
	holds(t, out.stderr, "tool WebSearch")
	if got := child.offered() + "; " + child.model() + "; " + r.last().model(); got != "grep read; cheap; mock" {
		t.Errorf("tools and models: %s", got)
	}
	r.wantFile("made", missing)
}

func TestTheBuiltInSubagentOnlyReadsAndCanBeGivenACheapModel(t *testing.T) {
	r := newRig(t)
	r.config("[agent_models]\nexplore = 'small'")
	r.script(delegate("explore"), say("Nine."), delegate("nobody"))
	r.auto(0)
	if child := r.sent()[1]; child.offered() != "glob grep read" || child.model() != "small" {
		t.Errorf("%s has %s", child.model(), child.offered())
	}
	holds(t, r.last().texts("tool"), `no agent "nobody"`, "explore")
}

func TestAModelThatCannotBeHadIsNamed(t *testing.T) {
	for name, said := range map[string]string{"haiku": "not known to have haiku", "local:some/model": "may not start"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.put(".cairn/agents/a.md", "---\nmodel: "+name+"\n---\nCount.")
			r.script(delegate("a"))
			holds(t, r.auto(0).stderr, said, "[agent_models]")
			holds(t, r.sent()[1].model(), "mock")
		})
	}
}

func TestASubagentsLimitsHoldInEveryAgentsSpelling(t *testing.T) {
	for name, c := range map[string]struct{ path, text, allowed string }{
		"patterns":      {".claude/agents/a.md", "---\ntools: Read, Bash(mkdir:*)\n---\nGo.", "x"},
		"disallowed":    {".claude/agents/a.md", "---\ndisallowedTools: [Write, Edit, 'Bash(touch *)']\n---\nGo.", "x"},
		"plan mode":     {".claude/agents/a.md", "---\npermissionMode: plan\n---\nGo.", missing},
		"switches":      {".opencode/agent/a.md", "---\ntools:\n  write: false\n  bash: false\n---\nGo.", missing},
		"a table":       {".opencode/agents/a.md", "---\npermission:\n  edit: deny\n  bash:\n    '*': deny\n    'mkdir *': allow\n---\nGo.", "x"},
		"a list":        {".opencode/agents/a.md", "---\npermissions:\n- {action: edit, resource: '*', effect: deny}\n- {action: shell, resource: 'touch *', effect: deny}\n---\nGo.", "x"},
		"Codex's files": {".codex/agents/a.toml", "sandbox_mode = 'read-only'\ndeveloper_instructions = 'Go.'", missing},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.put(c.path, c.text)
			r.script(delegate("a"), write("written", "x"), bash("touch touched"), bash("mkdir allowed"), say("Tried."), bash("printf x > allowed/x; touch lead"))
			r.auto(0)
			r.wantFile("written", missing)
			r.wantFile("touched", missing)
			r.wantFile("allowed/x", c.allowed)
			r.wantFile("lead", "")
		})
	}
}
