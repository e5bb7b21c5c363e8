package secret

import (
	"slices"
	"strings"
)

// diffReader learns from git's diffs of files of secrets, whose old values are in no file any more.
type diffReader struct {
	// inside says that the last text ended within the diff of such a file.
	inside bool
	// read counts the bytes of that diff.
	read int
}

// learn takes the next whole lines.
func (d *diffReader) learn(f *Filter, text string) {
	const header = "diff --git "
	for {
		body, rest, found := strings.Cut(text, header)
		if d.inside && d.read < maxFile {
			body = body[:min(len(body), maxFile)]
			d.read += len(body)
			f.learn(valuesIn(versionsIn(body), true))
		}
		if !found {
			return
		}
		var names string
		names, text, _ = strings.Cut(rest, "\n")
		d.read, d.inside = 0, slices.ContainsFunc(strings.Fields(strings.ReplaceAll(names, `"`, "")), IsFile)
	}
}

// versionsIn returns the lines of a diff that are a file's, and not git's own.
func versionsIn(diff string) string {
	var lines strings.Builder
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "commit ") { // its message follows, up to the next diff
			break
		}
		isOwn := strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")
		if !isOwn && strings.ContainsAny(line[:1], "+- ") {
			lines.WriteString(line[1:])
		} else if strings.HasPrefix(line, "@@ ") { // git repeats a line from above
			_, above, _ := strings.Cut(line, " @@")
			lines.WriteString(above)
		}
	}
	return lines.String()
}
