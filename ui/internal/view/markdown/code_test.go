package markdown

import (
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"github.com/cairn/cairn/ui/internal/view/text"
)

// Models label code wrongly, and a block that is streaming stops anywhere.
func TestEveryLanguageEndsAndKeepsTheText(t *testing.T) {
	sources := []string{
		"package main\n\nimport (\n\t\"fmt\"\n)\n\nfunc main() { fmt.Println(`汉字`) } // done\n",
		"1. `~/.config` is under $HOME\n<p a=\"{{ x }}\">",
		".汉+b?$ab$:'汉bb{:}-<( \"\n}}))]] */ ''' <<EOF\n",
	}
	for _, language := range lexers.Names(false) {
		for _, source := range sources {
			var got strings.Builder
			for _, span := range Highlight(source, language) {
				got.WriteString(span.Text)
			}
			if got.String() != source {
				t.Errorf("%s turned %q into %q", language, source, got.String())
			}
		}
	}
}

type faultyLexer struct {
	chroma.Lexer
	tokens iter.Seq[chroma.Token]
}

func (l faultyLexer) Tokenise(*chroma.TokeniseOptions, string) (iter.Seq[chroma.Token], error) {
	return l.tokens, nil
}

func TestAFaultyLexerLeavesCodePlain(t *testing.T) {
	for name, tokens := range map[string]iter.Seq[chroma.Token]{
		"panics": func(func(chroma.Token) bool) { panic("unknown state") },
		"stalls": func(yield func(chroma.Token) bool) {
			for more := true; more; {
				more = yield(chroma.Token{})
			}
		},
	} {
		knownLexers.Store(name, faultyLexer{tokens: tokens})
		if spans := Highlight("code", name); !slices.Contains(spans, text.Span{Text: "code"}) {
			t.Errorf("a lexer that %s gave %v", name, spans)
		}
	}
}
