package model

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/model/internal/catalog"
)

// maxPages bounds a list of models that comes in pages.
const maxPages = 50

// listed is a model in a server's list, with its window under every name that it goes by.
type listed struct {
	ID               string
	MaxModelLen      int `json:"max_model_len"`
	ContextLength    int `json:"context_length"`
	ContextWindow    int `json:"context_window"`
	MaxContextLength int `json:"max_context_length"`
	MaxInputTokens   int `json:"max_input_tokens"`
	LoadedLength     int `json:"loaded_context_length"`
	// Meta is llama-server's.
	Meta struct {
		Parameters int64 `json:"n_params"`
	}
	// These are Anthropic's.
	MaxTokens    int `json:"max_tokens"`
	Capabilities struct {
		Thinking struct{ Types map[string]capability }
		Effort   map[string]json.RawMessage
	}
}

type capability struct{ Supported bool }

var errNoDeployments = errors.New("the name to give is your deployment's, as Azure's portal shows it: Azure lists only what the region offers")

func (c *Client) list(ctx context.Context, base string) (models []listed, err error) {
	if c.origin == "azure" {
		return nil, errNoDeployments
	}
	query := url.Values{}
	if c.learned().has(anthropicHeaders) {
		query.Set("limit", "1000")
	}
	for range maxPages {
		var page struct {
			Data    []listed
			HasMore bool   `json:"has_more"`
			LastID  string `json:"last_id"`
		}
		err = c.fetch(ctx, strings.TrimSuffix(base+"/models?"+query.Encode(), "?"), nil, &page)
		for _, m := range page.Data {
			m.ID = strings.TrimPrefix(m.ID, "models/") // Gemini's are asked for without it
			models = append(models, m)
		}
		if err != nil || !page.HasMore || page.LastID == query.Get("after_id") {
			break
		}
		query.Set("after_id", page.LastID)
	}
	return models, err
}

// Models asks the server which models it has, and returns their names sorted.
func (c *Client) Models(ctx context.Context) ([]string, error) {
	models, err := c.list(ctx, c.BaseURL())
	if errors.Is(err, errNoDeployments) {
		return nil, err
	}
	if err != nil {
		f := failureOf(err)
		if names := catalog.Names(c.builtin.catalog); c.builtin.subscription && f.status == http.StatusNotFound && names != nil {
			return names, nil // the plan has no list
		}
		f.words = excerpt(c.redact(f.words))
		return nil, c.explain(f)
	}
	var names []string
	for _, m := range models {
		if m.ID != "" {
			names = append(names, m.ID)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// learnCapabilities takes in what Anthropic's list says of the model.
func (c *Client) learnCapabilities(m listed) {
	if m.MaxTokens > 0 {
		c.statedOutput.Store(int64(m.MaxTokens))
	}
	if types := m.Capabilities.Thinking.Types; types["adaptive"].Supported {
		c.habits.Or(uint64(adaptiveThinking))
	} else if types["enabled"].Supported {
		c.habits.Or(uint64(budgetThinking))
	}
	var levels []string
	for _, level := range []string{"low", "medium", "high", "xhigh", "max"} {
		var effort capability
		if json.Unmarshal(m.Capabilities.Effort[level], &effort) == nil && effort.Supported {
			levels = append(levels, level)
		}
	}
	if levels != nil {
		c.listedEfforts.Store(&levels)
	}
}

func (c *Client) among(models []listed) listed {
	if i := slices.IndexFunc(models, func(m listed) bool { return m.ID == c.model }); i >= 0 {
		return models[i]
	}
	return listed{}
}
