package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// streamPatience is how long a connection waits for the stream on which a server tells of changes.
const streamPatience = time.Second

var (
	errExpired = errors.New("it no longer knows this session")
	errLogin   = errors.New("it answers 401 Unauthorized. Check its headers, or sign in with cairn mcp login")
)

func dial(server Server) (link, error) {
	c, err := newCaller(server)
	if err != nil {
		return link{}, err
	}
	client := &http.Client{Transport: c}
	l := link{&sdk.StreamableClientTransport{Endpoint: c.endpoint(), HTTPClient: client, MaxEventSize: maxMessage}, func(err error) error { return err }}
	if server.SSE {
		l.transport = &sdk.SSEClientTransport{Endpoint: c.endpoint(), HTTPClient: client, MaxEventSize: maxMessage}
	}
	return l, nil
}

// caller adds the headers, the query and the token to the requests for one server. Added this late, a
// key in them reaches neither an error message nor the target of a redirect elsewhere.
type caller struct {
	Server
	address *url.URL
}

func newCaller(server Server) (caller, error) {
	address, err := url.Parse(server.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return caller{}, errors.New("its url must start with http:// or https://")
	}
	return caller{server, address}, nil
}

func (c caller) endpoint() string {
	endpoint := *c.address
	endpoint.RawQuery = ""
	return endpoint.String()
}

func (c caller) RoundTrip(request *http.Request) (*http.Response, error) {
	switch {
	case request.URL.Scheme != c.address.Scheme || request.URL.Host != c.address.Host:
		return http.DefaultTransport.RoundTrip(request)
	case request.Method == http.MethodGet && !c.SSE && request.Header.Get("Last-Event-ID") == "":
		return c.openStream(request), nil
	}
	response, err := c.signedIn(request)
	if err == nil && request.Header.Get("Mcp-Session-Id") != "" && hasExpired(response) {
		return nil, errors.Join(errExpired, response.Body.Close())
	}
	return response, err
}

// signedIn sends a request with the stored token, which it renews if the server takes it no more.
func (c caller) signedIn(request *http.Request) (*http.Response, error) {
	refused := ""
	for range 2 {
		token, err := c.accessToken(request.Context(), refused)
		if err != nil {
			return nil, err
		}
		response, err := c.send(request, token)
		if err != nil || response.StatusCode != http.StatusUnauthorized {
			return response, err
		}
		_ = response.Body.Close()
		refused = token
		if token == "" {
			break
		}
	}
	return nil, errLogin
}

func (c caller) send(original *http.Request, token string) (response *http.Response, err error) {
	request := original.Clone(original.Context())
	if original.GetBody != nil {
		if request.Body, err = original.GetBody(); err != nil {
			return nil, err
		}
	}
	request.URL.RawQuery = cmp.Or(request.URL.RawQuery, c.address.RawQuery)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for name, value := range c.Headers {
		request.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// openStream answers that there is no stream, if the server is slow or fails to give one. Calls work without it.
func (c caller) openStream(request *http.Request) *http.Response {
	ctx, cancel := context.WithCancel(request.Context())
	late := time.AfterFunc(streamPatience, cancel)
	response, err := c.signedIn(request.WithContext(ctx))
	if late.Stop() && err == nil && response.StatusCode < http.StatusBadRequest {
		return response
	}
	cancel()
	if err == nil {
		_ = response.Body.Close()
	}
	return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Header: http.Header{}, Request: request}
}

// hasExpired knows the 404 of the protocol, and the 400 that many servers send in its place.
func hasExpired(response *http.Response) bool {
	if response.StatusCode != http.StatusBadRequest {
		return response.StatusCode == http.StatusNotFound
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // what came is all that there is to go by
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	body = bytes.ToLower(body)
	return bytes.Contains(body, []byte("session id")) || bytes.Contains(body, []byte("not initialized"))
}
