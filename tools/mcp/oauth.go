package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/sys"
)

// renewTimeout is shorter than another process waits for the lock on the tokens.
const renewTimeout = 8 * time.Second

// grant is the stored result of a login, with what it takes to renew it.
type grant struct {
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Token        *oauth2.Token    `json:"token"`
	// Resource is what the token is for. An older login has none.
	Resource string `json:"resource,omitempty"`
}

// grantFile goes by the address, so that no other server gets a token by taking this one's name.
func (s Server) grantFile() string {
	return filepath.Join(s.TokenDir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(s.URL))))
}

func (s Server) loadGrant() (g grant, err error) {
	data, err := os.ReadFile(s.grantFile())
	if errors.Is(err, fs.ErrNotExist) {
		return g, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &g)
	}
	if err != nil {
		return g, fmt.Errorf("reading its login from %s: %w", s.grantFile(), err)
	}
	return g, nil
}

func (s Server) saveGrant(g grant) error {
	data, err := json.Marshal(g)
	if err = errors.Join(err, os.MkdirAll(s.TokenDir, 0o700)); err != nil {
		return err
	}
	return sys.Replace(s.grantFile(), data)
}

// accessToken returns "" if nobody has signed in. It renews a token that has run out, or that the
// server has refused. A refresh token may work only once, so processes take turns at that.
func (s Server) accessToken(ctx context.Context, refused string) (string, error) {
	if s.TokenDir == "" {
		return "", nil
	}
	usable := func(g grant) bool { return g.Token.Valid() && g.Token.AccessToken != refused }
	g, err := s.loadGrant()
	if err != nil || g.Token == nil {
		return "", err
	} else if usable(g) {
		return g.Token.AccessToken, nil
	}
	unlock, err := files.LockFolder(ctx, s.TokenDir)
	if err != nil {
		return "", err
	}
	defer unlock()
	g, err = s.loadGrant()
	if err != nil || g.Token == nil {
		return "", err
	} else if usable(g) {
		return g.Token.AccessToken, nil
	}
	return s.renew(ctx, g)
}

func (s Server) renew(ctx context.Context, g grant) (string, error) {
	if g.Token.RefreshToken == "" {
		return "", errLogin
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewTimeout) // an answer that is not stored loses the login
	defer cancel()
	// The library's own renewal cannot name the resource, but this takes any grant.
	config := clientcredentials.Config{ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Token.RefreshToken}}}
	if g.Resource != "" {
		config.EndpointParams.Set("resource", g.Resource)
	}
	token, err := config.Token(ctx)
	if refusal, is := errors.AsType[*oauth2.RetrieveError](err); is && refusal.Response.StatusCode < http.StatusInternalServerError {
		return "", errLogin
	} else if err != nil {
		return "", fmt.Errorf("renewing its login: %w", err)
	}
	token.RefreshToken = cmp.Or(token.RefreshToken, g.Token.RefreshToken)
	g.Token = token
	return token.AccessToken, s.saveGrant(g)
}

// Logout forgets the tokens that [Login] stored for a server, if there are any.
func Logout(server Server) error {
	server.URL = new(expansion).text(server.URL, nil)
	if err := os.Remove(server.grantFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Login signs in to a server with OAuth, and stores the tokens in its TokenDir. visit must bring the
// user to an address. Login then waits on this machine's loopback for their browser to come back.
func Login(ctx context.Context, server Server, visit func(address string)) error {
	variables := new(expansion)
	server, err := variables.server(server)
	if err != nil {
		return err
	} else if server.URL == "" || server.TokenDir == "" {
		return errors.New("only a server that has a url can be signed in to")
	}
	err = login(ctx, server, visit)
	if err != nil && ctx.Err() == nil {
		return errors.New(variables.explain(err))
	}
	return err
}

func login(ctx context.Context, server Server, visit func(address string)) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", server.CallbackPort))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	var resource string
	config := &auth.AuthorizationCodeHandlerConfig{RedirectURL: "http://" + listener.Addr().String() + "/callback",
		RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			page, err := url.Parse(args.URL)
			if err != nil || page.Scheme != "https" && page.Scheme != "http" {
				return nil, errors.New("its sign-in page is not a web address")
			}
			resource = page.Query().Get("resource")
			return awaitCode(ctx, listener, askingOffline(page), visit)
		}}
	if server.CallbackPort != 0 { // as Claude Code's users have registered it
		config.RedirectURL = fmt.Sprintf("http://localhost:%d/callback", server.CallbackPort)
	}
	if server.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "cairn", RedirectURIs: []string{config.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}}}
	} else {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: server.ClientID}
		if server.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: server.ClientSecret}
		}
	}
	config.NewTokenSource = func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		return oauth2.StaticTokenSource(token), server.saveGrant(grant{c.ClientID, c.ClientSecret, c.Endpoint.TokenURL, c.Endpoint.AuthStyle, token, resource})
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	request, response, err := challenge(ctx, server, `"method":"ping"`) //nolint:bodyclose // Authorize closes it
	if err == nil && response.Header.Get("WWW-Authenticate") == "" {
		// Some refuse only calls. No tool has this name, so nothing runs.
		request, response, err = challenge(ctx, server, `"method":"tools/call","params":{"name":"cairn sign-in"}`) //nolint:bodyclose // likewise
	}
	if err != nil {
		return err
	}
	request.URL = namedResource(ctx, request.URL, response.Header)
	return handler.Authorize(ctx, request, response)
}

// namedResource returns the server's address as its own metadata spells it, which the SDK insists on.
// That may lack a last slash or a query, or be a folder above, but is never another host's.
func namedResource(ctx context.Context, address *url.URL, refusal http.Header) *url.URL {
	const wellKnown = "/.well-known/oauth-protected-resource"
	origin, path := address.Scheme+"://"+address.Host, strings.TrimRight(address.EscapedPath(), "/")
	places := []string{origin + wellKnown + path, origin + wellKnown}
	challenges, _ := oauthex.ParseWWWAuthenticate(refusal.Values("WWW-Authenticate")) // the SDK reports a bad one
	for _, c := range challenges {
		if place := c.Params["resource_metadata"]; place != "" {
			places = []string{place}
		}
	}
	names := []string{address.String(), origin + path, origin + path + "/"}
	for above := path; above != ""; {
		above = above[:strings.LastIndexByte(above, '/')]
		names = append(names, origin+above, origin+above+"/")
	}
	for _, place := range places {
		for _, name := range slices.Compact(names) {
			if found, err := oauthex.GetProtectedResourceMetadata(ctx, place, name, nil); err == nil && found != nil {
				named, _ := url.Parse(name) // it is made of one that has been parsed
				return named
			}
		}
	}
	return address
}

// askingOffline adds what Google wants, in place of the usual scope, before it gives a token that can
// be renewed. Other servers ignore it, and some stand in front of Google.
func askingOffline(page *url.URL) *url.URL {
	query := page.Query()
	query.Set("access_type", "offline")
	if page.Hostname() == "accounts.google.com" {
		query.Set("prompt", "consent")
	}
	page.RawQuery = query.Encode()
	return page
}

// challenge asks with no token, since the refusal says where to sign in.
func challenge(ctx context.Context, server Server, message string) (*http.Request, *http.Response, error) {
	c, err := newCaller(server)
	if err != nil {
		return nil, nil, err
	}
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,`+message+`}`
	if server.SSE {
		method, body = http.MethodGet, ""
	}
	request, err := http.NewRequestWithContext(ctx, method, c.endpoint(), strings.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := c.send(request, "")
	if err != nil {
		return nil, nil, err
	}
	_ = response.Body.Close()
	// A server that refuses only some requests is still looked up at its well-known addresses.
	response.Body, response.StatusCode = http.NoBody, http.StatusUnauthorized
	return request, response, nil
}

func awaitCode(ctx context.Context, listener net.Listener, page *url.URL, visit func(string)) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	callback := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != page.Query().Get("state") {
			http.Error(w, "This is not the sign-in that cairn is waiting for.", http.StatusBadRequest)
			return
		}
		_, _ = fmt.Fprintln(w, "You can close this page, and go back to cairn.")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = callback.Serve(listener) }() // it ends with the listener
	defer within(closeTimeout, func() { _ = callback.Shutdown(context.WithoutCancel(ctx)) })
	visit(page.String())
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case answer := <-answers:
		if answer.Get("code") == "" {
			return nil, fmt.Errorf("the sign-in was refused: %.200s", cmp.Or(answer.Get("error_description"), answer.Get("error")))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	}
}
