package markdown

import (
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"

	"github.com/cairn/cairn/ui/internal/view/text"
)

// unspacedEmphasis makes **注意：**这里 bold. CommonMark wants a space after such punctuation, and
// Chinese has none.
type unspacedEmphasis struct{ parser.InlineParser }

func (e unspacedEmphasis) Parse(parent ast.Node, block source.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	node := e.InlineParser.Parse(parent, block, pc)
	rest, _ := block.PeekLine()
	after, _ := utf8.DecodeRune(rest)
	if d, ok := node.(*parser.Delimiter); ok && d.Char == '*' && (text.Width(string(before)) == 2 || text.Width(string(after)) == 2) {
		d.CanOpen, d.CanClose = len(rest) > 0 && !unicode.IsSpace(after), !unicode.IsSpace(before)
	}
	return node
}
