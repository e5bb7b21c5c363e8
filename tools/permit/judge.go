package permit

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/grant"
	"github.com/cairn/cairn/tools/internal/shell"
)

type outcome int

const (
	runs outcome = iota
	asks
	refused
)

// verdict is what becomes of a call. Its Why also explains a refusal.
type verdict struct {
	outcome outcome
	Question
	action agent.Action
	grant  grant.Grant
	flag   string // that would allow it
	host   string // that an approval lets fetch reach
	rule   *rule  // that denies it
	note   string // for the model, about what the user changed
}

// ask returns v as a question, which rules would settle.
func (v verdict) ask(why string, rules ...string) verdict {
	v.outcome, v.Why, v.Rules = asks, why, rules
	var flags []string
	for _, rule := range rules {
		flags = append(flags, "--allow", rule)
	}
	v.flag = shell.Quote(flags...)
	return v
}

func (v verdict) refuse(format string, args ...any) verdict {
	v.outcome, v.Why = refused, fmt.Sprintf(format, args...)
	return v
}

func (v verdict) denied(r *rule) verdict {
	v.rule = r
	return v.refuse("the user's deny rule %s forbids this. Do not try to get round it", r.text)
}

func (v verdict) planned(why string) verdict {
	return v.refuse("plan mode only reads, and %s. Finish the plan, and the user will switch modes", why)
}

func (v verdict) title() string { return cmp.Or(v.Command, v.Path, v.Detail) }

// policy is the gate as it stands at one moment.
type policy struct {
	*Gate
	mode        Mode
	allow, deny rules
	hosts       []string
}

func (g *Gate) policy() policy {
	g.mu.Lock()
	defer g.mu.Unlock()
	return policy{g, g.mode, g.allow, g.deny, g.hosts}
}

func (g *Gate) judge(ctx context.Context, call agent.Call) verdict {
	return g.policy().judgeWithin(ctx, call)
}

// effects returns what a call would do, as its tool declares. Outside a run there are only the kit's tools.
func (g *Gate) effects(ctx context.Context, call agent.Call) agent.Effects {
	if run := agent.RunFrom(ctx); run != nil {
		return run.Effects(call)
	}
	for _, tool := range g.kitTools() {
		if tool.Name == call.Name {
			return tool.Effects(call.Args)
		}
	}
	return agent.Effects{}
}

func (p policy) judge(ctx context.Context, call agent.Call) verdict {
	effects := p.effects(ctx, call)
	v := verdict{Question: Question{Tool: call.Name, Command: effects.Command}, action: effects.Action}
	if r := p.deny.find(func(r *rule) bool { return r.isFor(call.Name) || r.starts(call) }); r != nil {
		return v.denied(r)
	}
	switch effects.Action {
	case agent.Harmless:
		return v
	case agent.Unknown:
		v.Detail = string(call.Args)
		return p.other(v)
	case agent.Fetches:
		v.Detail = effects.URL
		return p.fetch(v)
	}
	written := p.project.Abs(effects.Path)
	var err error
	if v.grant.Path, err = files.Resolve(written); err != nil {
		return v.refuse("%v", err)
	}
	v.Path = p.project.Name(v.grant.Path)
	if why := p.leavesCopy(effects.Action, written, v.grant.Path); why != "" {
		return v.refuse("%s", why)
	}
	switch effects.Action {
	case agent.Runs:
		return p.command(ctx, v, effects.Unsandboxed, call.Approved)
	case agent.Writes, agent.Edits:
		return p.change(ctx, v, call, written)
	}
	return p.read(v, written)
}

func (p policy) fetch(v verdict) verdict {
	address, err := url.Parse(v.Detail)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return v.refuse("url must be a whole address that starts with http:// or https://")
	}
	// A name in other letters could be folded into one that a rule denies.
	if strings.ContainsFunc(address.Host, func(r rune) bool { return r > '~' || r == '*' }) {
		return v.refuse("write the host in ASCII, with xn-- for an international name")
	}
	v.host = strings.ToLower(address.Host)
	fits := func(r *rule) bool { return r.reaches(address) }
	if r := p.deny.find(fits); r != nil {
		return v.denied(r)
	}
	if p.allow.find(fits) != nil || slices.Contains(p.hosts, v.host) {
		return v
	}
	return v.ask(v.host+" is a new host", "fetch("+v.host+")")
}

// other judges a tool that does not say what it does.
func (p policy) other(v verdict) verdict {
	fits := func(r *rule) bool { return r.isFor(v.Tool) }
	switch {
	case p.mode == Plan:
		return v.planned("this tool may do more")
	case p.mode == Auto, p.allow.find(fits) != nil:
		return v
	}
	return v.ask("what this tool does cannot be known", v.Tool)
}
