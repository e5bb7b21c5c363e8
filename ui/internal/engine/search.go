package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/mcp"
)

// Search returns the user's own search server or else the provider's search, or nil if there is neither.
func (m *Model) Search() model.Search {
	if address := m.cfg.Search.SearXNG; address != "" {
		return tools.SearXNG(address)
	}
	if address, key := m.SearchServer(); address != "" {
		return searchByMCP(mcp.Server{URL: address, Headers: map[string]string{"Authorization": "Bearer " + key}})
	}
	return m.WebSearch()
}

// searchByMCP connects for each search, since most runs make none.
func searchByMCP(server mcp.Server) model.Search {
	return func(ctx context.Context, query string) (model.Found, error) {
		pool := mcp.Start(map[string]mcp.Server{"plan": server}, "", nil)
		defer pool.Close()
		pool.Wait(ctx)
		for _, tool := range pool.Tools() {
			if !strings.Contains(strings.ToLower(tool.Name), "search") {
				continue
			}
			args, _ := json.Marshal(map[string]string{"search_query": query}) // a string always can be
			result, err := tool.Run(ctx, args)
			if err == nil && result.Failed {
				err = errors.New(strings.TrimPrefix(result.Output, "Error: "))
			}
			return model.Found{Answer: result.Output}, err
		}
		return model.Found{}, fmt.Errorf("the plan's search server offers no search. %s", pool.Status()[0].Error)
	}
}

// WritesPatches reports whether the model is one of those that are trained on apply_patch.
func (m *Model) WritesPatches() bool {
	_, version, isGPT := strings.Cut(strings.ToLower(m.name), "gpt-")
	return isGPT && !strings.HasPrefix(version, "3") && !strings.HasPrefix(version, "4o") || strings.Contains(m.name, "codex")
}
