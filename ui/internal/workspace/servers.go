package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/mcp"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/tools/secret"
	"github.com/cairn/cairn/ui/internal/guide"
)

// serverWait, counted from the start, is how long a first request waits for MCP servers' tools.
// A prompt waits retryWait for those that are tried again.
const serverWait, retryWait = 4 * time.Second, time.Second

func (w *Workspace) startServers() {
	w.servers = mcp.Start(w.cfg.Servers(), w.cfg.Project, secret.Pass(w.cfg.PassEnv))
	w.Guide.Served = func() (prompts []guide.Prompt) {
		for _, p := range w.servers.Prompts() {
			prompts = append(prompts, guide.ServedPrompt(p))
		}
		return prompts
	}
}

// Servers returns the state of each MCP server.
func (w *Workspace) Servers() []mcp.Status { return w.servers.Status() }

// retryServers gives the MCP servers that have failed another try, as a run begins.
func (w *Workspace) retryServers(ctx context.Context, _ *agent.Run) error {
	if time.Since(w.opened) < serverWait || !slices.ContainsFunc(w.Servers(), func(s mcp.Status) bool { return s.State == mcp.Failed }) {
		return nil
	}
	w.servers.Retry()
	ctx, cancel := context.WithTimeout(ctx, retryWait)
	defer cancel()
	w.servers.Wait(ctx)
	return nil
}

// ServerTools offers the tools of the MCP servers that are ready, and tells of the others.
func (w *Workspace) ServerTools(tools func() *agent.Registry, wanted func(tool string) bool, notify func(error)) agent.Middleware {
	if len(w.cfg.MCP) == 0 {
		return agent.Middleware{}
	}
	middleware := w.servers.Middleware(tools, wanted)
	middleware.BeforeAgent = w.retryServers
	middleware.BeforeModel = func(ctx context.Context, _ *agent.Run) error {
		wait, cancel := context.WithDeadline(ctx, w.opened.Add(serverWait))
		defer cancel()
		w.servers.Wait(wait)
		for _, server := range w.Servers() {
			if server.Error != "" {
				notify(notice.New("MCP server %s: %s", server.Name, errors.New(server.Error)))
			} else if server.State == mcp.Starting {
				notify(notice.New("MCP server %s has not answered yet. Its tools will join when it does.", server.Name))
			}
		}
		return nil
	}
	return middleware
}

// AwaitServers waits until no MCP server is starting, and reports whether any has prompts.
func (w *Workspace) AwaitServers(ctx context.Context) bool {
	w.servers.Wait(ctx)
	return ctx.Err() == nil && len(w.servers.Prompts()) > 0
}

// AwaitPrompts waits for the MCP servers, if what was typed may be a prompt of one.
func (w *Workspace) AwaitPrompts(ctx context.Context, typed string) error {
	for i, s := range w.Servers() {
		if strings.HasPrefix(typed, "/"+s.Name+":") || strings.HasPrefix(typed, "/mcp__"+s.Name+"__") {
			w.servers.Wait(ctx)
			if _, _, found := w.Guide.Typed(typed); !found && w.Servers()[i].State == mcp.Failed {
				return notice.New("MCP server %s: %s", s.Name, w.Servers()[i].Error)
			}
		}
	}
	return ctx.Err()
}

// FillPrompt returns the text of an MCP server's prompt, given what was typed after its name.
func (w *Workspace) FillPrompt(ctx context.Context, p guide.Prompt, typed string) (agent.Message, error) {
	arguments, err := p.ServedArguments(typed)
	if err != nil {
		return agent.Message{}, err
	}
	message, err := w.servers.Fill(ctx, *p.Served, arguments)
	message.Text = w.Kit.Mask(message.Text)
	return message, err
}

// resource is what a word such as @docs:file:///a.md names.
type resource struct{ server, uri string }

func (w *Workspace) resourceAt(word string) (resource, bool) {
	server, uri, _ := strings.Cut(word, ":")
	if end := strings.IndexFunc(uri, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsPunct(r) }); end >= 0 {
		uri = uri[:end]
	}
	uri = strings.TrimRight(uri, ".,;!?)")
	_, known := w.cfg.MCP[server]
	return resource{server, uri}, known && strings.Contains(uri, ":")
}

// attachResources reads the resources that a prompt names. The user has asked for them, so only a deny rule stops that.
func (w *Workspace) attachResources(ctx context.Context, run *agent.Run, prompt *agent.Message) error {
	var seen []resource
	for _, word := range mentionWords(prompt.Text) {
		r, is := w.resourceAt(word)
		if !is || slices.Contains(seen, r) {
			continue
		}
		seen = append(seen, r)
		if len(seen) > mostMentions {
			run.Emit(agent.Notice(notice.New("Only the first %d resources are attached.", mostMentions)))
			break
		}
		result, err := w.readResource(ctx, run, r)
		if err != nil {
			run.Emit(agent.Notice(notice.New("@%s:%s is not attached: %v", r.server, r.uri, err)))
			continue
		}
		prompt.Images = append(prompt.Images, result.Images...)
		if err := run.Tell("attachment", fmt.Sprintf("@%s:%s\n%s", r.server, r.uri, result.Output)); err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) readResource(ctx context.Context, run *agent.Run, r resource) (result agent.Result, err error) {
	w.servers.Wait(ctx)
	tool, has := w.servers.Resources(r.server)
	if !has {
		return result, errors.New("that server has no resources, or is not running")
	}
	if i := slices.IndexFunc(w.cfg.Deny, func(rule string) bool { return permit.Names(rule, tool.Name) }); i >= 0 {
		return result, notice.New("the deny rule %s forbids it", w.cfg.Deny[i])
	}
	args, _ := json.Marshal(map[string]string{"uri": r.uri}) // strings always can be
	result, err = tool.Run(ctx, args)
	result.Output = w.Capped(ctx, run, result.Output)
	return result, err
}
