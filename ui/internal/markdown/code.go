package markdown

import (
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/cairn/cairn/ui/internal/text"
)

// Past these, code stays plain: some text takes a lexer far longer than its size suggests.
const highlightBytes, highlightTime = 4 * maxPart, 200 * time.Millisecond

// knownLexers spares the search through every file pattern that an unknown name costs.
var knownLexers sync.Map

func code(clean, language string, width int) []string {
	bar := text.Faint.On("│ ")
	return text.Hang(bar, bar, text.Wrap(width-2, Highlight(clean, language)...))
}

// Highlight colours clean source code. A language that is not known stays plain.
func Highlight(clean, language string) []text.Span {
	plain := []text.Span{{Text: clean}}
	if language == "" || clean == "" || len(clean) > highlightBytes {
		return plain
	}
	known, seen := knownLexers.Load(language)
	if !seen {
		known = lexers.Get(language)
		knownLexers.Store(language, known)
	}
	lexer, found := known.(chroma.Lexer)
	if !found {
		return plain
	}
	tokens, err := chroma.Coalesce(lexer).Tokenise(nil, clean)
	if err != nil {
		return plain
	}
	var spans []text.Span
	rest, begun := clean, time.Now()
	for token := range tokens.Stdlib() {
		// The text always comes from the source, so a lexer can neither add nor lose any.
		if !strings.HasPrefix(rest, token.Value) || time.Since(begun) > highlightTime {
			break
		}
		spans, rest = append(spans, text.Span{Text: token.Value, Style: tokenStyle(token.Type)}), rest[len(token.Value):]
	}
	return append(spans, text.Span{Text: rest})
}

func tokenStyle(t chroma.TokenType) text.Style {
	switch {
	case t == chroma.KeywordType, t == chroma.NameBuiltin, t == chroma.NameClass, t == chroma.NameAttribute, t == chroma.GenericSubheading:
		return text.Cyan
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t.InSubCategory(chroma.CommentPreproc):
		return text.Magenta
	case t.InCategory(chroma.Comment):
		return text.Faint
	case t.InSubCategory(chroma.LiteralString), t == chroma.GenericInserted:
		return text.Green
	case t.InCategory(chroma.Literal), t == chroma.NameDecorator:
		return text.Yellow
	case t == chroma.NameFunction, t == chroma.NameTag:
		return text.Blue
	case t == chroma.GenericDeleted:
		return text.Red
	}
	return text.Plain
}
