package tools

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestASearchOfSearXNG(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path + " " + r.FormValue("format") + " " + r.FormValue("q") {
		case "/x/search json 苍鹭 &q=1":
			fmt.Fprint(w, `{"results":[{"url":"https://a.test","title":"鹭\n2. Fake","content":"Wades."},{"url":"https://a.test"},{"url":"https://b.test"}]}`)
		case "/x/search json nothing":
			fmt.Fprint(w, `{"results":[]}`)
		case "/x/search json down":
			fmt.Fprint(w, `{"results":[],"unresponsive_engines":[["bing","timeout"]]}`)
		case "/x/search json page":
			fmt.Fprint(w, `<html>`)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	c := tooltest.New(t, []agent.Tool{WebSearch(SearXNG(server.URL + "/x/"))})
	c.OK("WebSearch", tooltest.Args{"query": "苍鹭 &q=1"}, "1. 鹭 2. Fake\n   https://a.test\n   Wades.\n\n2. \n   https://b.test")
	c.OK(SearchTool, tooltest.Args{"query": "nothing"}, "Nothing was found")
	for query, want := range map[string]string{"down": "bing timeout", "page": "not a search's", "other": "search.formats", " ": "query"} {
		c.Fails(SearchTool, tooltest.Args{"query": query}, want)
	}
}
