package source

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

// Past these a file is not read: it is generated, or its text takes a lexer far longer than its size suggests.
const maxSize, maxTime = 1 << 20, 10 * time.Second

// ErrNotSource is the error for prose, data and config.
var ErrNotSource = errors.New("it is not source code")

// Kind is what a token is.
type Kind int

// The kinds. A Directive speaks to the compiler from a line of its own, as #include and //go:embed do.
const (
	Symbol Kind = iota
	Word
	Number
	String
	Directive
	comment
	code // what is not yet cut into tokens
)

// Token is a piece of code, with its offset and its line, which counts from 1.
type Token struct {
	Kind     Kind
	Text     string
	At, Line int
}

// End is the offset after the token.
func (t Token) End() int { return t.At + len(t.Text) }

// File is source code. Its Tokens leave out comments, docstrings and what only silences a linter.
type File struct {
	Language Language
	Text     string
	Tokens   []Token
}

var (
	piece = lazily(`\d[\w.]*|[\pL_$][\pL\pN_$]*|[=!]==?|[<>]=|&&|\|\||=>|->|::|:=|\+\+|--|[-+*/%|&^]=|[^\s\x{FEFF}]`)
	// directive is a comment that changes what the program does.
	directive = lazily(`^(#!|//go:(build|embed|linkname)|//export |// ?\+build|///\s*<reference|#\s*frozen_string|(?s:/[/*].*#(include|cgo) ))`)
	silencer  = lazily(`#!?\[(allow|expect)\([^\]]*\]|@SuppressWarnings\([^)]*\)|#\s*pragma\s+(\w+ diagnostic|warning).*`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Parse reads a file's text, in UTF-8 or in any encoding that agrees with ASCII.
func Parse(name, text string) (*File, error) {
	f := &File{Language: LanguageOf(name, text), Text: text}
	if f.Language == "" {
		return nil, ErrNotSource
	} else if len(text) > maxSize {
		return nil, fmt.Errorf("%s is larger than %d MB", name, maxSize>>20)
	}
	plain := asUTF8(text)
	kinds, err := classify(f.lexer(name), plain)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as %s: %w", name, f.Language, err)
	}
	for _, at := range silencer().FindAllStringIndex(plain, -1) {
		if kinds[at[0]] != String {
			fill(kinds[at[0]:at[1]], comment)
		}
	}
	f.cut(plain, kinds)
	if f.Language == Python {
		f.dropDocstrings()
	}
	return f, nil
}

func (f *File) lexer(name string) chroma.Lexer {
	switch {
	case strings.HasSuffix(name, ".jsx"), strings.HasSuffix(name, ".tsx"):
		return lexers.Get(string(TypeScript))
	case f.Language == TypeScript: // its own lexer takes a type's arguments for JSX
		return lexers.Get(string(JavaScript))
	}
	return lexers.Get(string(f.Language))
}

// asUTF8 keeps every offset, and puts letters in place of a character in another encoding.
// The second byte of one in GBK may look like a backslash or a brace.
func asUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	plain := []byte(text)
	for i := 0; i < len(plain); i++ {
		if plain[i] >= utf8.RuneSelf {
			plain[i] = 'x'
			if i+1 < len(plain) && plain[i+1] >= '@' {
				plain[i+1] = 'x'
			}
		}
	}
	return string(plain)
}

func fill(kinds []Kind, kind Kind) {
	for i := range kinds {
		kinds[i] = kind
	}
}

// classify says of each byte what it is part of. Lexers agree on comments and strings, and on little else.
func classify(lexer chroma.Lexer, text string) (kinds []Kind, err error) {
	// A lexer reports a pattern that timed out by panicking.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	text += "\n"
	tokens, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, text)
	if err != nil {
		return nil, err
	}
	kinds = make([]Kind, 0, len(text))
	begun := time.Now()
	for token := range tokens {
		if !strings.HasPrefix(text[len(kinds):], token.Value) || time.Since(begun) > maxTime {
			break
		}
		kinds = append(kinds, slices.Repeat([]Kind{kindOf(token)}, len(token.Value))...)
	}
	if len(kinds) < len(text) {
		return nil, errors.New("the lexer did not reach its end")
	}
	return kinds[:len(text)-1], nil
}

func kindOf(token chroma.Token) Kind {
	switch t := token.Type; {
	case t.InSubCategory(chroma.CommentPreproc) && !strings.HasPrefix(token.Value, "//"), t.InCategory(chroma.Comment) && directive().MatchString(token.Value):
		return Directive
	case t.InCategory(chroma.Comment), t == chroma.LiteralStringDoc && !strings.HasPrefix(strings.TrimLeft(token.Value, "rRuUbB"), `"`) && !strings.HasPrefix(token.Value, "'"):
		return comment
	case t.InSubCategory(chroma.LiteralString):
		return String
	}
	return code
}

// cut makes the tokens.
func (f *File) cut(plain string, kinds []Kind) {
	line, counted := 1, 0
	add := func(kind Kind, from, to int) {
		line += strings.Count(plain[counted:from], "\n")
		counted = from
		f.Tokens = append(f.Tokens, Token{kind, f.Text[from:to], from, line})
	}
	for from, to := 0, 0; from < len(plain); from = to {
		for to < len(plain) && kinds[to] == kinds[from] {
			to++
		}
		switch run := plain[from:to]; kinds[from] {
		case comment:
		case code:
			for _, at := range piece().FindAllStringIndex(run, -1) {
				add(kindOfPiece(run[at[0]:at[1]]), from+at[0], from+at[1])
			}
		default:
			if trimmed := strings.TrimSpace(run); trimmed != "" {
				start := from + strings.Index(run, trimmed)
				add(kinds[from], start, start+len(trimmed))
			}
		}
	}
}

func kindOfPiece(text string) Kind {
	switch first := text[0]; {
	case '0' <= first && first <= '9':
		return Number
	case first == '_', first == '$', first >= utf8.RuneSelf, 'a' <= first|0x20 && first|0x20 <= 'z':
		return Word
	}
	return Symbol
}

// dropDocstrings leaves out the strings that are statements by themselves.
func (f *File) dropDocstrings() {
	var kept []Token
	depth := 0
	for i, t := range f.Tokens {
		depth += nesting(t)
		if t.Kind != String || depth > 0 || !f.startsLine(i) || !f.startsLine(i+1) {
			kept = append(kept, t)
		}
	}
	f.Tokens = kept
}

// startsLine reports whether the token at an index is the first on a line that continues no other, or is past the end.
func (f *File) startsLine(i int) bool {
	return i == 0 || i >= len(f.Tokens) || f.Tokens[i-1].Text != `\` && strings.Contains(f.Text[f.Tokens[i-1].End():f.Tokens[i].At], "\n")
}

// nesting is 1 for a bracket that opens, and -1 for one that closes.
func nesting(t Token) int {
	switch t.Text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// Between returns the tokens that start from one offset up to another.
func (f *File) Between(from, to int) []Token {
	index := func(offset int) int {
		i, _ := slices.BinarySearchFunc(f.Tokens, offset, func(t Token, offset int) int { return t.At - offset })
		return i
	}
	return f.Tokens[index(from):index(to)]
}

// Code returns the text without its comments and blank lines. Two files with the same Code are the same program.
func (f *File) Code() string {
	var code strings.Builder
	for i, t := range f.Tokens {
		if f.startsLine(i) {
			code.WriteString("\n" + f.indent(t.At))
		} else if f.Tokens[i-1].End() < t.At {
			code.WriteByte(' ')
		}
		code.WriteString(t.Text)
	}
	return code.String()
}

// indent returns the space with which the line at an offset starts.
func (f *File) indent(at int) string {
	line := f.Text[strings.LastIndexByte(f.Text[:at], '\n')+1 : at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
