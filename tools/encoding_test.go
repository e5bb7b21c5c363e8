package tools

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

func encoded(t testing.TB, name, text string) string {
	encoding, err := files.Named(name)
	tooltest.Must(t, err)
	data, err := encoding.Encode(text)
	tooltest.Must(t, err)
	return string(data)
}

func TestAnEncodingThatWasGivenHolds(t *testing.T) {
	p := newProject(t, tree{"t.txt": encoded(t, "gbk", "東區|甲\n订单|乙\n"), "u.md": "订单\n"})
	p.OK("grep", args{"pattern": `\p{Han}`}, "1 file that is not UTF-8, such as t.txt")
	p.OK("grep", args{"pattern": "订单", "encoding": "gbk", "context": 1}, "t.txt-1- 東區|甲\nt.txt:2: 订单|乙\nu.md:1: 订单")
	p.OK("read", args{"path": "t.txt", "encoding": "utf-8"}, "not UTF-8")
	p.Fails("edit", edit("t.txt", "\n", "丙\n"), "not UTF-8")
	p.Fails("write", args{"path": "t.txt", "content": "?|?\n"}, "with its encoding")
	p.OK("read", args{"path": "t.txt", "encoding": "gbk"})
	p.OK("read", args{"path": "t.txt"}, "1|東區|甲")
	p.OK("grep", args{"pattern": "甲"}, "t.txt:1: 東區|甲")
	p.OK("edit", args{"path": "t.txt", "oldString": "|", "newString": "，", "replaceAll": true}, "2 places")
	p.holds("t.txt", encoded(t, "gbk", "東區，甲\n订单，乙\n"))

	tooltest.Put(t, p.root+"/t.txt", "東區\n") // as iconv leaves it
	p.OK("read", args{"path": "t.txt"}, "1|東區", "said to be gbk")
	p.Fails("edit", edit("t.txt", "區", "区"), "reads as UTF-8")
	p.OK("edit", args{"path": "t.txt", "oldString": "區", "newString": "区", "encoding": "utf-8"})
	p.OK("edit", edit("t.txt", "東", "东"))
	p.holds("t.txt", "东区\n")
}

func TestADeclaredEncodingHolds(t *testing.T) {
	for name, head := range map[string]string{
		"a.py":   "#!/usr/bin/python\r\n# coding=cp936\r\n",
		"a.c":    "/* -*- mode: c; coding: gbk-unix -*- */\n",
		"a.lua":  "-- vim: set fileencoding=gb18030 :\n",
		"a.xml":  "<?xml version='1.0' encoding='GB2312'?>\n",
		"a.html": `<html><META http-equiv="Content-Type" CONTENT="text/html; CHARSET=gbk">` + "\n",
		"a.css":  `@charset "GBK";` + "\n",
	} {
		p := newProject(t, tree{name: head + "@@@"})
		p.OK("edit", edit(name, "@@@", "你好吗"))
		p.holds(name, head+encoded(t, "gbk", "你好吗"))
		p.OK("read", args{"path": name}, "你好吗")
		p.OK("grep", args{"pattern": "好"}, "1 match")
		p.OK("write", args{"path": "new/" + name, "content": head + "你好吗"})
		p.holds("new/"+name, head+encoded(t, "gbk", "你好吗"))
	}
}

func TestADeclarationIsNotTakenOnTrust(t *testing.T) {
	const mention, page = "# Encoding: gbk\n<meta charset=gbk>\n", "<meta charset=gbk>你好\n"
	script := encoded(t, "gbk", "# coding: gbk\n# 你好\n")
	p := newProject(t, tree{"a.md": mention + "@", "a.html": page, "a.py": script, "b.py": "# coding: martian\n@"})
	p.OK("edit", edit("a.md", "@", "好"))
	p.holds("a.md", mention+"好")
	p.OK("grep", args{"pattern": "你好", "path": "a.html"}, "1 match")
	p.Fails("edit", edit("a.html", "你", "您"), "said to be gbk")
	p.Fails("edit", edit("b.py", "@", "好"), "martian")
	p.Fails("edit", edit("a.py", "gbk", "utf-8"), "would declare utf-8")
	p.holds("a.py", script)
	p.OK("read", args{"path": "a.py"})
	p.OK("write", args{"path": "a.py", "content": "# coding: utf-8\n# 你好\n"})
	p.holds("a.py", "# coding: utf-8\n# 你好\n")
}

func TestAnEditInAnUnknownEncodingCutsNoCharacter(t *testing.T) {
	p := newProject(t, nil)
	rapid.Check(t, func(rt *rapid.T) {
		name := rapid.SampledFrom([]string{"gb18030", "big5", "shift_jis", "utf-16le"}).Draw(rt, "encoding")
		pieces := []string{"東", "億", "功", "表", "十", "|", `\`, "a", "0", " ", "\n"}
		if name == "gb18030" {
			pieces = append(pieces, "😀")
		}
		text := "中文 " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(rt, "text"), "")
		from := rapid.SampledFrom([]string{"|", `\`, "a", "0", "9", " "}).Draw(rt, "from")
		tooltest.Put(t, p.root+"/f", encoded(t, name, text))
		change, err := p.kit.planEdit(t.Context(), editArgs{Path: "f", OldString: from, NewString: ", ", ReplaceAll: true})
		if err == nil && string(change.After) != encoded(t, name, strings.ReplaceAll(text, from, ", ")) {
			rt.Fatalf("got %q", change.After)
		}
	})
}
