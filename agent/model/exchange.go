package model

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/sashabaranov/go-openai"
)

const (
	maxErrorBody = 64 << 10
	// drainTime is how long a finished response may take to end, so that its connection can be used again.
	drainTime = 50 * time.Millisecond
)

var errSilent = errors.New("the server went silent")

// exchange is one request and its response, and the HTTP client that go-openai sees. It adds what
// that library lacks: a body with any fields, a timeout on silence, and a refusal's headers.
type exchange struct {
	client *Client
	ctx    context.Context
	cancel context.CancelCauseFunc
	body   [][]byte

	idle     time.Duration
	watchdog *time.Timer
	response io.ReadCloser
	events   eventFilter
}

func (c *Client) newExchange(ctx context.Context, body [][]byte) *exchange {
	x := &exchange{client: c, body: body, idle: c.options.IdleTimeout}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	x.watchdog = time.AfterFunc(x.idle, func() { x.cancel(errSilent) })
	return x
}

type rawStream interface{ RecvRaw() ([]byte, error) }

// open starts the stream. The requests are empty because Do supplies the body.
func (x *exchange) open(h habits) (rawStream, error) {
	config := openai.DefaultConfig(x.client.key)
	config.BaseURL, config.HTTPClient = x.client.BaseURL(), x
	api := openai.NewClientWithConfig(config)
	if h.has(useResponses) {
		return api.CreateResponseStream(x.ctx, openai.CreateResponseRequest{})
	}
	return api.CreateChatCompletionStream(x.ctx, openai.ChatCompletionRequest{})
}

// Do implements [openai.HTTPDoer].
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	req.GetBody = func() (io.ReadCloser, error) {
		pieces := net.Buffers(slices.Clone(x.body))
		return io.NopCloser(&pieces), nil
	}
	req.Body, _ = req.GetBody()
	req.ContentLength = int64(length(x.body))
	req.Header["Idempotency-Key"] = nil // never sent: it lets net/http replace a kept connection that proves dead
	resp, err := x.client.do(req)
	if err != nil {
		return nil, err
	}
	x.response = resp.Body
	x.events.lines = bufio.NewScanner(&gatherer{source: x})
	x.events.lines.Buffer(nil, maxReply)
	resp.Body = io.NopCloser(&x.events)
	return resp, nil
}

// Read reads the response. Silence is timed only here, so a slow reader is not taken for a slow server.
func (x *exchange) Read(p []byte) (int, error) {
	x.watchdog.Reset(x.idle)
	defer x.watchdog.Stop()
	return x.response.Read(p)
}

func (x *exchange) drain() {
	x.watchdog.Reset(drainTime)
	_, _ = io.Copy(io.Discard, x.response) // at worst the connection is not used again
}

func (x *exchange) end() {
	x.watchdog.Stop()
	if x.response != nil {
		_ = x.response.Close()
	}
	x.cancel(nil)
}

func (x *exchange) failure(err error) *failure {
	if errors.Is(context.Cause(x.ctx), errSilent) {
		return &failure{words: fmt.Sprintf("the server sent nothing for %v", x.idle), kind: dropped}
	}
	return failureOf(err)
}

// failureOf sorts the errors of the network by whether they may pass.
func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	f := &failure{words: err.Error(), kind: dropped}
	_, badName := errors.AsType[*net.DNSError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case badCertificate || errors.Is(err, http.ErrSchemeMismatch):
		f.kind = fatal
	case badName || errors.Is(err, syscall.ECONNREFUSED):
		f.kind = unreachable
	}
	return f
}

// do sends req to the provider, and returns any status but success as a *failure.
func (c *Client) do(req *http.Request) (*http.Response, error) {
	c.addHeaders(req)
	resp, err := (&http.Client{CheckRedirect: stayOnHost}).Do(req)
	if err != nil || resp.StatusCode < http.StatusMultipleChoices {
		return resp, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status speaks for a cut body
	return nil, refusal(resp.StatusCode, resp.Header, body)
}

// stayOnHost keeps the key and the conversation from going anywhere but where the user sent them.
func stayOnHost(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.URL.Host != first.URL.Host || next.URL.Scheme != first.URL.Scheme || next.Method != first.Method || len(via) > 5 {
		return &failure{kind: fatal, words: fmt.Sprintf("the server redirects to %s://%s%s. If that is right, correct the base URL",
			next.URL.Scheme, next.URL.Host, next.URL.Path)}
	}
	return nil
}
