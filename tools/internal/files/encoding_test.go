package files

import (
	"bytes"
	"testing"
	"unicode/utf8"
)

func FuzzDecodingLosesNothing(f *testing.F) {
	f.Add("a.py", []byte("# coding: gbk\n\xc4\xe3"), "")
	f.Add("a.html", []byte("<meta charset=big5>中"), "")
	f.Add("a", []byte("\xff\xfea\x00"), "gbk")
	f.Add("a.xml", []byte("<?xml encoding='utf-16'?>"), "shift_jis")
	f.Fuzz(func(t *testing.T, path string, data []byte, earlier string) {
		e, err := EncodingOf(path, data, Said{Earlier: earlier})
		if err != nil {
			t.Fatal(err)
		}
		if utf8.Valid(data) && !IsASCII(data) && !IsBinary(data) && !e.IsUTF8() {
			t.Errorf("UTF-8 is read as %s", e.Name)
		}
		if text, err := e.Decode(data); err == nil {
			if again, _ := e.Encode(text); !bytes.Equal(again, data) {
				t.Errorf("%s gives back %q", e.Name, again)
			}
		}
	})
}
