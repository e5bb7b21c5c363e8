package tools

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestFetch(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	mux := http.NewServeMux()
	serve := func(path, contentType, body string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, body)
		})
	}
	serve("/page", "text/html", `<script>`+strings.Repeat("x", 2000)+`</script><nav>menu</nav><h1>标题</h1><p>See <a href="/next">this</a>.</p>`)
	serve("/gbk", "text/html", "<meta charset=gbk><p>\xc4\xe3\xba\xc3</p>")
	serve("/json", "application/json", `{"a":"<b>"}`)
	serve("/zip", "application/zip", "PK\x00\x00")
	serve("/huge", "text/plain", strings.Repeat("line\n", maxPage/4))
	serve("/deep", "text/html", strings.Repeat("<blockquote>", 100_000))
	serve("/nested", "text/html", strings.Repeat("<blockquote>", 400)+strings.Repeat("a<br>", 100))
	serve("/table", "text/html", "<table><tr><th>k<th>v<tr><td>1<td><b>2</b></table>")
	mux.Handle("/here", http.RedirectHandler("/json", http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.Handle("/away", http.RedirectHandler(other.URL+"/x", http.StatusFound))
	server := httptest.NewServer(mux)
	defer server.Close()

	p := newProject(t, nil)
	at := func(path string) args { return args{"url": server.URL + path} }
	tooltest.Equal(t, p.OK("fetch", at("/page")), "# 标题\n\nSee [this]("+server.URL+"/next).")
	tooltest.Equal(t, p.OK("fetch", at("/gbk")), "你好")
	tooltest.Equal(t, p.OK("fetch", at("/here")), `{"a":"<b>"}`)
	p.OK("fetch", at("/away"), other.URL+"/x")
	p.OK("fetch", at("/huge"), "Only the first 5 MB")
	tooltest.Equal(t, p.OK("fetch", at("/table")), "| k | v\n\n| 1 | **2**")
	tooltest.Equal(t, len(p.OK("fetch", at("/nested"), "> a")) < 1000, true)
	p.Fails("fetch", at("/deep"), "512")
	p.Fails("fetch", at("/loop"), "too many redirects")
	p.Fails("fetch", at("/zip"), "not text")
	p.Fails("fetch", at("/missing"), "404")
	p.Fails("fetch", args{"url": "file://" + p.root}, "http://")
}
