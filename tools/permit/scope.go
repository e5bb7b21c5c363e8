package permit

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/shell"
)

// judgeWithin is judge with the call's scopes, and with the rules that always ask.
func (p policy) judgeWithin(ctx context.Context, call agent.Call) verdict {
	var limits []rules
	why := call.AskBecause
	for _, scope := range call.Scopes {
		allow, allowErr := parseRules(scope.Allow, p.project, false)
		deny, denyErr := parseRules(scope.Deny, p.project, true)
		only, onlyErr := parseRules(scope.Only, p.project, false)
		if err := errors.Join(allowErr, denyErr, onlyErr); err != nil {
			return verdict{}.refuse("%v", err)
		}
		p.allow, p.deny = slices.Concat(p.allow, allow), slices.Concat(p.deny, deny)
		limits = append(limits, only)
		if scope.ReadOnly {
			p.mode = Plan
		}
	}
	v := p.judge(ctx, call)
	if v.outcome == refused {
		return v
	}
	for _, only := range limits {
		if fitting := p.beyond(ctx, v, only); fitting != "" {
			return v.refuse("this agent is limited to %s", fitting)
		}
	}
	if r := p.matching(ctx, call, p.confirm); r != "" && !call.Approved {
		why = "the user has a rule to ask about " + r
	}
	if why == "" {
		return v
	}
	if v.outcome == runs && (v.action == agent.Writes || v.action == agent.Edits) {
		var err error
		if v.grant.Change, err = p.config.Kit.ForGate().Preview(ctx, call); err != nil {
			return v.refuse("%v", err)
		}
	}
	return v.ask(why)
}

// beyond returns the rules of the call's kind, if it fits none of them.
func (p policy) beyond(ctx context.Context, v verdict, only rules) string {
	kind := map[agent.Action]string{agent.Reads: "read", agent.Writes: "edit", agent.Edits: "edit", agent.Runs: "bash", agent.Fetches: "fetch"}[v.action]
	if kind == "" || !only.has(kind) {
		return ""
	}
	var fits bool
	switch kind {
	case "bash":
		p.mode, p.allow = Ask, only
		doubt, _ := p.doubts(ctx, shell.Parse(v.Command, v.grant.Path), v.grant.Path, false)
		fits = doubt == ""
	case "fetch":
		address, _ := url.Parse(v.Detail) // it has been judged
		fits = only.find(func(r *rule) bool { return r.reaches(address) }) != nil
	default:
		fits = only.covering(kind, v.grant.Path) != nil
	}
	if fits {
		return ""
	}
	var texts []string
	for _, r := range only {
		if r.kind == kind {
			texts = append(texts, r.text)
		}
	}
	return strings.Join(texts, ", ")
}

// matching returns one of the rules that the call fits, or might fit once it runs.
func (p policy) matching(ctx context.Context, call agent.Call, among rules) string {
	if len(among) == 0 {
		return ""
	}
	p.deny, p.mode = among, Auto
	if r := p.judge(ctx, call).rule; r != nil {
		return r.text
	}
	effects := p.effects(ctx, call)
	if effects.Action != agent.Runs {
		return ""
	}
	if _, unsure := p.denies(ctx, shell.Parse(effects.Command, p.project.Abs(effects.Path))); unsure != "" {
		return "commands that this one may run"
	}
	return ""
}

// Matches reports whether a call fits a rule, or might once it runs. A bad rule fits every call.
func (g *Gate) Matches(ctx context.Context, call agent.Call, rule string) bool {
	parsed, err := parseRules([]string{rule}, g.project, true)
	return err != nil || g.policy().matching(ctx, call, parsed) != ""
}

// Withheld says why a file must not reach the model unasked, if it must not: it may hold secrets, or
// one of the deny rules for the project at root covers it. path must have no links in it.
func Withheld(path, root string, deny []string) string {
	project := files.Project{Root: root}
	parsed, err := parseRules(deny, project, true)
	if err != nil {
		return err.Error()
	}
	if r := parsed.covering("read", path); r != nil {
		return "the deny rule " + r.text + " covers it"
	}
	if project.IsSecret(path) {
		return "it may hold secrets"
	}
	return ""
}
