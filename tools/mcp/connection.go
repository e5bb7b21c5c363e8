package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/tools/sys"
)

// handshakeVersion is the last version that begins with initialize. It is tried first, since older
// servers exit or fall silent at a method that they do not know, while newer ones answer with an error.
const handshakeVersion = "2025-11-25"

var errSilent = errors.New("it did not answer")

// connection is one session with a server.
type connection struct {
	link    link
	session *sdk.ClientSession
	// explain words an error with no secret in it.
	explain func(error) string
	changed chan struct{} // the server's lists
	ended   chan error
}

// connect tries each way in which the server may speak. The error is that of the first.
func (p *Pool) connect(ctx context.Context, server Server) (*connection, error) {
	c, first := p.handshake(ctx, server, handshakeVersion)
	err := first
	if _, answered := errors.AsType[*jsonrpc.Error](err); answered && server.URL == "" || server.URL != "" && isRefusal(ctx, err) {
		c, err = p.handshake(ctx, server, "")
	}
	if server.URL != "" && !server.SSE && isRefusal(ctx, err) {
		server.SSE = true
		c, err = p.handshake(ctx, server, handshakeVersion)
	}
	if err != nil {
		return nil, first
	}
	return c, nil
}

// isRefusal reports whether a server over HTTP was reached, and took no part in the handshake.
func isRefusal(ctx context.Context, err error) bool {
	_, unreachable := errors.AsType[*net.OpError](err)
	return err != nil && ctx.Err() == nil && !unreachable && !errors.Is(err, errLogin)
}

func (p *Pool) handshake(ctx context.Context, server Server, version string) (c *connection, err error) {
	c = &connection{changed: make(chan struct{}, 1), ended: make(chan error, 1)}
	if server.URL != "" {
		c.link, err = dial(server)
	} else {
		c.link, err = p.spawn(server)
	}
	if err != nil {
		return nil, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "cairn", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{},
		ToolListChangedHandler:   func(context.Context, *sdk.ToolListChangedRequest) { c.noteChange() },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { c.noteChange() }})
	c.session, err = client.Connect(ctx, c.link.transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("%w within %v", errSilent, p.timeout)
	case errors.Is(err, errLogin):
		err = errLogin
	case server.URL == "" && isBroken(err):
		err = errors.New("it ended before it answered")
	}
	if err != nil {
		return nil, c.link.close(err)
	}
	go func() { c.drop(c.session.Wait()) }()
	return c, nil
}

func (c *connection) noteChange() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// drop gives the connection up. why may be nil.
func (c *connection) drop(why error) {
	stopped := errors.New("it has stopped")
	if why != nil && !errors.Is(why, io.EOF) {
		stopped = fmt.Errorf("%w: %w", stopped, why)
	}
	select {
	case c.ended <- stopped:
	default:
	}
}

// awaitChange returns nil when the server's lists have changed, and otherwise why the connection is over.
func (c *connection) awaitChange(ctx context.Context) error {
	select {
	case <-c.changed:
		return nil
	case err := <-c.ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// isBroken tells the failure of a connection from that of one request.
func isBroken(err error) bool {
	_, unreachable := errors.AsType[*net.OpError](err)
	return unreachable || errors.Is(err, sdk.ErrConnectionClosed) || errors.Is(err, io.EOF) || sys.IsBrokenPipe(err)
}

func (c *connection) close(why error) error {
	within(closeTimeout/2, func() { _ = c.session.Close() }) // it has ended either way
	return c.link.close(why)
}
