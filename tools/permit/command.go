package permit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/shell"
	"github.com/cairn/cairn/tools/program"
)

// command judges bash. leave says that the model wants it run outside the sandbox.
func (p policy) command(ctx context.Context, v verdict, leave, approved bool) verdict {
	dir := v.grant.Path
	if dir == p.project.Root {
		v.Path = ""
	}
	sandboxed := p.mode == Auto && !p.config.NoSandbox
	leave = leave && sandboxed
	v.grant.Sandbox = sandboxed && !leave
	if v.grant.Sandbox {
		v.grant.Scripts = p.hookScripts()
	}
	free := (approved || p.mode == Auto && !p.inHome()) && !leave
	if free && approved && len(p.deny) == 0 {
		return v
	}
	script := shell.Parse(v.Command, dir)
	denier, unsure := p.denies(ctx, script)
	if denier != nil {
		return v.denied(denier)
	}
	if !approved && p.mode != Plan {
		if why, rules := p.loses(ctx, script, v.grant.Sandbox); why != "" {
			return v.ask(why, rules...)
		}
	}
	if v.grant.Sandbox && !approved {
		if hook := p.checksOutWatched(ctx, script); hook != "" {
			v.grant.Sandbox = false
			return v.ask("it would run outside the sandbox, since it changes the hook " + hook)
		}
	}
	why := ""
	var rules []string
	switch {
	case unsure != "" && !approved:
		why = unsure
	case free:
		return v
	default:
		why, rules = p.doubts(ctx, script, dir, leave)
	}
	v.Routine = !leave && strings.HasSuffix(why, shell.ErrUnlisted.Error())
	switch {
	case why == "":
		return v
	case p.mode == Plan && unsure == "":
		return p.inPlanMode(v, why)
	case p.mode == Plan:
		return v.planned(why)
	case leave:
		v = v.ask("it would run outside the sandbox", rules...)
		v.flag = cmp.Or(v.flag, "--no-sandbox")
	case p.inHome() && unsure == "":
		v = v.ask("what a command does in the home folder cannot be rewound", rules...)
		v.Routine = false
	default:
		v = v.ask(why, rules...)
		v.flag = cmp.Or(v.flag, "--mode auto")
	}
	if unsure != "" {
		v.flag = ""
	}
	return v
}

// OnlyReads reports whether a call with these effects is known to change nothing, and to run
// nothing that the project chose. Such a call needs no snapshot.
func (g *Gate) OnlyReads(ctx context.Context, effects agent.Effects) bool {
	switch effects.Action {
	case agent.Harmless:
		return effects.Command == "" // one that waits for a command names it
	case agent.Reads, agent.Fetches:
		return true
	case agent.Runs:
		dir, err := files.Resolve(g.project.Abs(effects.Path))
		if err != nil {
			return false
		}
		why, _ := policy{Gate: g, mode: Plan, deny: g.deny}.doubts(ctx, shell.Parse(effects.Command, dir), dir, false)
		return why == ""
	}
	return false
}

// Forbids returns an error if a deny rule covers a command at the project's root.
func (g *Gate) Forbids(ctx context.Context, command string) error {
	if r, _ := g.policy().denies(ctx, shell.Parse(command, g.project.Root)); r != nil {
		return notice.New("the deny rule %s forbids it", r.text)
	}
	return nil
}

// denies returns a deny rule that the script breaks or, failing that, why it might break one.
func (p policy) denies(ctx context.Context, script *shell.Script) (denier *rule, unsure string) {
	if r := cmp.Or(p.deny.covering("read", script.Reads...), p.deny.covering("edit", script.Writes...)); r != nil {
		return r, ""
	}
	if r := p.deny.find(func(r *rule) bool { return r.spells(script.Source) }); r != nil {
		return r, ""
	}
	if script.Opaque != "" && p.deny.has("bash") {
		unsure = "it cannot be checked against the deny rules, since " + script.Opaque
	}
	for _, c := range slices.Concat(script.Commands, script.Wrapped) {
		for _, words := range c.Spellings() {
			if r := p.deny.find(func(r *rule) bool { return r.runs(words) }); r != nil {
				return r, ""
			}
			if r := p.deny.find(func(r *rule) bool { return r.mayRun(words) }); r != nil {
				unsure = fmt.Sprintf("%s may turn out to match the deny rule %s", quoted(c), r.text)
			}
		}
		for _, target := range c.Targets() {
			if r := p.deny.covering("edit", target.Path); r != nil && target.Path != shell.Unknown && target.Names == nil {
				return r, ""
			}
		}
		if r := p.deniesReads(ctx, c); r != nil {
			return r, ""
		}
	}
	return nil, unsure
}

// deniesReads returns a deny rule for a file that c reads or, if that is not known, that it names.
func (p policy) deniesReads(ctx context.Context, c shell.Command) (denier *rule) {
	if !p.deny.has("read") {
		return nil
	}
	effects, err := c.ReadOnly()
	if err != nil {
		for _, word := range c.Words[1:] {
			path, err := files.Resolve(files.Abs(c.Dir, word[strings.LastIndexAny(word, "=@")+1:]))
			if _, missing := os.Lstat(path); err == nil && missing == nil {
				effects.Reads = append(effects.Reads, shell.Read{Path: path})
			}
		}
	}
	for _, read := range effects.Reads {
		if read.Reach == shell.History {
			continue // that only might show the file, so it asks
		}
		_ = p.findBelow(ctx, read, func(path string) bool { // a folder too large to check asks too
			denier = p.deny.covering("read", path)
			return denier != nil
		})
		if denier != nil {
			return denier
		}
	}
	return nil
}

// doubts says why a script cannot run unasked, if it cannot, and which rules would let it.
func (p policy) doubts(ctx context.Context, script *shell.Script, dir string, onlyByRule bool) (why string, rules []string) {
	if script.Doubt != "" {
		return script.Doubt, nil
	}
	if !p.project.Contains(dir) {
		return "it would run in " + dir + ", outside the project", nil
	}
	for _, path := range script.Reads {
		if why := p.guardsRead(path); why != "" {
			return why, nil
		}
	}
	complete, byRule := true, false
	for _, c := range script.Commands {
		words := slices.Concat(c.Assigns, c.Words)
		if p.mode != Plan && p.allow.find(func(r *rule) bool { return r.runs(words) }) != nil {
			byRule = true
			continue
		}
		if err := p.readOnly(ctx, c); err != nil {
			why = cmp.Or(why, fmt.Sprintf("%s: %v", quoted(c), err))
			rule := suggest(c)
			complete = complete && rule != ""
			if !slices.Contains(rules, rule) {
				rules = append(rules, rule)
			}
		}
	}
	if why == "" && onlyByRule && !byRule {
		return "no rule allows it", nil
	}
	if !complete || len(rules) > maxSuggested {
		rules = nil
	}
	return why, rules
}

// readOnly returns nil if all that c does is read what a file tool could read unasked.
func (p policy) readOnly(ctx context.Context, c shell.Command) error {
	effects, err := c.ReadOnly()
	if err != nil {
		return err
	}
	if path, err := exec.LookPath(c.Words[0]); path != "" && (err != nil || suppliedByProject(path)) {
		return notice.New("the project may have chosen what %s is", path)
	}
	for _, read := range effects.Reads {
		why := p.guardsListing(read.Path)
		if why == "" && read.Reach != shell.Names && (read.Reach != shell.History || p.deny.has("read")) {
			err = p.findBelow(ctx, read, func(path string) bool {
				if p.deny.covering("read", path) != nil {
					why = "it may show " + p.project.Name(path) + ", which a deny rule covers"
				} else if read.Reach != shell.History {
					why = p.guardsRead(path)
				}
				return why != ""
			})
		}
		if err != nil {
			return err
		}
		if why != "" {
			return errors.New(why)
		}
	}
	if effects.Git != "" {
		return checkRepository(ctx, effects.Git, 0)
	}
	return nil
}

// suppliedByProject reports whether a program on the PATH is one that the project could have chosen.
func suppliedByProject(path string) bool {
	trusted, err := program.Find(filepath.Base(path))
	// With asdf, a project's .tool-versions may name a folder to run it from.
	return err != nil || trusted != path || strings.HasSuffix(filepath.Dir(path), "asdf/shims")
}

func quoted(c shell.Command) string { return "`" + clip.Line(c.Text, 60) + "`" }
