// Package markdown draws Markdown in a terminal, a part at a time as it streams.
package markdown

import (
	"fmt"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
)

// narrowest is the width at which nested blocks stop indenting.
const narrowest = 12

var sharedParser = sync.OnceValue(func() parser.Parser {
	const beforeTheUsual = 499
	emphasis := parser.WithInlineParsers(util.Prioritized(unspacedEmphasis{parser.NewEmphasisParser()}, beforeTheUsual))
	return goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(emphasis)).Parser()
})

// Render returns the part's styled lines.
func (p *Part) Render(width int) []string {
	clean := text.Prose(p.Source)
	if p.Fence != "" {
		clean = text.Prose(p.Fence) + "\n" + clean
	}
	d := document(clean)
	return d.blocks(sharedParser().Parse(source.NewReader(d)), width, true)
}

// document is the clean source that nodes point into.
type document []byte

func (d document) blocks(parent ast.Node, width int, spaced bool) (lines []string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if spaced && len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, d.block(node, width)...)
	}
	return lines
}

func (d document) block(node ast.Node, width int) []string {
	switch node := node.(type) {
	case *ast.Heading:
		return text.Wrap(width, d.inlines(node, theme.Heading)...)
	case *ast.FencedCodeBlock:
		return code(d.raw(node), string(node.Language(d)), width)
	case *ast.CodeBlock:
		return code(d.raw(node), "", width)
	case *ast.HTMLBlock:
		raw := d.raw(node)
		if node.HasClosure() {
			raw = strings.TrimSpace(raw + "\n" + string(node.ClosureLine.Value(d)))
		}
		return text.Plain.Wrap(width, raw)
	case *ast.ThematicBreak:
		return []string{theme.Border.On(strings.Repeat("─", max(width, 0)))}
	case *ast.Blockquote:
		return d.nested(node, theme.Border.On("▎ "), theme.Border.On("▎ "), width, true)
	case *ast.List:
		return d.list(node, width)
	case *east.Table:
		return d.table(node, width)
	}
	return text.Wrap(width, d.inlines(node, text.Plain)...)
}

func (d document) nested(node ast.Node, first, rest string, width int, spaced bool) []string {
	if width < narrowest {
		return d.blocks(node, width, spaced)
	}
	lines := d.blocks(node, width-text.Width(first), spaced)
	if len(lines) == 0 {
		lines = []string{""}
	}
	return text.Hang(first, rest, lines)
}

func (d document) list(list *ast.List, width int) (lines []string) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "• "
		if list.IsOrdered() {
			marker, number = fmt.Sprintf("%d. ", number), number+1
		}
		lines = append(lines, d.nested(item, theme.Code.On(marker), strings.Repeat(" ", text.Width(marker)), width, !list.IsTight)...)
	}
	return lines
}

func (d document) raw(node ast.Node) string {
	return strings.TrimSuffix(string(node.Lines().Value(d)), "\n")
}

func (d document) inlines(parent ast.Node, style text.Style) (spans []text.Span) {
	add := func(s string, style text.Style) { spans = append(spans, text.Span{Text: s, Style: style}) }
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			value := node.Value(d)
			if !node.IsRaw() {
				value = util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(value)))
			}
			add(text.Clean(string(value)), style) // an entity can spell a control character
			if node.SoftLineBreak() || node.HardLineBreak() {
				add("\n", style)
			}
		case *ast.CodeSpan:
			spans = append(spans, d.inlines(node, style+theme.Code)...)
		case *ast.Emphasis:
			spans = append(spans, d.inlines(node, style+[]text.Style{theme.Emphasis, theme.Strong}[node.Level-1])...)
		case *ast.Link:
			spans = append(spans, d.inlines(node, style+theme.Link)...)
			add(" ("+string(node.Destination)+")", theme.Muted)
		case *ast.Image:
			spans = append(spans, d.inlines(node, style)...)
			add(" ("+string(node.Destination)+")", theme.Muted)
		case *ast.AutoLink:
			add(string(node.Label(d)), style+theme.Link)
		case *ast.RawHTML:
			add(string(node.Segments.Value(d)), style)
		default:
			spans = append(spans, d.inlines(node, style)...)
		}
	}
	return spans
}
