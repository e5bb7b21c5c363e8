package snapshot

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/git"
)

const maxDiff = 64 << 20

// Show returns changes as a unified diff.
func (s *Store) Show(shown []Change) (string, []File, error) {
	var changes []change
	for _, c := range shown {
		changes = append(changes, change{Path: name(c.Path), Before: c.Before.state(), After: c.After.state()})
	}
	changes = ofFiles(changes)
	hunks := make([]strings.Builder, len(changes))
	err := s.diff(changes, "--patch", func(out *bufio.Reader) error { return readHunks(out, hunks) })
	if err != nil {
		return "", nil, err
	}
	var text strings.Builder
	files := make([]File, len(changes))
	for i, c := range changes {
		body := hunks[i].String()
		writeSection(&text, c, body)
		files[i] = File{string(c.Path), strings.Count(body, "\n+"), strings.Count(body, "\n-")}
	}
	return text.String(), merge(files), nil
}

// Skipped names what the entries at indexes changed, or may have, that no diff shows.
func (j *Journal) Skipped(indexes []int) []string {
	l, _ := j.current() // Diff reports a journal that cannot be read
	var skipped []string
	for _, index := range indexes {
		if records, _ := l.from(index); len(records) > 0 {
			skipped = slices.Concat(skipped, sorted(records[0].Skipped), records[0].ignored())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(skipped)))
}

// ofFiles leaves folders out of changes, and sorts them by path.
func ofFiles(changes []change) (files []change) {
	for _, c := range changes {
		if c.Before.Blob == "" {
			c.Before = state{}
		}
		if c.After.Blob == "" {
			c.After = state{}
		}
		if !c.Before.same(c.After) {
			files = append(files, c)
		}
	}
	slices.SortStableFunc(files, func(a, b change) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

func merge(files []File) (merged []File) {
	for _, f := range files {
		if last := len(merged) - 1; last >= 0 && merged[last].Path == f.Path {
			merged[last].Added += f.Added
			merged[last].Removed += f.Removed
		} else {
			merged = append(merged, f)
		}
	}
	return merged
}

// count returns the files among changes, with their lines added and removed as far as git could tell.
func (s *Store) count(changes []change) (files []File, err error) {
	changes = ofFiles(changes)
	for _, c := range changes {
		files = append(files, File{Path: string(c.Path)})
	}
	return files, s.diff(changes, "--numstat", func(out *bufio.Reader) error {
		for lines := bufio.NewScanner(out); lines.Scan(); {
			var added, removed, i int
			// A binary file has dashes for numbers.
			if _, err := fmt.Sscanf(lines.Text(), "%d\t%d\t%d", &added, &removed, &i); err == nil && i < len(files) {
				files[i].Added, files[i].Removed = added, removed
			}
		}
		return nil
	})
}

// diff has git compare two flat trees in which each file is named by its index. Any path can then
// be compared, even one outside the project, and no attribute applies to it.
func (s *Store) diff(changes []change, format string, read func(*bufio.Reader) error) error {
	if len(changes) == 0 {
		return nil
	}
	if err := s.ready(); err != nil {
		return err
	}
	args := []string{"diff-tree", format}
	for side := range 2 {
		var tree []byte
		for i, c := range changes {
			if id, _ := hex.DecodeString([]string{c.Before.Blob, c.After.Blob}[side]); len(id) > 0 {
				tree = fmt.Appendf(tree, "100644 %08d\x00%s", i, id)
			}
		}
		id, err := s.put("tree", tree)
		if err != nil {
			return err
		}
		args = append(args, id)
	}
	d, err := start(git.Private(s.dir).Command(context.Background(), args...))
	if err != nil {
		return err
	}
	if err = read(d.out); err == nil {
		err = d.cmd.Wait()
	}
	return d.end(err)
}

// readHunks sorts git's patch by file, and drops its headers.
func readHunks(out *bufio.Reader, hunks []strings.Builder) error {
	file, inHeader, size := 0, true, 0
	for {
		line, err := out.ReadBytes('\n')
		size += len(line)
		if size > maxDiff {
			return notice.New("the diff is over the limit of %d MB", maxDiff>>20)
		}
		if rest, starts := bytes.CutPrefix(line, []byte("diff --git a/")); starts {
			number, _, _ := bytes.Cut(rest, []byte(" "))
			file, _ = strconv.Atoi(string(number))
			inHeader = true
		}
		inHeader = inHeader && !bytes.HasPrefix(line, []byte("@@")) && !bytes.HasPrefix(line, []byte("Binary"))
		if !inHeader {
			hunks[file].Write(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func writeSection(out io.Writer, c change, hunks string) {
	from, to := label("a", c.Path), label("b", c.Path)
	fmt.Fprintf(out, "diff --git %s %s\n", from, to)
	switch {
	case !c.Before.exists():
		from = "/dev/null"
		fmt.Fprintf(out, "new file mode %o\n", c.After.shownMode())
	case !c.After.exists():
		to = "/dev/null"
		fmt.Fprintf(out, "deleted file mode %o\n", c.Before.shownMode())
	case c.Before.Mode != c.After.Mode:
		fmt.Fprintf(out, "old mode %o\nnew mode %o\n", c.Before.shownMode(), c.After.shownMode())
	}
	if strings.HasPrefix(hunks, "Binary") {
		fmt.Fprintf(out, "Binary files %s and %s differ\n", from, to)
	} else if hunks != "" {
		fmt.Fprintf(out, "--- %s\n+++ %s\n%s", ended(from), ended(to), hunks)
	}
}

func (s state) shownMode() uint32 {
	if s.isLink() {
		return s.Mode - s.permissions()
	}
	return s.Mode
}

// label names a file in a diff: as it is, or in quotes if it holds anything that is not printable.
func label(side string, path name) string {
	text := side + "/" + strings.TrimPrefix(string(path), "/")
	if quoted := strconv.QuoteToGraphic(text); len(quoted) != len(text)+2 {
		return quoted
	}
	return text
}

// ended adds the tab that tells patch where a name with spaces ends.
func ended(label string) string {
	if strings.Contains(label, " ") {
		return label + "\t"
	}
	return label
}
