package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
)

// maxListed bounds a server's tools, and what is kept of its prompts and of its resources.
const maxListed = 1000

// offer is what one server has.
type offer struct {
	server, instructions string
	tools                []agent.Tool
	// count leaves out the tool that reads its resources.
	count   int
	prompts []Prompt
}

// Prompt is a text that a server fills in with arguments.
type Prompt struct {
	Server, Name, Description string
	// Arguments are their names, in order, and Required are those that must be given.
	Arguments, Required []string
}

func (m *member) list(ctx context.Context, session *sdk.ClientSession) (offer, error) {
	ctx, cancel := context.WithTimeout(ctx, m.pool.timeout)
	defer cancel()
	hello := session.InitializeResult()
	has := cmp.Or(hello.Capabilities, &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}})
	o := offer{server: m.name, instructions: clip.Head(strings.TrimSpace(hello.Instructions), maxDescription)}
	if has.Tools != nil {
		for tool, err := range session.Tools(ctx, nil) {
			if err != nil {
				return o, err
			}
			o.tools = append(o.tools, m.newTool(tool))
			if len(o.tools) > maxListed {
				return o, fmt.Errorf("it has more than %d tools", maxListed)
			}
		}
	}
	slices.SortStableFunc(o.tools, func(a, b agent.Tool) int { return strings.Compare(a.Name, b.Name) })
	o.count = len(o.tools)
	if has.Resources != nil {
		o.tools = append(o.tools, m.resourceTool())
	}
	if has.Prompts != nil {
		for prompt, err := range session.Prompts(ctx, nil) {
			if err != nil || len(o.prompts) == maxListed {
				break // some declare prompts and cannot list them, which is no reason to go without their tools
			}
			o.prompts = append(o.prompts, m.newPrompt(prompt))
		}
	}
	return o, nil
}

func (m *member) newPrompt(prompt *sdk.Prompt) Prompt {
	p := Prompt{Server: m.name, Name: prompt.Name, Description: clip.Line(prompt.Description, 200)}
	for _, argument := range prompt.Arguments {
		if argument == nil {
			continue
		}
		p.Arguments = append(p.Arguments, argument.Name)
		if argument.Required {
			p.Required = append(p.Required, argument.Name)
		}
	}
	return p
}

// Prompts returns the prompts of all the servers.
func (p *Pool) Prompts() (prompts []Prompt) {
	for _, m := range p.members {
		prompts = append(prompts, m.now().prompts...)
	}
	return prompts
}

// Fill has a server fill in one of its prompts.
func (p *Pool) Fill(ctx context.Context, prompt Prompt, arguments map[string]string) (agent.Message, error) {
	m, err := p.member(prompt.Server)
	if err != nil {
		return agent.Message{}, err
	}
	answer, err := request(ctx, m, func(ctx context.Context, session *sdk.ClientSession) (*sdk.GetPromptResult, error) {
		return session.GetPrompt(ctx, &sdk.GetPromptParams{Name: prompt.Name, Arguments: arguments})
	})
	if err != nil {
		return agent.Message{}, err
	}
	var contents []sdk.Content
	for _, message := range answer.Messages {
		if message == nil {
			continue
		}
		if text, isText := message.Content.(*sdk.TextContent); isText && message.Role == "assistant" {
			text.Text = "Assistant: " + text.Text
		}
		contents = append(contents, message.Content)
	}
	parts, images := partsOf(contents)
	return agent.Message{Role: agent.RoleUser, Text: strings.Join(parts, "\n\n"), Images: images}, nil
}

type resourceArgs struct {
	URI string `json:"uri,omitempty"`
}

func (m *member) resourceTool() agent.Tool {
	return agent.NewTool(toolName(m.name, "read_resource"), "Read one of this server's resources, or with no uri list them.",
		func(ctx context.Context, in resourceArgs) (agent.Result, error) {
			if in.URI == "" {
				return request(ctx, m, listResources)
			}
			return request(ctx, m, func(ctx context.Context, session *sdk.ClientSession) (agent.Result, error) {
				return readResource(ctx, session, in.URI)
			})
		})
}

// Resources returns the tool that reads a server's resources, if it has any. Its one argument is uri.
func (p *Pool) Resources(server string) (agent.Tool, bool) {
	for _, o := range p.offers() {
		if o.server == server && len(o.tools) > o.count {
			return o.tools[o.count], true
		}
	}
	return agent.Tool{}, false
}

func readResource(ctx context.Context, session *sdk.ClientSession, uri string) (agent.Result, error) {
	answer, err := session.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
	if err != nil {
		return agent.Result{}, err
	}
	var contents []sdk.Content
	for _, resource := range answer.Contents {
		contents = append(contents, &sdk.EmbeddedResource{Resource: resource})
	}
	parts, images := partsOf(contents)
	return agent.Result{Title: clip.Line(uri, 200), Output: strings.Join(parts, "\n"), Images: images}, nil
}

func listResources(ctx context.Context, session *sdk.ClientSession) (agent.Result, error) {
	var lines []string
	add := func(uri, name, description string) bool {
		lines = append(lines, uri+" "+clip.Line(cmp.Or(description, name), 200))
		return len(lines) < maxListed
	}
	for r, err := range session.Resources(ctx, nil) {
		if err != nil {
			return agent.Result{}, err
		} else if !add(r.URI, r.Name, r.Description) {
			return agent.Result{Output: strings.Join(lines, "\n") + "\n[Any further ones are left out]"}, nil
		}
	}
	for t, err := range session.ResourceTemplates(ctx, nil) {
		if err != nil || !add(t.URITemplate, t.Name, t.Description) { // a server need not have templates
			break
		}
	}
	return agent.Result{Output: strings.Join(lines, "\n")}, nil
}
