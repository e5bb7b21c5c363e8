package permit

import (
	"cmp"
	"context"
	"encoding/json"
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
	grant grant.Grant
	flag  string // that would allow it
	host  string // that an approval lets fetch reach
	note  string // for the model, about what the user changed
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
	return v.refuse("the user's deny rule %s forbids this. Do not try to get round it", r.text)
}

func (v verdict) planned(why string) verdict {
	return v.refuse("plan mode only reads, and %s. Finish the plan, and the user will switch modes", why)
}

func (v verdict) title() string { return cmp.Or(v.Command, v.Path, v.Detail) }

// policy is the gate as it stands at one moment.
type policy struct {
	*Gate
	mode  Mode
	allow rules
	hosts []string
}

// arguments are those of the kit's tools that bear on a verdict.
type arguments struct {
	Path, Pattern, Command, Cwd, URL string
	Unsandboxed                      bool
}

func (g *Gate) judge(ctx context.Context, call agent.Call) verdict {
	g.mu.Lock()
	p := policy{g, g.mode, g.allow, g.hosts}
	g.mu.Unlock()
	return p.judge(ctx, call)
}

func (p policy) judge(ctx context.Context, call agent.Call) verdict {
	v := verdict{Question: Question{Tool: call.Name}}
	if !slices.Contains([]string{"read", "grep", "glob", "write", "edit", "bash", "fetch"}, call.Name) {
		v.Detail = string(call.Args)
		return p.other(v)
	}
	var args arguments
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return v.refuse("invalid arguments: %v", err)
	}
	switch call.Name {
	case "fetch":
		v.Detail = args.URL
		return p.fetch(v)
	case "bash":
		v.Command, args.Path = args.Command, args.Cwd
	case "glob":
		args.Path, _ = files.SplitGlob(args.Path, args.Pattern)
	}
	written := files.Abs(p.project.Root, args.Path)
	var err error
	if v.grant.Path, err = files.Resolve(written); err != nil {
		return v.refuse("%v", err)
	}
	v.Path = p.project.Name(v.grant.Path)
	switch call.Name {
	case "bash":
		return p.command(ctx, v, args.Unsandboxed)
	case "write", "edit":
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
	fits := func(r *rule) bool {
		return r.kind == "fetch" && (wildcard(r.pattern, v.host) || wildcard(r.pattern, strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")))
	}
	if r := p.deny.find(fits); r != nil {
		return v.denied(r)
	}
	if p.allow.find(fits) != nil || slices.Contains(p.hosts, v.host) {
		return v
	}
	return v.ask(v.host+" is a new host", "fetch("+v.host+")")
}

// other judges a tool that is not the kit's, or that only touches what the kit started.
func (p policy) other(v verdict) verdict {
	fits := func(r *rule) bool { return r.kind == "" && wildcard(r.pattern, v.Tool) }
	switch r := p.deny.find(fits); {
	case r != nil:
		return v.denied(r)
	case v.Tool == "job", slices.Contains(p.config.Free, v.Tool), strings.HasPrefix(v.Tool, "extract-"):
		return v
	case p.mode == Plan:
		return v.planned("this tool may do more")
	case p.mode == Auto, p.allow.find(fits) != nil:
		return v
	}
	return v.ask("what this tool does cannot be known", v.Tool)
}
