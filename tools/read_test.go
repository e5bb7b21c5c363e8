package tools

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestReadGivesTheSameLinesHoweverTheFileWasSaved(t *testing.T) {
	files := tree{
		"clean": "é\n\tb\n", "crlf": "é\r\n\tb\r\n", "unended": "é\n\tb", "bom": "\uFEFFé\n\tb\n",
		"utf16le": "\xff\xfe\xe9\x00\r\x00\n\x00\t\x00b\x00", "utf16be": "\xfe\xff\x00\xe9\x00\n\x00\t\x00b",
	}
	p := newProject(t, files)
	for name := range files {
		tooltest.Equal(t, p.OK("read", args{"path": name}), "1|é\n2|\tb")
		tooltest.Equal(t, p.OK("grep", args{"pattern": "^é$", "path": name}), name+":1: é\n1 match in 1 file.")
	}
}

func TestReadPages(t *testing.T) {
	p := newProject(t, tree{"a": "1\n2\n3\n4\n", "dir/x": "", "dir/y/z": ""})
	tooltest.Equal(t, p.OK("read", args{"path": "a", "offset": 2, "limit": 2}), "2|2\n3|3\n[There is more: read with offset=4. The file has 4 lines]")
	tooltest.Equal(t, p.OK("read", args{"path": "a", "offset": 3, "limit": 2}), "3|3\n4|4")
	p.Fails("read", args{"path": "a", "offset": 9}, "has 4 lines")
	p.Fails("read", args{"path": "a", "offset": -1}, "negative")
	tooltest.Equal(t, p.OK("read", args{"path": "dir"}), "x\ny/")
}

func TestFollowingTheNotesReachesAllOfAHugeLine(t *testing.T) {
	want := "short\n" + strings.Repeat("汉a🙂", 30000) + "\nend"
	p := newProject(t, tree{"min.js": want})
	more, number := regexp.MustCompile(`\n\[There is more: read with offset=(\d+)(?: column=(\d+))?\. The file has \d+ lines?\]$`), regexp.MustCompile(`(?m)^\d+\|`)
	var got string
	for offset, column := 1, 0; offset > 0; {
		page := p.OK("read", args{"path": "min.js", "offset": offset, "column": column})
		if column == 0 && offset > 1 {
			got += "\n"
		}
		got += number.ReplaceAllString(more.ReplaceAllString(page, ""), "")
		next := append(more.FindStringSubmatch(page), "", "", "")
		offset, _ = strconv.Atoi(next[1])
		column, _ = strconv.Atoi(next[2])
	}
	if got != want {
		t.Errorf("the pages add up to %d bytes, not %d", len(got), len(want))
	}
}

func TestReadNeverGuessesAnEncoding(t *testing.T) {
	p := newProject(t, tree{"gbk": "n = 1\n# \xc4\xe3\xba\xc3", "bare16": "a\x00b\x00"})
	p.OK("grep", args{"pattern": "你好"}, "No matches", "1 file that is not UTF-8")
	p.OK("read", args{"path": "gbk"}, "1|n = 1", "not UTF-8", "encoding")
	tooltest.Equal(t, p.OK("read", args{"path": "gbk", "encoding": "GBK"}), "1|n = 1\n2|# 你好")
	p.Fails("read", args{"path": "gbk", "encoding": "martian"}, "unknown encoding")
	p.Fails("read", args{"path": "bare16"}, "binary", "encoding")
	p.OK("read", args{"path": "bare16", "encoding": "utf-16le"}, "1|ab")
}

func TestReadOddFiles(t *testing.T) {
	p := newProject(t, tree{"logo.png": "<html>404</html>", "empty": "", "cr": "a\rb\r", "huge.log": strings.Repeat("line\n", 9000)})
	tooltest.Sh(t, p.root, "mkfifo pipe; ln -s loop loop")
	tooltest.Must(t, os.Truncate(p.root+"/huge.log", 5<<30))
	p.OK("read", args{"path": "logo.png"}, "1|<html>")
	p.OK("read", args{"path": "empty"}, "empty")
	p.OK("read", args{"path": "cr"}, "carriage return")
	p.Fails("edit", edit("cr", "a\nb", "c"), "carriage return")
	p.OK("read", args{"path": "huge.log"}, "2000|line", "offset=2001")
	p.Fails("edit", args{"path": "huge.log", "oldString": "a", "newString": "b"}, "limit")
	p.Fails("read", args{"path": "pipe"}, "not a regular file")
	p.Fails("grep", args{"path": "pipe", "pattern": "a"}, "not a regular file")
	p.Fails("read", args{"path": "/dev/zero"}, "not a regular file")
	p.Fails("read", args{"path": "loop"}, "loop")
	p.Fails("read", args{"path": "nope"}, "does not exist")
}

func TestReadShowsImagesByContent(t *testing.T) {
	var small, wide bytes.Buffer
	tooltest.Must(t, png.Encode(&small, image.NewGray(image.Rect(0, 0, 2, 2))))
	tooltest.Must(t, png.Encode(&wide, image.NewGray(image.Rect(0, 0, 9000, 1))))
	p := newProject(t, tree{"shot.txt": small.String(), "wide.png": wide.String(), "cut.png": small.String()[:20]})
	images := p.Run("read", args{"path": "shot.txt"}).Images
	if len(images) != 1 || images[0].MIME != "image/png" || !bytes.Equal(images[0].Data, small.Bytes()) {
		t.Errorf("got %v", images)
	}
	p.OK("read", args{"path": "wide.png"}, "An image")
	p.Fails("read", args{"path": "cut.png"}, "damaged")
}

func BenchmarkFiles(b *testing.B) {
	p := newProject(b, nil)
	for i := range 100_000 {
		tooltest.Put(b, fmt.Sprintf("%s/%d/%d.go", p.root, i/100, i), "")
	}
	for b.Loop() {
		tooltest.Equal(b, len(p.kit.Files(b.Context())), 100_000)
	}
}
