package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/guide"
)

// namedAgent is what a kind of subagent is told, and what it may use. The zero value may use everything.
type namedAgent struct {
	guide.Agent
	// model is nil for the lead's own.
	model *engine.Model
}

// find finds a kind of subagent and connects to its model. Release it when done.
func (t tasks) find(ctx context.Context, name string) (namedAgent, error) {
	w := t.runner.shared.Workspace
	found, known := w.Guide.Agent(name)
	if !known && slices.Contains([]string{"", "general", "general-purpose", "default"}, strings.ToLower(name)) {
		return namedAgent{}, nil
	} else if !known {
		var names []string
		for _, a := range w.Guide.Agents {
			names = append(names, a.Name)
		}
		return namedAgent{}, fmt.Errorf("there is no agent %.80q. Leave it out, or name one of: %s", name, strings.Join(names, ", "))
	}
	n := namedAgent{Agent: found}
	for _, skill := range n.Skills {
		if p, known := w.Guide.Skill(skill); known {
			n.Prompt += fmt.Sprintf("\n\nThe skill in %s:\n%s", p.Path, p.Body)
		} else {
			n.Unused = append(slices.Clip(n.Unused), "skill "+skill)
		}
	}
	n.Unused = slices.Concat(n.Unused, w.MissingTools(found))
	if len(n.Unused) > 0 {
		t.runner.notify(notice.New("%s: %v.", n.Path, n.Unused))
	}
	var err error
	if n.model, err = t.modelFor(ctx, found); err != nil {
		t.runner.notify(notice.New("The agent %s uses %s: %v. Give it a model under [agent_models].", n.Name, t.runner.cfg.Model, err))
	}
	return n, nil
}

func (n namedAgent) release() { n.model.Release() }

// modelFor returns nil for an agent that has the lead's model and effort.
func (t tasks) modelFor(ctx context.Context, a guide.Agent) (*engine.Model, error) {
	cfg := t.runner.cfg
	name := cmp.Or(cfg.AgentModels[a.Name], cfg.AgentModels[a.Model])
	if name == "" && a.Model != "" {
		var err error
		if name, err = t.runner.model.First().Resolve(ctx, cfg, a.Model); err != nil {
			return nil, err
		}
		if _, isLocal := engine.LocalModel(cfg, name); isLocal && !a.Own && name != cfg.Model {
			return nil, fmt.Errorf("a project's file may not start %s", name)
		}
	}
	name = cmp.Or(name, cfg.Model)
	if name != cfg.Model {
		cfg.Effort, cfg.Context = "", 0 // those were given for the lead's model
	} else if a.Effort == "" {
		return nil, nil
	}
	cfg.Effort = a.Effort
	return t.runner.shared.Engine.Connect(cfg, name)
}

// scope returns the limits that its calls are held to.
func (n namedAgent) scope() agent.Scope {
	scope := agent.Scope{ReadOnly: n.ReadOnly}
	for _, rule := range n.Tools {
		tool, whole := permit.ToolOf(rule)
		hasAll := slices.ContainsFunc(n.Tools, func(other string) bool { name, whole := permit.ToolOf(other); return whole && name == tool })
		if !whole && !hasAll && permit.CheckRule(rule) == nil {
			scope.Only = append(scope.Only, rule)
		}
	}
	for _, rule := range n.Without {
		if _, whole := permit.ToolOf(rule); !whole && permit.CheckRule(rule) == nil {
			scope.Deny = append(scope.Deny, rule)
		}
	}
	return scope
}

// system puts its own prompt after what every subagent is told.
func (n namedAgent) system(common string) string {
	return strings.TrimSpace(common + "\n\n" + n.Prompt)
}

// offers reports whether it has a tool. A limit that cairn cannot read takes the whole tool away.
func (n namedAgent) offers(tool string) bool {
	grants := func(rule string) bool {
		_, whole := permit.ToolOf(rule)
		return permit.Names(rule, tool) && (whole || permit.CheckRule(rule) == nil)
	}
	removes := func(rule string) bool {
		_, whole := permit.ToolOf(rule)
		return permit.Names(rule, tool) && (whole || permit.CheckRule(rule) != nil)
	}
	if slices.ContainsFunc(n.Without, removes) {
		return false
	}
	return n.Tools == nil || slices.ContainsFunc(n.Tools, grants) || tool == "job" && n.offers("bash")
}

func (n namedAgent) keep(tools []agent.Tool) []agent.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(tool agent.Tool) bool { return !n.offers(tool.Name) })
}
