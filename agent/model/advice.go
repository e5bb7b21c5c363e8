package model

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// explain adds what to do next to the server's own words.
func (c *Client) explain(f *failure) error {
	if advice := c.advice(f); advice != "" {
		return fmt.Errorf("%w\n%s", f, advice)
	}
	return f
}

func (c *Client) advice(f *failure) string {
	switch {
	case f.quotaSpent():
		return "The plan's quota is spent for now: wait until it resets, or choose another model."
	case f.outOfCredit() && c.builtin.codingPlan != "":
		return fmt.Sprintf("The account is out of credit or quota: top it up. If the key is a coding plan's, use %s:%s instead.", c.builtin.codingPlan, c.model)
	case f.outOfCredit():
		return "The account is out of credit or quota: top it up, or choose another model."
	case f.outsidePlan():
		return "Your plan does not include this model: choose another, or change the plan."
	case f.regionRefused():
		return "The provider does not serve the region that the request came from. Choose another provider."
	case f.filtered():
		return "The provider's content filter refused the request. Put it in other words, take the text back with rewind, or choose another model."
	case f.kind == outOfOutput:
		return "Lower --effort, or raise max_tokens in this provider's extra_body. A local server may need a larger window."
	case f.allowedOutput() > 0:
		return fmt.Sprintf("Set max_tokens to %d or less in this provider's extra_body.", f.allowedOutput())
	case f.wait > maxWait:
		return fmt.Sprintf("The server asks for a wait of %v: come back then, or choose another model.", f.wait.Round(time.Second))
	case f.lacksTools():
		return "The server or the model cannot call tools. Start llama-server with --jinja, or vLLM with " +
			`--enable-auto-tool-choice and --tool-call-parser, or set tools = "text" for this provider.`
	case f.clientRefused():
		return "This plan admits only the clients on its list, and cairn does not pose as one of them. Ask the provider to admit cairn, or use a key that is billed by the token."
	case f.aboutKey():
		return c.keyAdvice()
	case f.kind == untrusted:
		return "If your company has its own certificate authority, name its PEM file in SSL_CERT_FILE, or its folder in SSL_CERT_DIR. On macOS, add it to the keychain."
	case f.status == http.StatusProxyAuthRequired || mentions(f.words, "proxyconnect", "socks connect", "proxy authentication"):
		return "The proxy failed: check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY."
	case f.kind == unreachable && c.base.Scheme == "https":
		return fmt.Sprintf("Check that %s can be reached from here. If you need a proxy, set HTTPS_PROXY.", c.BaseURL())
	case f.kind == unreachable:
		return fmt.Sprintf("Check that a server is running at %s.", c.BaseURL())
	case f.kind == foreign || f.status == http.StatusNotFound || f.status == http.StatusMethodNotAllowed:
		return c.addressAdvice()
	case f.retries() > 0:
		return "Try again later, or choose another model."
	}
	return ""
}

func (c *Client) addressAdvice() string {
	advice := fmt.Sprintf("Check the model's name and the base URL, %s.", c.BaseURL())
	if c.base.Path == "" || c.learned().has(useMessages) && !strings.HasSuffix(c.base.Path, "/v1") {
		advice += " Most base URLs end in /v1."
	}
	return advice
}

func (c *Client) keyAdvice() string {
	switch {
	case c.KeyEnv() == "":
		return "No key was sent: set api_key_env for this provider."
	case c.key == "":
		return fmt.Sprintf("No key was sent: set %s.", c.KeyEnv())
	case c.builtin.codingPlan != "":
		return fmt.Sprintf("Check the key in %s, and that it is meant for %s. A coding plan's key goes with %s.", c.KeyEnv(), c.base.Host, c.builtin.codingPlan)
	}
	return fmt.Sprintf("Check the key in %s, and that it is meant for %s.", c.KeyEnv(), c.base.Host)
}

// explainName adds the server's own list to its refusal of a model's name.
func (c *Client) explainName(ctx context.Context, f *failure) error {
	names, _ := c.Models(ctx) // the refusal is the error to report
	if len(names) == 0 {
		return fmt.Errorf("%w\n%s", f, c.addressAdvice())
	}
	return fmt.Errorf("%w\nThe server has: %s", f, excerpt(c.redact(strings.Join(names, ", "))))
}
