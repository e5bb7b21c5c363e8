package diff

import (
	"math"
	"strings"
)

// twoColumns is the least width at which the old and the new text stand side by side.
const twoColumns = 130

// Row is what is selected as one: a file's heading, the gap between two hunks, or a line.
type Row struct {
	File *File
	// Hunk is nil in a heading.
	Hunk *Hunk
	// left and right are the line in each column. With one column it is left. Both are nil in a gap.
	left, right *Line
	split       bool
}

// Line returns the row's line, the new one if it has two, or nil.
func (r *Row) Line() *Line {
	if r.right != nil {
		return r.right
	}
	return r.left
}

// Changed reports whether the row adds or removes something.
func (r *Row) Changed() bool {
	line := r.Line()
	return line != nil && (line.Kind == Added || line.Kind == Removed)
}

// Shows reports whether line, which may come from an earlier reading of the diff, is in the row.
func (r *Row) Shows(line Line) bool {
	same := func(l *Line) bool {
		return l != nil && l.Old == line.Old && l.New == line.New && l.Text == line.Text
	}
	return same(r.left) || same(r.right)
}

// Rows lists the rows of files for a width. If named, each file starts with a heading.
func Rows(files []*File, width int, named bool) (rows []*Row) {
	for _, file := range files {
		if named {
			rows = append(rows, &Row{File: file})
		}
		// A file that only gains or only loses lines would leave one column empty.
		split := width >= twoColumns && file.Added > 0 && file.Removed > 0
		for i, hunk := range file.Hunks {
			if i > 0 {
				rows = append(rows, &Row{File: file, Hunk: hunk})
			}
			for j := range hunk.Lines {
				if row := place(&hunk.Lines[j], split); row != nil {
					row.File, row.Hunk = file, hunk
					rows = append(rows, row)
				}
			}
		}
	}
	return rows
}

// place returns the row for line, or nil if it stands beside an earlier one.
func place(line *Line, split bool) *Row {
	switch {
	case !split || line.Kind == remark:
		return &Row{left: line}
	case line.Kind == Kept:
		return &Row{left: line, right: line, split: true}
	case line.Kind == Removed:
		return &Row{left: line, right: line.other, split: true}
	case line.other == nil:
		return &Row{right: line, split: true}
	}
	return nil
}

// Excerpt draws the first most changed lines of files, one row each, and counts those that it leaves out.
// A single line between two changes is shown, and more are a gap.
func Excerpt(files []*File, width, most int) (lines []string, left int) {
	var shown, between []*Row
	var last *Row
	for _, row := range Rows(files, 0, false) {
		switch {
		case row.left != nil && (row.left.continued || row.left.Kind == remark):
			continue
		case !row.Changed():
			between = append(between, row)
			continue
		case most == 0:
			left++
			continue
		case last != nil && (last.Hunk != row.Hunk || len(between) > 1):
			shown = append(shown, &Row{File: row.File, Hunk: row.Hunk})
		case last != nil:
			shown = append(shown, between...)
		}
		shown, last, between = append(shown, row), row, nil
		most--
	}
	// The indent that they all have says nothing here.
	indent, digits := math.MaxInt, 0
	for _, row := range shown {
		digits = max(digits, row.File.digits)
		if row.left != nil && strings.TrimSpace(row.left.Text) != "" {
			clean := row.left.clean()
			indent = min(indent, len(clean)-len(strings.TrimLeft(clean, " ")))
		}
	}
	for _, row := range shown {
		row.File.digits = digits
		if row.left == nil {
			lines = append(lines, row.Draw(width)...)
		} else {
			lines = append(lines, row.brief(indent, width))
		}
	}
	return lines, left
}
