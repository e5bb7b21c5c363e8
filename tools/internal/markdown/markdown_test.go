package markdown

import (
	"strings"
	"testing"
)

func FuzzAPageKeepsItsText(f *testing.F) {
	f.Add("<table><tr><td><ul><li><a href=x>a<svg><td>")
	f.Add(strings.Repeat("<blockquote><b>", 40))
	f.Fuzz(func(t *testing.T, page string) {
		text, err := FromHTML(t.Context(), []byte("<p>heron</p>"+page), "https://example.com/")
		if err != nil && strings.Contains(err.Error(), "could not be converted") || err == nil && !strings.Contains(text, "heron") {
			t.Errorf("got %q, %v", text, err)
		}
	})
}
