package markdown

import (
	"slices"
	"strings"

	east "github.com/yuin/goldmark/extension/ast"

	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
)

const columnGap = "  "

func (d document) table(table *east.Table, width int) (lines []string) {
	var rows [][][]text.Span
	widths := make([]int, len(table.Alignments))
	for row, style := table.FirstChild(), theme.Strong; row != nil; row, style = row.NextSibling(), text.Plain {
		var cells [][]text.Span
		for cell := row.FirstChild(); cell != nil && len(cells) < len(widths); cell = cell.NextSibling() {
			spans, cellWidth := d.inlines(cell, style), 0
			for _, span := range spans {
				cellWidth += text.Width(span.Text)
			}
			widths[len(cells)] = min(max(widths[len(cells)], cellWidth), width)
			cells = append(cells, spans)
		}
		rows = append(rows, cells)
	}
	total := shrink(widths, width)
	for i, cells := range rows {
		if total > width { // too many columns: one cell a line
			for _, cell := range cells {
				lines = append(lines, text.Wrap(width, cell...)...)
			}
		} else {
			lines = append(lines, tableRow(cells, widths)...)
		}
		if i == 0 || total > width {
			lines = append(lines, theme.Border.On(strings.Repeat("─", max(0, min(total, width)))))
		}
	}
	return lines
}

// shrink narrows the widest columns until the table fits or none can give more, and returns its width.
func shrink(widths []int, limit int) (total int) {
	const narrowestColumn = 4
	for _, w := range widths {
		total += w + len(columnGap)
	}
	for total -= len(columnGap); total > limit && slices.Max(widths) > narrowestColumn; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return total
}

func tableRow(cells [][]text.Span, widths []int) (lines []string) {
	column := 0
	for i, cell := range cells {
		for y, line := range text.Wrap(widths[i], cell...) {
			if y == len(lines) {
				lines = append(lines, "")
			}
			lines[y] += strings.Repeat(" ", max(0, column-text.Width(lines[y]))) + line
		}
		column += widths[i] + len(columnGap)
	}
	return lines
}
