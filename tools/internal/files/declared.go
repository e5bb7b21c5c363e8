package files

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// declarationRoom is how far into a file its encoding may be declared, as in HTML.
const declarationRoom = 1024

func declaration(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern + `([\w.-]+)`) })
}

var (
	codingComment = declaration(`^(?:[ \t]*(?:#.*)?\r?\n)??[ \t]*#.*?coding[:=][ \t]*`)
	modeLine      = declaration(`^(?:.*\n)??.*(?:-\*-.*\bcoding:[ \t]*|\bvim?:.*\b(?:fileencoding|fenc)=)`)
	xmlProlog     = declaration(`^<\?xml\s[^>]*\bencoding\s*=\s*["']`)
	htmlMeta      = declaration(`(?i)<(?:meta\s|%@\s*page\s)[^>]*\b(?:charset|pageEncoding)\s*=\s*["']?`)
	cssRule       = declaration(`^@charset "`)
)

// declaredEncoding returns the name of the encoding that a file's first lines state, or "".
func declaredEncoding(path string, start []byte) string {
	start = start[:min(len(start), declarationRoom)]
	var forms []func() *regexp.Regexp
	switch strings.ToLower(filepath.Ext(path)) {
	case ".py", ".pyw", ".pyi", ".rb":
		forms = append(forms, codingComment)
	case ".html", ".htm", ".shtml", ".xhtml", ".jsp", ".asp", ".aspx", ".php":
		forms = append(forms, htmlMeta)
	case ".css", ".scss", ".less":
		forms = append(forms, cssRule)
	}
	// A search comes here for every file, so these are tried only where they may match.
	if bytes.Contains(start, []byte("coding")) || bytes.Contains(start, []byte("fenc=")) {
		forms = append(forms, xmlProlog, modeLine)
		if bytes.HasPrefix(start, []byte("#!")) {
			forms = append(forms, codingComment)
		}
	}
	for _, form := range forms {
		if found := form().FindSubmatch(start); found != nil {
			return string(found[1])
		}
	}
	return ""
}

// otherNames are what Python, Emacs and Windows call the encodings of the web.
var otherNames = map[string]string{
	"cp936": "gbk", "ms936": "gbk", "euc-cn": "gbk", "chinese-gbk": "gbk", "cp950": "big5", "cp932": "shift-jis", "cp949": "euc-kr",
	"latin-1": "latin1", "utf-8-sig": "utf-8", "utf-16-le": "utf-16le", "utf-16-be": "utf-16be",
}

func webName(name string) string {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	name = strings.TrimSuffix(strings.TrimSuffix(name, "-unix"), "-dos")
	return cmp.Or(otherNames[name], name)
}
