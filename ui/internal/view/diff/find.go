package diff

import "strings"

// Find returns the lines of a file that have these texts, and start nearest to a number. With no
// texts it returns the line with that number after the change. Lines that the diff does not show are left out.
func Find(files []*File, path string, number int, texts []string) (found []Line) {
	var lines []Line
	for _, file := range files {
		for _, hunk := range file.Hunks {
			for _, line := range hunk.Lines {
				if file.Path == path && line.New > 0 && !line.continued {
					lines = append(lines, line)
				}
			}
		}
	}
	start := -1
	for i, line := range lines {
		fits := len(texts) == 0 && line.New == number || len(texts) > 0 && line.reads(texts[0])
		if fits && (start < 0 || distance(line.New, number) <= distance(lines[start].New, number)) {
			start = i
		}
	}
	if start < 0 {
		return nil
	}
	found = lines[start : start+1]
	for n := 1; n < len(texts) && start+n < len(lines) && lines[start+n].reads(texts[n]); n++ {
		found = lines[start : start+n+1]
	}
	return found
}

func (l *Line) reads(text string) bool {
	return strings.TrimRight(l.Text, "\r") == strings.TrimRight(text, "\r\n")
}

func distance(a, b int) int { return max(a-b, b-a) }

// Distance says how far the changes to a file are from a line of another diff of it. Any that make
// that very change are nearer than all that do not. It reports false if the file is not changed.
func Distance(files []*File, path string, to Line) (least int, changed bool) {
	const otherChange = 1 << 30
	for _, row := range Rows(files, 0, false) {
		if row.File.Path != path || !row.Changed() {
			continue
		}
		far := distance(row.left.Number(), to.Number())
		if row.left.Kind != to.Kind || row.left.Text != to.Text {
			far += otherChange
		}
		if !changed || far < least {
			least, changed = far, true
		}
	}
	return least, changed
}
