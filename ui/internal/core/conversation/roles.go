package conversation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/core/engine"
	"github.com/cairn/cairn/ui/internal/guide"
)

// role is what a named subagent is told, and what it may use. The zero value may use everything.
type role struct {
	guide.Agent
	// model is nil for the lead's own.
	model *engine.Model
}

// agentList tells the model of the user's own subagents. The schema of task names the built-in one.
func (t *turn) agentList() (list string) {
	for _, a := range t.workspace.Guide.Agents {
		if a.Path != "" {
			list += fmt.Sprintf("\n- %s: %s", a.Name, a.Description)
		}
	}
	if list == "" {
		return ""
	}
	return " Agents:" + list
}

// roleNamed finds a subagent and connects to its model. Release the role when done.
func (t *turn) roleNamed(ctx context.Context, name string) (role, error) {
	found, known := t.workspace.Guide.Agent(name)
	if !known && slices.Contains([]string{"", "general", "general-purpose", "default"}, strings.ToLower(name)) {
		return role{}, nil
	} else if !known {
		var names []string
		for _, a := range t.workspace.Guide.Agents {
			names = append(names, a.Name)
		}
		return role{}, fmt.Errorf("there is no agent %.80q. Leave it out, or name one of: %s", name, strings.Join(names, ", "))
	}
	r := role{Agent: found}
	for _, skill := range r.Skills {
		if p, known := t.workspace.Guide.Skill(skill); known {
			r.Prompt += fmt.Sprintf("\n\nThe skill in %s:\n%s", p.Path, p.Body)
		} else {
			r.Unused = append(slices.Clip(r.Unused), "skill "+skill)
		}
	}
	r.Unused = slices.Concat(r.Unused, t.workspace.MissingTools(found))
	if len(r.Unused) > 0 {
		t.front.notice(fmt.Sprintf("%s: %v.", r.Path, r.Unused))
	}
	var err error
	if r.model, err = t.modelFor(ctx, found); err != nil {
		t.front.notice(fmt.Sprintf("The agent %s uses %s: %v. Give it a model under [agent_models].", r.Name, t.Model(), err))
	}
	return r, nil
}

func (r role) release() { r.model.Release() }

// modelFor returns nil for an agent that has the lead's model and effort.
func (t *turn) modelFor(ctx context.Context, a guide.Agent) (*engine.Model, error) {
	cfg := t.Config()
	name := cmp.Or(cfg.AgentModels[a.Name], cfg.AgentModels[a.Model])
	if name == "" && a.Model != "" {
		var err error
		if name, err = t.currentModel().Resolve(ctx, cfg, a.Model); err != nil {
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
	return t.engine.Connect(cfg, name)
}

// take makes t a run of the role, and returns the context that holds its calls to the role's limits.
func (t *turn) take(ctx context.Context, r role) context.Context {
	t.role, t.model = r, cmp.Or(r.model, t.model)
	if r.MaxRounds > 0 {
		t.cfg.MaxRounds = min(t.cfg.MaxRounds, r.MaxRounds)
	}
	scope := permit.Scope{ReadOnly: r.ReadOnly}
	for _, rule := range r.Tools {
		tool, whole := permit.ToolOf(rule)
		hasAll := slices.ContainsFunc(r.Tools, func(other string) bool { name, whole := permit.ToolOf(other); return whole && name == tool })
		if !whole && !hasAll && permit.CheckRule(rule) == nil {
			scope.Only = append(scope.Only, rule)
		}
	}
	for _, rule := range r.Without {
		if _, whole := permit.ToolOf(rule); !whole && permit.CheckRule(rule) == nil {
			scope.Deny = append(scope.Deny, rule)
		}
	}
	return permit.Within(ctx, scope)
}

// system puts the role's own prompt after what every subagent is told.
func (r role) system(common string) string { return strings.TrimSpace(common + "\n\n" + r.Prompt) }

// offers reports whether the role has a tool. A limit that cairn cannot read takes the whole tool away.
func (r role) offers(tool string) bool {
	grants := func(rule string) bool {
		_, whole := permit.ToolOf(rule)
		return permit.Names(rule, tool) && (whole || permit.CheckRule(rule) == nil)
	}
	removes := func(rule string) bool {
		_, whole := permit.ToolOf(rule)
		return permit.Names(rule, tool) && (whole || permit.CheckRule(rule) != nil)
	}
	if slices.ContainsFunc(r.Without, removes) {
		return false
	}
	return r.Tools == nil || slices.ContainsFunc(r.Tools, grants) || tool == "job" && r.offers("bash")
}

func (r role) keep(tools []agent.Tool) []agent.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(tool agent.Tool) bool { return !r.offers(tool.Name) })
}
