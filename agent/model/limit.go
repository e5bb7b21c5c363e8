package model

import (
	"cmp"
	"net/http"
	"strconv"
)

const (
	// usualLimit is enough for nearly any reply, and raisedLimit for nearly any thought before it.
	usualLimit, raisedLimit = 8192, 32_000
	// leastLimit is the smallest output limit that is worth a request.
	leastLimit = 1000
)

var (
	limitFields = []string{"max_tokens", "max_completion_tokens", "max_output_tokens"}
	namedOutput = lazily(`(?i)max_?(?:completion_|output_?)?tokens.*?(?:\[1, ?|at most |: \d+ > |or equal to \W?|<= ?|maximum value is \W?)(\d{3,})`)
	affordable  = lazily(`can only afford (\d+)`)
)

// mostOutput is the most that the model can write in one reply, or zero if that is not known.
func (c *Client) mostOutput() int { return cmp.Or(int(c.statedOutput.Load()), c.known.Output) }

// firstLimit returns the output limit to ask for, which is zero where the server's own default does as well.
// Servers count it against the window, so it stays within the fifth that compaction leaves free.
func (c *Client) firstLimit(h habits) int {
	if limit := c.usersLimit(); limit > 0 {
		return limit
	}
	most, raised := c.mostOutput(), int(c.raisedOutput.Load())
	if raised == 0 && !h.has(useMessages) && (most == 0 || h.has(useResponses|routed)) {
		return 0
	}
	limit := min(max(c.Window()/5, usualLimit, raised), c.Window()/2)
	return min(limit, cmp.Or(most, limit))
}

// usersLimit returns the output limit in extra_body, which cairn never changes.
func (c *Client) usersLimit() int {
	for _, field := range limitFields {
		if limit, err := strconv.Atoi(string(c.extra[field])); err == nil {
			return limit
		}
	}
	return 0
}

// higherLimit returns a limit for another attempt, after thinking has used up the last one, or zero if there is none.
func (c *Client) higherLimit(s settings, written int) int {
	reached := max(s.limit, written)
	limit := min(max(2*reached, raisedLimit), c.Window()/2)
	limit = min(limit, cmp.Or(c.mostOutput(), limit))
	if limit <= reached || c.usersLimit() > 0 || s.has(noLimit) {
		return 0
	}
	return limit
}

// allowedOutput returns the output limit that a refusal names, or zero: the model's own, or what the balance can pay for.
func (f *failure) allowedOutput() int {
	pattern := namedOutput
	if f.status == http.StatusPaymentRequired {
		pattern = affordable
	}
	match := pattern().FindStringSubmatch(f.words)
	if match == nil || f.kind != refused || mentions(f.words, "context length", "context limit", "context window") {
		return 0
	}
	allowed, _ := strconv.Atoi(match[1])
	return allowed
}
