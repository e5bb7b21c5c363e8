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
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/sys"
)

const (
	maxErrorBody = 64 << 10
	// drainTime is how long a finished response may take to end, so that its connection can be used again.
	drainTime = 50 * time.Millisecond
	// usageGrace is how long the token counts may trail a finished reply.
	usageGrace = 3 * time.Second
)

var (
	errSilent      = errors.New("the server went silent")
	errClosedEarly = errors.New("the connection closed before the reply was complete")
)

// exchange is one request and its response, and the HTTP client that go-openai sees. It adds what that library
// lacks: more fields, a history that is encoded only once, a timeout on silence, and a refusal's headers.
type exchange struct {
	client  *Client
	ctx     context.Context
	cancel  context.CancelCauseFunc
	payload payload
	draft   *draft

	// sent is set once the request has got past go-openai's own checks.
	sent       bool
	connection atomic.Pointer[httptrace.GotConnInfo]
	idle       time.Duration
	watchdog   *time.Timer
	response   io.ReadCloser
	events     eventFilter
}

// attempt makes one request, and leaves as much of the reply as came in d.
func (c *Client) attempt(ctx context.Context, req agent.Request, s settings, d *draft) *failure {
	x := &exchange{client: c, payload: c.compose(req, s), draft: d, idle: c.options.IdleTimeout}
	x.connection.Store(&httptrace.GotConnInfo{})
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(conn httptrace.GotConnInfo) { x.connection.Store(&conn) }})
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	x.watchdog = time.AfterFunc(x.idle, func() { x.cancel(errSilent) })
	defer x.end()
	w := s.wire()
	next, err := w.send(x)
	if err != nil {
		return x.failure(err)
	}
	for !d.closed {
		event, err := next()
		if err != nil {
			if d.finish != "" || x.events.done {
				break
			}
			if errors.Is(err, io.EOF) {
				err = errClosedEarly
			}
			return x.failure(err)
		}
		// What is cut after the finish reason is only the token counts.
		if f := w.read(d, event); f != nil && (f.kind != dropped || d.finish == "") {
			return f
		}
		if d.size > maxReply || len(d.calls) > maxCalls {
			return tooLarge()
		}
		if d.finish != "" {
			x.idle = min(x.idle, usageGrace)
		}
	}
	d.events.flush()
	x.drain()
	return d.conclude()
}

// openAI returns a client that sends through x.
func (x *exchange) openAI() *openai.Client {
	config := openai.DefaultConfig(x.client.key)
	config.BaseURL, config.HTTPClient = x.client.BaseURL(), x
	return openai.NewClientWithConfig(config)
}

// Do implements [openai.HTTPDoer]. The body of req is the payload's head, which Do completes.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	head, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	body, err := x.payload.body(head, x.client.extra)
	if err != nil {
		return nil, err
	}
	req.GetBody = func() (io.ReadCloser, error) {
		pieces := net.Buffers(slices.Clone(body))
		return io.NopCloser(&pieces), nil
	}
	req.Body, _ = req.GetBody()
	req.ContentLength = int64(length(body))
	req.Header["Idempotency-Key"] = nil // never sent: it lets net/http replace a kept connection that proves dead
	x.sent = true
	resp, err := x.client.do(req)
	if err != nil {
		return nil, err
	}
	x.response = resp.Body
	x.events.lines = bufio.NewScanner(flushingReader{events: &x.draft.events, source: &gatherer{source: x}})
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
	x.draft.events.flush()
}

func (x *exchange) failure(err error) *failure {
	if errors.Is(context.Cause(x.ctx), errSilent) {
		return &failure{words: fmt.Sprintf("the server sent nothing for %v", x.idle), kind: dropped}
	}
	if !x.sent {
		return &failure{words: err.Error()}
	}
	f := failureOf(err)
	unanswered := x.connection.Load().Reused && !x.events.started && !errors.Is(err, errClosedEarly)
	f.deadConnection = f.kind == dropped && (unanswered || errors.Is(err, net.ErrClosed))
	return f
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
	case badCertificate:
		f.kind = untrusted
	case errors.Is(err, http.ErrSchemeMismatch):
		f.kind = fatal
	case badName || sys.IsRefused(err):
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
