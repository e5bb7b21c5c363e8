package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
)

const (
	// maxOffered is how many bytes of names, descriptions and schemas a request carries whole.
	maxOffered = 20_000
	// maxCatalogue bounds the names in the description of the search tool.
	maxCatalogue = 4000
	maxFound     = 5
	searchName   = "mcp_search"
	// foundKey holds the names of the tools that searches have brought in, oldest first.
	foundKey = "mcp:found"
)

// Middleware keeps an agent's tools in step with the servers', and gives the model their instructions.
// Above 20,000 bytes of tools, it offers a search in their place, and those that it has found.
// registry returns the agent's own, and wanted picks among the tools by name.
func (p *Pool) Middleware(registry func() *agent.Registry, wanted func(tool string) bool) agent.Middleware {
	current := func() (offers []offer) {
		for _, o := range p.offers() {
			o.tools = slices.DeleteFunc(o.tools, func(tool agent.Tool) bool { return !wanted(tool.Name) })
			if len(o.tools) > 0 {
				offers = append(offers, o)
			}
		}
		return offers
	}
	search := searchTool(current)
	return agent.Middleware{WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
		req.Tools = slices.DeleteFunc(slices.Clone(req.Tools), func(tool agent.Tool) bool {
			return tool.Name == searchName || strings.HasPrefix(tool.Name, "mcp__")
		})
		offers := current()
		var tools []agent.Tool
		size := 0
		for _, o := range offers {
			if o.instructions != "" {
				req.System += fmt.Sprintf("\n\nThe MCP server %s says of its tools:\n%s", o.server, o.instructions)
			}
			for _, tool := range o.tools {
				_ = registry().Register(tool) // it fails only for one that is there already
				tools, size = append(tools, tool), size+len(tool.Name)+len(tool.Description)+len(tool.Schema)
			}
		}
		if size > maxOffered {
			_ = registry().Register(search)
			described := search
			described.Description += catalogue(offers)
			tools = append([]agent.Tool{described}, foundAmong(run, tools)...)
		}
		req.Tools = append(req.Tools, tools...)
		return next.Generate(ctx, req)
	}}
}

func foundAmong(run *agent.Run, tools []agent.Tool) (found []agent.Tool) {
	var names []string
	run.Load(foundKey, &names)
	for _, name := range names {
		if i := slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Name == name }); i >= 0 {
			found = append(found, tools[i])
		}
	}
	return found
}

// catalogue names each server's tools, as far as its share of the room goes.
func catalogue(offers []offer) (text string) {
	for _, o := range offers {
		var names []string
		for _, tool := range o.tools {
			names = append(names, strings.SplitN(tool.Name, "__", 3)[2])
		}
		text += fmt.Sprintf("\n%s (%d): %s", o.server, len(names), clip.Line(strings.Join(names, " "), max(maxCatalogue/len(offers), 40)))
	}
	return text
}

type searchArgs struct {
	Query string `json:"query" jsonschema:"Tool names, or keywords"`
}

func searchTool(current func() []offer) agent.Tool {
	return agent.NewTool(searchName, "Find tools of these MCP servers. Those found can be called from your next reply.",
		func(ctx context.Context, in searchArgs) (agent.Result, error) {
			result := agent.Result{Title: clip.Line(in.Query, 200)}
			matches := rank(current(), in.Query)
			if len(matches) == 0 {
				result.Output = "No tool matches. Try other words, or a server's name."
				return result, nil
			}
			var names []string
			err := agent.RunFrom(ctx).Update(foundKey, &names, func() error {
				var found []string
				for _, tool := range matches[:min(len(matches), maxFound)] {
					result.Output += fmt.Sprintf("%s: %s\n", tool.Name, clip.Line(tool.Description, 150))
					found = append(found, tool.Name)
					if !slices.Contains(names, tool.Name) {
						names = append(names, tool.Name)
					}
				}
				result.Metadata = map[string]any{agent.FoundKey: strings.Join(found, " ")}
				if len(matches) > maxFound {
					result.Output += fmt.Sprintf("%d more match less well.", len(matches)-maxFound)
				}
				return nil
			})
			return result, err
		}).WithoutEffects()
}

// rank returns the tools that a query names or, if it names none, those that have its words, best first.
func rank(offers []offer, query string) (matches []agent.Tool) {
	const inName, inDescription = 3, 1
	query = strings.ToLower(clip.Head(query, 1000))
	names := strings.FieldsFunc(query, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	words, scores := keywords(query), map[string]int{}
	var named []agent.Tool
	for _, o := range offers {
		for _, tool := range o.tools {
			name, description := strings.ToLower(tool.Name), strings.ToLower(tool.Description)
			if slices.ContainsFunc(names, func(n string) bool { return strings.ContainsAny(n, "_-") && strings.HasSuffix("__"+name, "__"+n) }) {
				named = append(named, tool)
			}
			for _, word := range words {
				if strings.Contains(strings.ToLower(o.server)+name[len("mcp"):], word) {
					scores[tool.Name] += inName
				}
				if strings.Contains(description, word) {
					scores[tool.Name] += inDescription
				}
			}
			if scores[tool.Name] > 0 {
				matches = append(matches, tool)
			}
		}
	}
	if len(named) == len(names) {
		return named
	}
	for _, tool := range named {
		scores[tool.Name] += len(words) * (inName + inDescription)
	}
	slices.SortStableFunc(matches, func(a, b agent.Tool) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return matches
}

// keywords cuts Chinese, which has no spaces, into overlapping pairs of characters.
func keywords(query string) (words []string) {
	for _, word := range strings.FieldsFunc(query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		letters := []rune(word)
		if len(letters) < 3 || !slices.ContainsFunc(letters, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
			words = append(words, word)
			continue
		}
		for i := range letters[1:] {
			words = append(words, string(letters[i:i+2]))
		}
	}
	return words
}
