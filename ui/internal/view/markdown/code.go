package markdown

import (
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
)

// Past these, code stays plain: some text takes a lexer far longer than its size suggests.
const highlightBytes, highlightTime = 4 * maxPart, 200 * time.Millisecond

// knownLexers spares the search through every file pattern that an unknown name costs.
var knownLexers sync.Map

func code(clean, language string, width int) []string {
	bar := theme.Border.On("│ ")
	return text.Hang(bar, bar, text.Wrap(width-2, Highlight(clean, language)...))
}

// Highlight colours clean source code. What no lexer can handle stays plain.
func Highlight(clean, language string) (spans []text.Span) {
	plain := []text.Span{{Text: clean}}
	if language == "" || clean == "" || len(clean) > highlightBytes {
		return plain
	}
	// A lexer reports a faulty rule, or a pattern that timed out, by panicking.
	defer func() {
		if recover() != nil {
			spans = plain
		}
	}()
	lexer := lexerFor(language)
	if lexer == nil {
		return plain
	}
	tokens, err := lexer.Tokenise(nil, clean)
	if err != nil {
		return plain
	}
	// The text always comes from the source, so a lexer can neither add nor lose any.
	start, end, style, begun := 0, 0, text.Plain, time.Now()
	for token := range tokens {
		if !strings.HasPrefix(clean[end:], token.Value) || time.Since(begun) > highlightTime {
			break
		}
		if next := tokenStyle(token.Type); next != style {
			spans = append(spans, text.Span{Text: clean[start:end], Style: style})
			start, style = end, next
		}
		end += len(token.Value)
	}
	return append(spans, text.Span{Text: clean[start:end], Style: style}, text.Span{Text: clean[end:]})
}

func lexerFor(language string) chroma.Lexer {
	known, seen := knownLexers.Load(language)
	if !seen {
		known = lexers.Get(language)
		knownLexers.Store(language, known)
	}
	// That one loops for ever on a lone backtick, and yields nothing that would let us stop it.
	if known == lexers.Plan9RC {
		return nil
	}
	lexer, _ := known.(chroma.Lexer)
	return lexer
}

func tokenStyle(t chroma.TokenType) text.Style {
	switch {
	case t == chroma.KeywordType, t == chroma.NameBuiltin, t == chroma.NameClass, t == chroma.NameAttribute, t == chroma.GenericSubheading:
		return theme.Type
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t.InSubCategory(chroma.CommentPreproc):
		return theme.Keyword
	case t.InCategory(chroma.Comment):
		return theme.Comment
	case t.InSubCategory(chroma.LiteralString), t == chroma.GenericInserted:
		return theme.String
	case t.InCategory(chroma.Literal), t == chroma.NameDecorator:
		return theme.Number
	case t == chroma.NameFunction, t == chroma.NameTag:
		return theme.Function
	case t == chroma.GenericDeleted:
		return theme.Removed
	}
	return text.Plain
}
