package mcp

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

// authority is an OAuth server with an MCP server behind it. Each refresh token works once.
type authority struct {
	url string

	mu                         sync.Mutex
	challenge, access, refresh string
	issued                     int
}

func newAuthority(t *testing.T) *authority {
	a, mux := &authority{}, http.NewServeMux()
	a.url = serving(t, mux)
	answer := func(pattern string, respond func(*http.Request) (int, object)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			a.mu.Lock()
			defer a.mu.Unlock()
			status, body := respond(r)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	answer("/resource", func(*http.Request) (int, object) {
		return 200, object{"resource": a.url + "/mcp", "authorization_servers": []string{a.url}}
	})
	answer("/.well-known/oauth-authorization-server", func(*http.Request) (int, object) {
		return 200, object{"issuer": a.url, "authorization_endpoint": a.url + "/authorize", "token_endpoint": a.url + "/token",
			"registration_endpoint": a.url + "/register", "code_challenge_methods_supported": []string{"S256"}}
	})
	answer("/register", func(*http.Request) (int, object) {
		return 201, object{"client_id": "bird", "token_endpoint_auth_method": "none"}
	})
	answer("/token", func(r *http.Request) (int, object) {
		proved := r.FormValue("code") == "code" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == a.challenge
		if r.FormValue("resource") != a.url+"/mcp" {
			return 400, object{"error": "invalid_target"}
		}
		if !proved && (a.refresh == "" || r.FormValue("refresh_token") != a.refresh) {
			return 400, object{"error": "invalid_grant"}
		}
		a.issued++
		a.access, a.refresh = fmt.Sprint("access", a.issued), fmt.Sprint("refresh", a.issued)
		return 200, object{"access_token": a.access, "refresh_token": a.refresh, "token_type": "Bearer", "expires_in": 3600}
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		a.locked(func() { a.challenge = r.FormValue("code_challenge") })
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=code&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	})
	server := streaming(newServer())
	guarded := func(w http.ResponseWriter, r *http.Request) {
		var known bool
		if a.locked(func() { known = r.Header.Get("Authorization") == "Bearer "+a.access }); known {
			server.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+a.url+`/resource"`)
		w.WriteHeader(http.StatusUnauthorized)
	}
	mux.HandleFunc("/mcp", guarded)
	mux.HandleFunc("/mcp/", guarded)
	mux.HandleFunc("/other", guarded)
	mux.HandleFunc("/mcp/open", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "tools/call") {
			guarded(w, r)
		}
	})
	return a
}

func (a *authority) locked(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

func browse(t *testing.T, address string) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	tooltest.Must(t, err)
	response, err := http.DefaultClient.Do(request)
	tooltest.Must(t, err)
	tooltest.Must(t, response.Body.Close())
	return response.StatusCode
}

func TestALoginIsStoredRenewedAndShared(t *testing.T) {
	a := newAuthority(t)
	server := Server{URL: a.url + "/mcp", TokenDir: t.TempDir() + "/oauth"}
	pool, _ := connected(t, "", map[string]Server{"s": server})
	tooltest.Equal(t, strings.Contains(pool.Status()[0].Error, "cairn mcp login"), true)

	tooltest.Must(t, Login(t.Context(), server, func(address string) {
		page, _ := url.Parse(address)
		tooltest.Equal(t, browse(t, page.Query().Get("redirect_uri")+"?code=other&state=other"), http.StatusBadRequest)
		tooltest.Equal(t, browse(t, address), http.StatusOK)
	}))
	for path, want := range map[string]os.FileMode{server.TokenDir: 0o700, server.grantFile(): 0o600} {
		info, err := os.Stat(path)
		tooltest.Must(t, err)
		tooltest.Equal(t, info.Mode().Perm(), want)
	}
	pool.Retry()
	pool.Wait(t.Context())
	c := tooltest.New(t, pool.Tools())
	c.OK("mcp__s__expand", args{"Text": "hi"}, "hi")

	a.locked(func() { a.access = "revoked" })
	many, _ := connected(t, "", map[string]Server{"a": server, "b": server, "c": server})
	tooltest.Equal(t, len(many.Tools()), 15)
	c.OK("mcp__s__expand", args{"Text": "hi"}, "hi")
	a.locked(func() {
		tooltest.Equal(t, a.issued, 2)
		a.access, a.refresh = "revoked", ""
	})
	c.Fails("mcp__s__expand", args{"Text": "hi"}, "cairn mcp login")

	tooltest.Must(t, Logout(server))
	_, err := os.Stat(server.grantFile())
	tooltest.Equal(t, os.IsNotExist(err), true)
}

func TestAServerMayGoByAShorterAddressButByNoOther(t *testing.T) {
	a := newAuthority(t)
	for path, works := range map[string]bool{"/mcp/": true, "/mcp?team=birds": true, "/mcp/open": true, "/other": false} {
		err := Login(t.Context(), Server{URL: a.url + path, TokenDir: t.TempDir()}, func(address string) {
			tooltest.Equal(t, strings.Contains(address, "access_type=offline"), true)
			browse(t, address)
		})
		if (err == nil) != works {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAStoredLoginKeepsOpening(t *testing.T) {
	server := Server{URL: "https://example.com/mcp", TokenDir: "testdata/oauth"}
	token, err := server.accessToken(t.Context(), "")
	tooltest.Must(t, err)
	tooltest.Equal(t, token, "sample")
}
