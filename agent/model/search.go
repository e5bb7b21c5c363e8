package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cairn/cairn/agent"
)

const (
	searchTimeout = 2 * time.Minute
	searchResults = 8
	// What one search costs in US dollars, apart from its tokens.
	serverSearchPrice, glmSearchPrice = 0.01, 0.01
)

// Found is what a search of the web has given.
type Found struct {
	// Answer is what the provider's model makes of the pages, if it was asked.
	Answer string
	Pages  []Page
	// Usage is set after an error too, if the search was billed.
	Usage agent.Usage
}

// Page is one result.
type Page struct{ Title, URL, Text string }

// Search searches the web.
type Search func(ctx context.Context, query string) (Found, error)

// WebSearch returns the provider's own search, or nil. Only its own address is known to have one.
func (c *Client) WebSearch() Search {
	switch c.builtin.maker {
	case "anthropic":
		return c.searchOnMessages(c.BaseURL(), serverSearchPrice)
	case "deepseek":
		return c.searchOnMessages(c.root()+"/anthropic/v1", 0)
	case "openai":
		return c.searchOnResponses
	case "kimi-coding":
		return c.searchAtKimi
	case "glm":
		return c.searchAtGLM("search_std")
	case "glm-intl":
		return c.searchAtGLM("search-prime")
	}
	if c.BaseURL() == "https://api.deepseek.com/anthropic/v1" {
		return c.searchOnMessages(c.BaseURL(), 0)
	}
	return nil
}

// SearchServer returns the MCP server that a plan searches the web with, and the key for it, if it has one.
func (c *Client) SearchServer() (address, key string) {
	if !strings.HasPrefix(c.builtin.maker, "glm-coding") {
		return "", ""
	}
	return c.base.Scheme + "://" + c.base.Host + "/api/mcp/web_search_prime/mcp", c.key
}

func (c *Client) postSearch(ctx context.Context, address string, body object, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	err := c.fetchWithin(ctx, address, body, answer)
	if err == nil {
		return nil
	}
	f := failureOf(err)
	f.words = excerpt(c.redact(f.words))
	return f
}

func searchOrder(query string) string {
	return "Search the web for the following, and say briefly what the pages say of it:\n" + query
}

// billed prices a side request's tokens and its searches.
func (c *Client) billed(d *draft, fees float64) agent.Usage {
	used := c.priced(d)
	used.Cost += fees
	return used
}

func (c *Client) searchOnMessages(base string, price float64) Search {
	return func(ctx context.Context, query string) (found Found, err error) {
		var reply struct {
			Content []struct {
				Type, Text string
				Content    json.RawMessage
			}
			Usage struct {
				messagesUsage
				Tools struct {
					Searches int `json:"web_search_requests"`
				} `json:"server_tool_use"`
			}
		}
		err = c.postSearch(ctx, base+"/messages", object{"model": c.model, "max_tokens": usualLimit,
			"messages": []object{{"role": "user", "content": searchOrder(query)}},
			"tools":    []object{{"type": "web_search_20250305", "name": "web_search", "max_uses": 3}}}, &reply)
		if err != nil {
			return found, err
		}
		var d draft
		d.countMessages(&reply.Usage.messagesUsage)
		found.Usage = c.billed(&d, price*float64(reply.Usage.Tools.Searches))
		err = errNotSearched
		for _, part := range reply.Content {
			var pages []Page
			switch {
			case part.Type == "text":
				found.Answer += part.Text
			case part.Type != "web_search_tool_result":
			case json.Unmarshal(part.Content, &pages) == nil:
				found.Pages, err = append(found.Pages, pages...), nil
			case err != nil:
				err = fmt.Errorf("the provider's search failed: %s", excerpt(string(part.Content)))
			}
		}
		return found, err
	}
}

var errNotSearched = errors.New("the provider answered without searching")

func (c *Client) searchOnResponses(ctx context.Context, query string) (found Found, err error) {
	var reply struct {
		Output []struct {
			Type    string
			Action  struct{ Type string }
			Content []struct {
				Text        string
				Annotations []Page
			}
		}
		Usage *usage
	}
	err = c.postSearch(ctx, c.BaseURL()+"/responses", object{"model": c.model, "store": false, "input": searchOrder(query),
		"tools": []object{{"type": "web_search"}}, "tool_choice": "required"}, &reply)
	if err != nil {
		return found, err
	}
	searches := 0
	for _, item := range reply.Output {
		if item.Type == "web_search_call" && cmp.Or(item.Action.Type, "search") == "search" {
			searches++
		}
		for _, part := range item.Content {
			if item.Type == "message" {
				found.Answer, found.Pages = found.Answer+part.Text, append(found.Pages, part.Annotations...)
			}
		}
	}
	var d draft
	d.count(reply.Usage)
	found.Usage = c.billed(&d, serverSearchPrice*float64(searches))
	if searches == 0 {
		return found, errNotSearched
	}
	return found, nil
}

func (c *Client) searchAtKimi(ctx context.Context, query string) (found Found, err error) {
	var reply struct {
		Results []struct{ Title, URL, Snippet string } `json:"search_results"`
	}
	err = c.postSearch(ctx, c.BaseURL()+"/search", object{"text_query": query, "limit": searchResults, "enable_page_crawling": false, "timeout_seconds": 30}, &reply)
	for _, r := range reply.Results {
		found.Pages = append(found.Pages, Page{r.Title, r.URL, r.Snippet})
	}
	return found, err
}

func (c *Client) searchAtGLM(engine string) Search {
	return func(ctx context.Context, query string) (found Found, err error) {
		var reply struct {
			Results []struct{ Title, Link, Content string } `json:"search_result"`
		}
		err = c.postSearch(ctx, c.BaseURL()+"/web_search", object{"search_query": query, "search_engine": engine, "search_intent": false, "count": searchResults}, &reply)
		if err != nil {
			return found, err
		}
		found.Usage.Cost = glmSearchPrice
		for _, r := range reply.Results {
			found.Pages = append(found.Pages, Page{r.Title, r.Link, r.Content})
		}
		return found, nil
	}
}
