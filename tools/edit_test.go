package tools

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

// Property tests repeat themselves unless -rapid.seed says otherwise.
var _ = flag.Set("rapid.seed", "1")

func edit(path, from, to string) args { return args{"path": path, "oldString": from, "newString": to} }

func TestEditKeepsWhatItDoesNotTouch(t *testing.T) {
	for name, c := range map[string]struct{ before, from, to, after string }{
		"CRLF":                {"a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\nc\r\n"},
		"CRLF, unended":       {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"mixed endings":       {"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD", "A\r\nb\nc\r\nD\n"},
		"endings spelled out": {"a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"},
		"UTF-8 mark":          {"\uFEFFa\n", "\uFEFFa", "\uFEFFé", "\uFEFFé\n"},
		"UTF-16":              {"\xff\xfea\x00\r\x00\n\x00", "a", "é\nb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\r\x00\n\x00"},
		"unnamed GBK":         {"n = 1\n# \xc4\xe3\xba\xc3", "n = 1", "n = 2", "n = 2\n# \xc4\xe3\xba\xc3"},
		"dollars":             {"x", "x", `$1 $& \n`, `$1 $& \n`},
		"deletion":            {"a\r\nb\r\n", "a\n", "", "b\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, tree{"f": c.before})
			p.OK("edit", edit("f", c.from, c.to))
			p.holds("f", c.after)
		})
	}
}

func TestUnsureEditsChangeNothing(t *testing.T) {
	const before = "func main() {\n\treturn total\n}\nx\naaa\nx\n"
	p := newProject(t, tree{"f": before})
	p.Fails("edit", edit("f", "    return total\n}", "y"), "tabs", "2|\treturn total\n3|}")
	p.Fails("edit", edit("f", "return totals;", "y"), "2|\treturn total")
	p.Fails("edit", edit("f", "完全不同", "y"), "Nothing in the file")
	p.Fails("edit", edit("f", "x", "y"), "lines 4, 6")
	p.Fails("edit", edit("f", "aa", "y"), "lines 5, 5")
	p.Fails("edit", edit("f", "", "y"), "empty")
	p.Fails("edit", edit("f", "x", "x"), "same")
	p.Fails("edit", edit("g", "x", "y"), "does not exist")
	p.holds("f", before)
	p.OK("edit", args{"path": "f", "oldString": "x", "newString": "y", "replaceAll": true}, "2 places")
	p.holds("f", strings.ReplaceAll(before, "x", "y"))
}

func TestNamedEncodings(t *testing.T) {
	const before = "# \xc4\xe3\xba\xc3\n"
	p := newProject(t, tree{"f": before, "bad": "a\x81"})
	p.Fails("edit", edit("f", "#", "# 好"), "not UTF-8", "encoding")
	p.Fails("edit", args{"path": "f", "oldString": "你", "newString": "🙂", "encoding": "gbk"}, "U+1F642")
	p.Fails("edit", args{"path": "bad", "oldString": "a", "newString": "b", "encoding": "gbk"}, "not valid gbk")
	p.holds("f", before)
	p.OK("edit", args{"path": "f", "oldString": "你", "newString": "好", "encoding": "gbk"})
	p.holds("f", "# \xba\xc3\xba\xc3\n")
	p.OK("read", args{"path": "f", "encoding": "gbk"})
	p.OK("write", args{"path": "f", "content": "你"})
	p.holds("f", "\xc4\xe3")
	p.OK("write", args{"path": "f", "content": "你", "encoding": "utf-8"})
	p.holds("f", "你")
	p.OK("write", args{"path": "new", "content": "a", "encoding": "utf-16le"})
	p.holds("new", "\xff\xfea\x00")
}

func TestEditKeepsLinksAndModes(t *testing.T) {
	p := newProject(t, tree{"real/run.sh": "one two", "first": "one two"})
	tooltest.Sh(t, p.root, "chmod 755 real/run.sh; ln -s real/run.sh link; ln -s real dir; ln first second")
	p.OK("edit", edit("link", "one", "1"))
	p.OK("edit", edit("dir/run.sh", "two", "2"))
	p.holds("real/run.sh", "1 2")
	tooltest.Sh(t, p.root, "test -L link -a -L dir -a -x real/run.sh; test $(ls -A real) = run.sh")
	p.OK("edit", edit("first", "one", "the first"))
	p.holds("second", "the first two")
	p.OK("edit", edit("first", "the first ", ""))
	p.holds("second", "two")
	tooltest.Must(t, os.Chmod(p.root+"/first", 0o444))
	p.Fails("edit", edit("first", "two", "2"), "read-only")
}

func TestEditsInOneReplyLandInOrder(t *testing.T) {
	p := newProject(t, tree{"f": "a\n"})
	results, err := p.Prompt(t.Context(), "go", tooltest.Call("edit", edit("f", "a", "b")), tooltest.Call("edit", edit("f", "b", "c\nd")))
	tooltest.Must(t, err)
	p.holds("f", "c\nd\n")
	tooltest.Equal(t, results[1].Title, "f +2 -1")
	tooltest.Equal(t, results[1].Metadata["diff"], any("--- a/f\n+++ b/f\n@@ -1 +1,2 @@\n-b\n+c\n+d\n"))
}

func TestWriteReplacesOnlyWhatTheModelHasSeen(t *testing.T) {
	p := newProject(t, tree{"f": "\uFEFFa\r\nb\r\n"})
	store := &agent.Memory{}
	resume := func() {
		var err error
		p.Thread, err = agent.OpenThread(t.Context(), store, "id")
		tooltest.Must(t, err)
	}
	resume()
	write := args{"path": "f", "content": "x\ny\n"}
	p.OK("edit", edit("f", "a", "A"))
	p.Fails("write", write, "not read")
	p.OK("read", args{"path": "f"})
	tooltest.Put(t, p.root+"/f", "\uFEFFA\r\nB\r\n")
	p.Fails("write", write, "changed since")
	p.OK("read", args{"path": "f"})
	p.OK("edit", edit("f", "A", "a"))
	resume()
	p.OK("write", write, "9 bytes")
	p.holds("f", "\uFEFFx\r\ny\r\n")
	long := "a/b/" + strings.Repeat("名", 85)
	p.OK("write", args{"path": long, "content": "1"})
	p.OK("write", args{"path": long, "content": ""})
	p.holds(long, "")
}

func TestAnEditChangesNoByteOutsideItsMatch(t *testing.T) {
	p := newProject(t, nil)
	text := func(pieces ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), func(s []string) string { return strings.Join(s, "") })
	}
	rapid.Check(t, func(rt *rapid.T) {
		around := text("a", "\n", "\r\n", "\r", "\t", "汉", "\xc4")
		before, after := around.Draw(rt, "before"), around.Draw(rt, "after")
		match := "<" + text("a", "b", "\n", "\r\n").Draw(rt, "match") + ">"
		to := "(" + text("a", "b", "\n", "$1").Draw(rt, "to") + ")"
		tooltest.Put(t, p.root+"/f", before+match+after)
		raw, _ := json.Marshal(edit("f", files.Plain(match), to))
		change, err := p.kit.preview(t.Context(), agent.Call{Name: "edit", Args: raw})
		if err != nil {
			rt.Fatal(err)
		}
		middle, headKept := strings.CutPrefix(string(change.After), before)
		middle, tailKept := strings.CutSuffix(middle, after)
		if !headKept || !tailKept || files.Plain(middle) != to {
			rt.Fatalf("got %q", change.After)
		}
	})
}
