package text

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"
)

// Span is clean text in one style.
type Span struct {
	Text  string
	Style Style
}

// Row is the part of a text, in bytes, that one screen row shows.
type Row struct{ Start, End int }

// Width returns the cells that styled text takes.
func Width(s string) int { return ansi.StringWidth(s) }

// Fit cuts styled text to width, and shows that it did.
func Fit(s string, width int) string {
	if width <= 0 {
		return ""
	}
	return ansi.Truncate(s, width, "…")
}

// Tail is Fit for clean text whose end matters.
func Tail(clean string, width int) string {
	if excess := Width(clean) - width; excess > 0 {
		return Fit(ansi.TruncateLeft(clean, excess+2, "…"), width)
	}
	return clean
}

// Spread puts left and right at the two ends of a row. Left gives way first.
func Spread(left, right string, width int) string {
	right = Fit(right, width)
	if right == "" {
		return Fit(left, width)
	}
	room := width - Width(right)
	left = Fit(left, room-1)
	return left + strings.Repeat(" ", max(0, room-Width(left))) + right
}

// Rows breaks clean text where Unicode allows: between words, and between most Chinese characters.
// Only line feeds fall between rows.
func Rows(s string, width int) []Row {
	var rows []Row
	start, cells, lastBreak, cellsAtBreak, state := 0, 0, 0, 0, -1
	for at := 0; at < len(s); {
		var cluster string
		var found int
		cluster, _, found, state = uniseg.StepString(s[at:], state)
		w := clusterWidth(cluster)
		for cells+w > width && at > start {
			if lastBreak <= start || cluster == " " {
				lastBreak, cellsAtBreak = at, cells
			}
			rows = append(rows, Row{start, lastBreak})
			start, cells = lastBreak, cells-cellsAtBreak
		}
		at, cells = at+len(cluster), cells+w
		if cluster == "\n" {
			rows = append(rows, Row{start, at - 1})
			start, cells = at, 0
		} else if found&uniseg.MaskLine != uniseg.LineDontBreak {
			lastBreak, cellsAtBreak = at, cells
		}
	}
	return append(rows, Row{start, len(s)})
}

func clusterWidth(cluster string) int {
	if len(cluster) == 1 && cluster != "\n" {
		return 1
	}
	return Width(cluster)
}

// Wrap lays spans out as styled lines.
func Wrap(width int, spans ...Span) []string {
	var all strings.Builder
	for _, span := range spans {
		all.WriteString(span.Text)
	}
	s := all.String()
	var lines []string
	spanStart := 0
	for _, row := range Rows(s, width) {
		if row.Start > 0 && row.Start < row.End && s[row.Start] == ' ' && s[row.Start-1] != '\n' {
			row.Start++ // the space at which the line broke
		}
		var line strings.Builder
		for at := row.Start; at < row.End; {
			for at >= spanStart+len(spans[0].Text) {
				spanStart, spans = spanStart+len(spans[0].Text), spans[1:]
			}
			end := min(row.End, spanStart+len(spans[0].Text))
			line.WriteString(spans[0].Style.On(s[at:end]))
			at = end
		}
		lines = append(lines, line.String())
	}
	return lines
}

// Wrap lays clean text out in this style.
func (s Style) Wrap(width int, clean string) []string { return Wrap(width, Span{clean, s}) }

// Hang puts first before the first line and rest before the others.
func Hang(first, rest string, lines []string) []string {
	for i := range lines {
		lines[i], first = first+lines[i], rest
	}
	return lines
}

// Pieces cuts a line into parts that are each quick to lay out. Nearly every line is one part.
func Pieces(line string) (pieces []string) {
	const longest = 2000
	for len(line) > longest {
		end := longest
		for end > longest-utf8.UTFMax && !utf8.RuneStart(line[end]) {
			end--
		}
		pieces = append(pieces, line[:end])
		line = line[end:]
	}
	return append(pieces, line)
}
