// Package model turns "provider:name" into an [agent.Model] that speaks Chat Completions, Responses
// or Messages, retries what is transient, and learns each server's habits from its refusals.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/model/internal/catalog"
)

const (
	defaultWindow = 128_000
	defaultIdle   = 10 * time.Minute
	smallModel    = 4_000_000_000
	// A shorter key is a placeholder, and hiding it would garble ordinary words.
	minSecret = 6
)

// ErrNoKey is why [Open] fails for a provider whose key is not set.
var ErrNoKey = errors.New("no key")

// Options adjust [Open]. The zero value works.
type Options struct {
	// Providers adds providers. One with a built-in's name overrides only the fields that it sets.
	Providers map[string]Provider
	// Effort is the reasoning effort, in the provider's own words.
	Effort string
	// Window is the context window in tokens. Zero leaves it to be learned.
	Window int
	// IdleTimeout is how long the server may stay silent before a retry. The default is ten minutes.
	IdleTimeout time.Duration
	// Getenv defaults to [os.Getenv].
	Getenv func(string) string
}

// Client is one model at one provider. It is safe for concurrent use.
type Client struct {
	model    string
	provider Provider
	builtin  builtin
	// known is what the catalogue says of the model. What the server or the user says wins over it.
	known catalog.Model
	// origin marks native data, which goes back only to where it came from.
	origin  string
	base    *url.URL
	key     string
	secrets []string
	extra   map[string]json.RawMessage
	options Options
	// firstWait is the pause before the first retry. Each later one doubles.
	firstWait time.Duration

	// guessed are the habits that once ended a refusal which named no cause. A second time makes them habits.
	habits, guessed atomic.Uint64
	// The window that the server advertises, and the one that it named in a refusal.
	advertised, enforced atomic.Int64
	// The output limit that the server has stated, and the one that a long thought has needed.
	statedOutput, raisedOutput atomic.Int64
	listedEfforts              atomic.Pointer[[]string]
	// toolless is set if the server says that its chat template cannot hold tools, and askedTemplate once it has had its say.
	toolless, askedTemplate atomic.Bool
	// parameters is the model's size, if the server has told it.
	parameters atomic.Int64
	warned     sync.Map
	encodings  encodings
}

// Open returns the model called name, which is "provider:model" or, for the server that
// OPENAI_BASE_URL names, just "model". It does no I/O, so its errors all mean wrong configuration.
// "provider:" gives a client that can only list models.
func Open(name string, o Options) (*Client, error) {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	if o.Window < 0 || o.IdleTimeout < 0 {
		return nil, errors.New("the context window and the idle timeout cannot be negative")
	}
	if name == "" {
		return nil, errors.New("no model is named: give one as PROVIDER:NAME")
	}
	o.IdleTimeout = cmp.Or(o.IdleTimeout, defaultIdle)
	provider, model, split := strings.Cut(name, ":")
	own, added := o.Providers[provider]
	_, known := builtins()[provider]
	bare := !split || !known && !added
	if bare {
		provider, model, own = "openai", name, Provider{}
		if AddressOf("OPENAI_API_KEY", o.Getenv) == "" {
			own = o.Providers[provider]
		}
	}
	b := locate(provider, own, o.Getenv)
	c := &Client{model: model, provider: own.over(b.provider(o.Getenv)), origin: provider, builtin: b,
		options: o, firstWait: 250 * time.Millisecond}
	keyRequired := model != "" && (b.hosted && own.BaseURL == "" || own.APIKeyEnv != "")
	if err := cmp.Or(c.setURL(), c.setCredentials(keyRequired), c.setBody(b.habits)); err != nil {
		if bare && b.hosted && c.key == "" {
			err = fmt.Errorf("%w, or name another provider, as in deepseek:NAME or ollama:NAME", err)
		}
		return nil, fmt.Errorf("model %q: %w", name, err)
	}
	c.known = b.lookUp(model, c.learned())
	c.habits.Or(uint64(c.habitsHere()))
	if provider == "openai" || b.url != builtins()[provider].url && provider != "azure" {
		c.origin = c.base.Host // the environment can point this name at any server
	}
	return c, nil
}

func (c *Client) setURL() (err error) {
	if c.provider.BaseURL == "" {
		return fmt.Errorf("set base_url under [providers.%s]", c.origin)
	}
	c.base, err = url.Parse(c.provider.BaseURL)
	if err != nil || c.base.Host == "" || c.base.Scheme != "http" && c.base.Scheme != "https" {
		// The URL may hold a password, so it is not repeated.
		return errors.New("the base URL must look like https://host/v1 or http://localhost:8000/v1")
	}
	for _, endpoint := range []string{"/", "/chat/completions", "/responses", "/messages"} {
		c.base.Path = strings.TrimSuffix(c.base.Path, endpoint)
	}
	password, _ := c.base.User.Password()
	c.secrets = append(c.secrets, password)
	return nil
}

func (c *Client) setCredentials(keyRequired bool) error {
	env := c.provider.APIKeyEnv
	if strings.ContainsFunc(env, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		return errors.New("api_key_env must be the name of an environment variable, not the key itself")
	}
	if env != "" {
		c.key = strings.TrimSpace(c.options.Getenv(env))
	}
	if c.key == "" && keyRequired {
		return fmt.Errorf("%w: set %s", ErrNoKey, env)
	}
	if strings.ContainsFunc(c.key, notVisibleASCII) {
		return fmt.Errorf("%s holds a space or another character that no key has: copy the key again", env)
	}
	c.secrets = append(c.secrets, c.key)
	if env == anthropicToken || env == "ANTHROPIC_API_KEY" {
		c.provider.Headers = withCustomHeaders(c.provider.Headers, c.options.Getenv)
	}
	for name, value := range c.provider.Headers {
		if name == "" || strings.ContainsFunc(name, notVisibleASCII) || strings.ContainsAny(name, `"(),/:;<=>?@[\]{}`) ||
			strings.ContainsFunc(value, unicode.IsControl) {
			return fmt.Errorf("the header %q cannot be sent: its name or value holds a forbidden character", name)
		}
		if mentions(name, "auth", "key", "token", "secret") {
			c.secrets = append(c.secrets, strings.TrimPrefix(value, "Bearer "))
		}
	}
	c.secrets = slices.DeleteFunc(c.secrets, func(s string) bool { return len(s) < minSecret })
	return nil
}

func notVisibleASCII(r rune) bool { return r <= ' ' || r > '~' }

func (c *Client) setBody(h habits) error {
	h &^= useResponses | useMessages
	switch c.provider.API {
	case "chat":
	case "messages":
		h |= useMessages
	case "responses":
		h |= useResponses
	default:
		return fmt.Errorf(`api is %q, but must be "chat", "responses" or "messages"`, c.provider.API)
	}
	switch c.provider.Tools {
	case "text":
		h |= textTools
	case "", "native":
	default:
		return fmt.Errorf(`tools is %q, but must be "native" or "text"`, c.provider.Tools)
	}
	c.habits.Store(uint64(h | habitsOf(c.model)))
	c.extra = map[string]json.RawMessage{}
	for name, value := range c.provider.ExtraBody {
		if slices.Contains([]string{"model", "messages", "input", "tools"}, name) {
			return fmt.Errorf("extra_body cannot set %q", name)
		}
		if _, err := json.Marshal(value); err != nil {
			return fmt.Errorf("extra_body.%s: %w", name, err)
		}
		c.extra[name] = encode(value)
	}
	if c.usersLimit() > 0 {
		c.habits.Or(uint64(noLimit))
	}
	return nil
}

// learned returns the habits that are known so far.
func (c *Client) learned() habits { return habits(c.habits.Load()) }

// SupportsSchema reports whether the server can hold an answer to [agent.Request.Schema] and still call tools.
func (c *Client) SupportsSchema() bool { return c.learned().has(takesSchema) }

// IsSmall reports whether the model has under four billion parameters, as [Provider.Small] or [Client.Discover] has it.
func (c *Client) IsSmall() bool {
	if c.provider.Small != nil {
		return *c.provider.Small
	}
	parameters := c.parameters.Load()
	return parameters > 0 && parameters < smallModel
}

// Window returns the context window in tokens: [Options.Window], else what the server has said, else the catalogue's, else 128,000.
func (c *Client) Window() int { return cmp.Or(c.knownWindow(), defaultWindow) }

func (c *Client) knownWindow() int {
	window := cmp.Or(int(c.enforced.Load()), int(c.advertised.Load()), c.known.Window)
	if len(c.known.Tiers) > 1 { // past this step every token costs more
		window = min(window, c.known.Tiers[1].Above)
	}
	return cmp.Or(c.options.Window, window)
}

// KeyEnv names the environment variable that the key is read from, if there is one.
func (c *Client) KeyEnv() string { return c.provider.APIKeyEnv }

// BaseURL returns where requests go, without any credentials.
func (c *Client) BaseURL() string { return c.base.Scheme + "://" + c.base.Host + c.base.Path }

func (c *Client) addHeaders(req *http.Request) {
	req.URL.User = c.base.User
	req.URL.RawQuery = strings.Trim(c.base.RawQuery+"&"+req.URL.RawQuery, "&")
	req.Header.Set("User-Agent", "cairn")
	h := c.learned()
	anthropic := h.has(useMessages) || strings.HasSuffix(req.URL.Path, "/messages") || h.has(anthropicHeaders) && req.Method == http.MethodGet
	if anthropic {
		req.Header.Set("Anthropic-Version", "2023-06-01")
	}
	anthropic = anthropic && c.provider.APIKeyEnv != anthropicToken // a token is only ever a bearer's
	if c.key != "" && anthropic {
		req.Header.Set("X-Api-Key", c.key)
	}
	if c.key != "" && (!anthropic || !h.has(anthropicHeaders)) { // other servers of the Messages wire may read either header
		req.Header.Set("Authorization", "Bearer "+c.key)
	}
	for name, value := range c.provider.Headers {
		req.Header.Set(name, value)
	}
}

// redact hides the credentials in text, which servers like to quote.
func (c *Client) redact(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "[key]")
	}
	if c.base.RawQuery != "" {
		text = strings.ReplaceAll(text, "?"+c.base.RawQuery, "")
	}
	return text
}

// Name is a model that is opened with the default [Options], such as Name("deepseek:deepseek-flash").
type Name string

// Resolve opens the model. [agent.New] calls it.
func (n Name) Resolve() (agent.Model, error) {
	c, err := Open(string(n), Options{})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Generate opens the model for this one call.
func (n Name) Generate(ctx context.Context, req agent.Request) (agent.Message, error) {
	m, err := n.Resolve()
	if err != nil {
		return agent.Message{}, err
	}
	return m.Generate(ctx, req)
}
