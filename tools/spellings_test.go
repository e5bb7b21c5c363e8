package tools

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestOtherAgentsCallsDoWhatTheyMean(t *testing.T) {
	for _, c := range []struct{ tool, args, output, file string }{
		{"Edit", `{"file_path":"a.py","old_string":"one","new_string":"1","replace_all":false}`, "Edited", "1\nTwo\nthree\n"},
		{"edit", `{"filePath":"a.py","oldText":"one","newText":"1"}`, "Edited", "1\nTwo\nthree\n"},
		{"MultiEdit", `{"file_path":"a.py","edits":[{"old_string":"one","new_string":""},{"old_string":"three","new_string":"3"}]}`, "Edited", "\nTwo\n3\n"},
		{"edit", `{"path":"a.py","edits":[{"oldText":"one","newText":"1"},{"oldText":"four","newText":"4"}]}`, "edit 2: oldString was not found", ""},
		{"edit", `{"path":"a.py","oldString":"2|Two\n3|three","newString":"2|2\n3|3"}`, "has line numbers", ""},
		{"edit", `{"path":"a.py","edits":[{"oldText":"one"}]}`, "needs a string as newString", ""},
		{"functions.read", `{"file_path":"a.py","start_line":2,"end_line":"2"}`, "2|Two\n[There is more", ""},
		{"LS", `{}`, "a.py\nweb/", ""},
		{"read", `{"path":"web/文档 v2/报告 2024.md"}`, "heron", ""},
		{"shell", `{"command":["bash","-lc","basename $PWD"],"workdir":"web","timeout_ms":9000}`, "web", ""},
		{"exec_command", `{"cmd":["printf","%s|","a b","$c"]}`, "a b|$c|", ""},
		{"Bash", `{"command":"true","timeout":20000,"description":"Wait"}`, "in seconds, so it was 5h33m20s", ""},
		{"bash", `{"command":"true","timeout":120000}`, "read as milliseconds: 2m0s", ""},
		{"bash", `{"command":"printf '\\264\\355'"}`, "not UTF-8", ""},
		{"Grep", `{"pattern":"two","-i":true,"-n":true,"-C":1,"type":"python"}`, "a.py-1- one\na.py:2: Two\na.py-3- three\n1 match", ""},
		{"grep", `{"pattern":"e$","output_mode":"files_with_matches"}`, "a.py: 2\n", ""},
		{"grep", `{"pattern":"e$","head_limit":1}`, "of which 1 are shown", ""},
		{"grep", `{"pattern":"o.e","literal":true}`, "No matches", ""},
		{"find", `{"pattern":"*.py","limit":5,"path":null}`, "a.py", ""},
		{"bash", `{"command":"rm a.py","host":"staging"}`, `bash did not run: it has no argument "host"`, ""},
		{"bash", `{"command":"true","COMMAND":"rm a.py"}`, "one argument, with two values", ""},
		{"write", `{"path":"a.py","content":"x","append":true}`, `no argument "append"`, ""},
	} {
		p := newProject(t, tree{"a.py": "one\nTwo\nthree\n", "web/文档v2/报告2024.md": "heron"})
		var sent args
		tooltest.Must(t, json.Unmarshal([]byte(c.args), &sent))
		if got := p.Run(c.tool, sent).Text; !strings.Contains(got, c.output) {
			t.Errorf("%s %s gave %q", c.tool, c.args, got)
		}
		if c.file == "" {
			c.file = "one\nTwo\nthree\n"
		}
		p.holds("a.py", c.file)
	}
}

func TestWriteKeepsRealCodeFromSlips(t *testing.T) {
	const code = "a = 1\nb = 2\nc = 3\nd = 4\n"
	for content, want := range map[string]string{
		"1|a = 1\n2|b = 5\n":                       code,
		"     1\ta = 7\n":                          code,
		"3|c = 5\n4|d = 4\n":                       code,
		"a = 9\n# ... the rest is as before\n":     code,
		"a = 9\n// ... existing code ...\n":        code,
		"a = 9\n# 其余代码保持不变\n":                      code,
		"a = 9\n# rest of the file\n":              code,
		"a = 9\n/* other functions unchanged */\n": code,
		"a = 9\n# 以下省略\n":                          code,
		"# 返回剩余时间\n":                               "# 返回剩余时间\n",
		"# read the rest of the buffer\n":          "# read the rest of the buffer\n",
		"# names are truncated to 80\n":            "# names are truncated to 80\n",
		"def a():\n    ...\n":                      "def a():\n    ...\n",
	} {
		p := newProject(t, tree{"a.py": code})
		p.OK("read", args{"path": "a.py"})
		result := p.Run("write", args{"path": "a.py", "content": content})
		tooltest.Equal(t, result.Failed, want == code)
		p.holds("a.py", want)
	}
	p := newProject(t, tree{"a.py": code})
	p.OK("write", args{"path": "rows.tsv", "content": "1\ta\n2\tb\n"})
	p.holds("rows.tsv", "1\ta\n2\tb\n")
	p.OK("read", args{"path": "a.py", "limit": 2})
	p.Fails("write", args{"path": "a.py", "content": "a = 9\nb = 2\nc = 0\n"}, "from line 3 on")
	p.OK("read", args{"path": "a.py", "offset": 3})
	p.OK("write", args{"path": "a.py", "content": "a = 9\n"})
}

func TestAFailedEditNamesACharacterThatLooksPlain(t *testing.T) {
	p := newProject(t, tree{"a.md": "price:\u00a010 kr\n"})
	p.Fails("edit", edit("a.md", "price: 10 kr", "price: 12 kr"), "no-break space (U+00A0)")
}

// onePagePDF draws content in a font whose two-byte codes 1 and 2 are Chinese characters, and in Helvetica.
func onePagePDF(content string) string {
	stream := func(text string) string {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		fmt.Fprint(w, text)
		_ = w.Close()
		return fmt.Sprintf("<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream", packed.Len(), &packed)
	}
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F1 5 0 R/F2 6 0 R>>>>>>", stream(content),
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>", "<</Type/Font/Subtype/Type0/Encoding/Identity-H/ToUnicode 7 0 R>>",
		stream("/CIDInit /ProcSet findresource begin 12 dict begin begincmap 1 begincodespacerange <0000> <FFFF> endcodespacerange " +
			"2 beginbfchar <0001> <767D> <0002> <9E6D> endbfchar endcmap end end")}
	file, table := "%PDF-1.4\n", "xref\n0 8\n0000000000 65535 f \n"
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return file + table + fmt.Sprintf("trailer\n<</Size 8/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", len(file))
}

func TestReadGivesTheTextOfDocuments(t *testing.T) {
	text := onePagePDF("BT /F1 12 Tf 20 50 Td (a heron) Tj 0 -20 Td /F2 12 Tf <00010002> Tj ET")
	p := newProject(t, tree{"a.pdf": text, "scan.pdf": onePagePDF("0 0 9 9 re f"), "cut.pdf": text[:200],
		"n.ipynb": `{"cells":[{"cell_type":"code","source":["plot()\n"],"outputs":[{"data":{"image/png":"` + strings.Repeat("A", 99_000) +
			`"}},{"ename":"KeyError","evalue":"x"}]},{"cell_type":"markdown","source":"白鹭"}]}`})
	p.OK("read", args{"path": "a.pdf"}, "1|--- page 1 ---\n2|a heron\n3|白鹭")
	p.Fails("read", args{"path": "scan.pdf"}, "scanned", "pdftoppm")
	p.Fails("read", args{"path": "cut.pdf"}, "pdftotext")
	p.OK("read", args{"path": "n.ipynb"}, "2|plot()", "[image/png]", "KeyError: x", "cell 2, markdown ---\n7|白鹭")
	p.Fails("write", args{"path": "n.ipynb", "content": "plot()"}, "not read it")
	p.OK("read", args{"path": "n.ipynb", "encoding": "utf-8"}, `1|{"cells"`)
}
