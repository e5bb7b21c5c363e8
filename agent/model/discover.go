package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	lookupTimeout = 10 * time.Second
	// roomyWindow is the window below which it is worth telling the user that Ollama could offer more.
	roomyWindow = 32_000
)

// toollessTemplate is worth saying because llama-server drops the tools without an error.
const toollessTemplate = "llama-server says that this model's chat template has no tools, so the model will not see any. " +
	`Remove tools = "native" from this provider, and cairn will describe them in the prompt.`

// fetch decodes the JSON at address into value, as far as its fields fit. A query makes it a POST.
func (c *Client) fetch(ctx context.Context, address string, query object, value any) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return c.fetchWithin(ctx, address, query, value)
}

func (c *Client) fetchWithin(ctx context.Context, address string, query object, value any) error {
	method, body := http.MethodGet, io.Reader(nil)
	if query != nil {
		method, body = http.MethodPost, bytes.NewReader(encode(query))
	}
	req, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	err = json.NewDecoder(io.LimitReader(resp.Body, maxReply)).Decode(value)
	if _, misfit := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !misfit {
		return &failure{kind: foreign, words: "the server's answer is not JSON"}
	}
	return nil
}

// Discover asks the server for the model's window, and returns any warnings that it has not given before.
// Ollama and LM Studio can tell only once the model is loaded, so call it again after the first reply.
func (c *Client) Discover(ctx context.Context) (warnings []string) {
	warnings = c.discover(ctx)
	if c.toolless.Load() && c.provider.Tools == "native" {
		warnings = append(warnings, toollessTemplate)
	}
	return slices.DeleteFunc(warnings, func(warning string) bool {
		_, given := c.warned.LoadOrStore(warning, true)
		return given
	})
}

func (c *Client) discover(ctx context.Context) (warnings []string) {
	var window int
	if !c.builtin.hosted {
		root := c.root()
		window = c.askLlama(ctx)
		if window > 0 {
			c.askSize(ctx)
		} else {
			window, warnings = c.ollamaWindow(ctx, root)
		}
		if window == 0 {
			models, _ := c.list(ctx, root+"/api/v0") // LM Studio's own list
			window = c.among(models).LoadedLength
		}
	}
	if window == 0 {
		models, _ := c.list(ctx, c.BaseURL()) // a server that will not say leaves the window unknown
		m := c.among(models)
		if c.learned().has(useMessages) {
			c.learnCapabilities(m)
		}
		window = cmp.Or(m.MaxModelLen, m.MaxInputTokens, m.ContextLength, m.ContextWindow, m.MaxContextLength)
	}
	if window <= 0 {
		return nil
	}
	c.advertised.Store(int64(window))
	if c.options.Window > window {
		warnings = append(warnings, fmt.Sprintf("The context window is set to %d tokens, but the server has only %d.", c.options.Window, window))
	}
	return warnings
}

// root is where a local server has its own pages.
func (c *Client) root() string { return strings.TrimSuffix(c.BaseURL(), "/v1") }

// askLlama learns whether llama-server's chat template can hold tools, and returns its window.
func (c *Client) askLlama(ctx context.Context) (window int) {
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Template struct {
			Tools *bool `json:"supports_tools"`
			Calls *bool `json:"supports_tool_calls"`
		} `json:"chat_template_caps"`
	}
	if err := c.fetch(ctx, c.root()+"/props", nil, &props); err != nil {
		if failureOf(err).status == http.StatusNotFound { // not llama-server
			c.askedTemplate.Store(true)
		}
		return 0
	}
	denied := func(can *bool) bool { return can != nil && !*can }
	if denied(props.Template.Tools) || denied(props.Template.Calls) {
		c.toolless.Store(true)
		if c.provider.Tools == "" {
			c.habits.Or(uint64(textTools))
		}
	}
	c.askedTemplate.Store(true)
	return props.Settings.Window
}

// askSize learns the size of the one model that llama-server answers with, whatever name it is asked for.
func (c *Client) askSize(ctx context.Context) {
	if models, _ := c.list(ctx, c.BaseURL()); len(models) == 1 { // without it the model counts as large
		c.parameters.Store(models[0].Meta.Parameters)
	}
}

// ollamaWindow believes the running model, not its description: Ollama drops what exceeds it without an error.
func (c *Client) ollamaWindow(ctx context.Context, root string) (window int, warnings []string) {
	var running struct {
		Models []struct {
			Name, Model string
			Window      int `json:"context_length"`
		}
	}
	_ = c.fetch(ctx, root+"/api/ps", nil, &running) // not Ollama
	for _, m := range running.Models {
		if name := cmp.Or(m.Name, m.Model); name == c.model || name == c.model+":latest" {
			window = m.Window
		}
	}
	if window == 0 || window >= roomyWindow {
		return window, nil
	}
	var shown struct {
		Info object `json:"model_info"`
	}
	_ = c.fetch(ctx, root+"/api/show", object{"model": c.model}, &shown) // it only adds to the warning
	warning := fmt.Sprintf("Ollama runs %s with a window of only %d tokens", c.model, window)
	for key, value := range shown.Info {
		if most, _ := value.(float64); strings.HasSuffix(key, ".context_length") && int(most) > window {
			warning += fmt.Sprintf(", though the model takes %d", int(most))
			break
		}
	}
	return window, []string{warning + ". Restart Ollama with a larger OLLAMA_CONTEXT_LENGTH."}
}
