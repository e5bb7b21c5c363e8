package words

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"github.com/cairn/cairn/agent/notice"
)

// source is the text in the module's code.
type source struct {
	// said has what is given to this package, and notices what is given to the user as a notice.
	said, notices []string
	// all has every string.
	all strings.Builder
}

// format returns an expression as a format: its strings, with %s for whatever is added to them.
func format(e ast.Expr) (text string, hasString bool) {
	switch e := e.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(e.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		left, inLeft := format(e.X)
		right, inRight := format(e.Y)
		return left + right, inLeft || inRight
	case *ast.CallExpr:
		if calledName(e) == "fmt.Sprintf" {
			return format(e.Args[0])
		}
	}
	return "%s", false
}

func calledName(call *ast.CallExpr) string {
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
		return fmt.Sprint(selector.X, ".", selector.Sel)
	}
	return ""
}

func (s *source) visit(node ast.Node) bool {
	add := func(to *[]string, e ast.Expr) {
		if text, ok := format(e); ok && regexp.MustCompile(`[a-z]{2}`).MatchString(text) {
			*to = append(*to, text)
		}
	}
	switch node := node.(type) {
	case *ast.BasicLit:
		text, _ := format(node)
		s.all.WriteString(text + "\x00")
	case *ast.CompositeLit:
		if kind, ok := node.Type.(*ast.SelectorExpr); ok && kind.Sel.Name == "NoticeEvent" && len(node.Elts) == 1 {
			add(&s.notices, node.Elts[0].(*ast.KeyValueExpr).Value)
		}
	case *ast.CallExpr:
		switch calledName(node) {
		case "words.Say", "words.Later":
			add(&s.said, node.Args[0])
		case "words.Count":
			add(&s.said, node.Args[2])
		case "notice.New":
			add(&s.notices, node.Args[0])
		}
	}
	return true
}

func readSource(t *testing.T) *source {
	var s source
	err := filepath.WalkDir("../../../..", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) == "acp" { // an editor has its own language
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, s.visit)
		}
		return err
	})
	if err != nil || len(s.said) == 0 {
		t.Fatalf("%d texts were found: %v", len(s.said), err)
	}
	return &s
}

func TestTheCatalogueHasAllThatIsSaidAndNothingElse(t *testing.T) {
	if err := toml.Unmarshal(chineseFile, new(catalogue)); err != nil {
		t.Fatal(err)
	}
	s, zh := readSource(t), chinese()
	slices.Sort(s.said)
	for _, english := range slices.Compact(s.said) {
		if zh.Screen[english] == "" {
			t.Errorf("[screen] lacks %q", english)
		}
	}
	for _, english := range s.notices {
		if zh.Messages[english] == "" {
			t.Errorf("[messages] lacks %q", english)
		}
	}
	for english := range zh.Screen {
		if !slices.Contains(s.said, english) {
			t.Errorf("[screen] has %q, which nothing says", english)
		}
	}
	for english := range zh.Messages {
		for _, part := range regexp.MustCompile(verb).Split(english, -1) {
			if !strings.Contains(s.all.String(), strings.Trim(part, " \n.:[]()1")) {
				t.Errorf("[messages] has %q, but no code has %q", english, part)
			}
		}
	}
}

func TestEachTranslationIsChineseAndTakesItsArguments(t *testing.T) {
	check := func(english, translated string, asText bool) {
		var args []any
		for _, verb := range regexp.MustCompile(verb).FindAllString(strings.ReplaceAll(english, "%%", ""), -1) {
			if verb == "%d" && !asText {
				args = append(args, 7000+len(args))
			} else {
				args = append(args, fmt.Sprint(7000+len(args)))
			}
		}
		got := fmt.Sprintf(translated, args...)
		lost := slices.ContainsFunc(args, func(arg any) bool { return !strings.Contains(got, fmt.Sprint(arg)) })
		if lost || strings.Contains(got, "%!") || !strings.ContainsFunc(got, func(r rune) bool { return r > unicode.MaxLatin1 }) {
			t.Errorf("%q gives %q", english, got)
		}
	}
	for english, translated := range chinese().Screen {
		check(english, translated, false)
	}
	for _, formatted := range []map[string]string{chinese().Messages, chinese().Help} {
		for english, translated := range formatted {
			check(english, translated, true)
		}
	}
}

func TestTheLanguageFollowsTheConfigAndThenTheLocale(t *testing.T) {
	t.Cleanup(func() { Use(English) })
	for _, c := range []struct{ config, all, lang, want string }{
		{"", "", "zh_CN.UTF-8", "帮助"}, {"", "C", "zh_CN.UTF-8", "Help"}, {"en", "zh_CN", "", "Help"}, {"zh", "", "C", "帮助"},
	} {
		t.Setenv("LC_ALL", c.all)
		t.Setenv("LC_MESSAGES", "")
		t.Setenv("LANG", c.lang)
		Use(c.config)
		if got := Say("Help"); got != c.want {
			t.Errorf("%v gave %s", c, got)
		}
	}
}

func TestAMessageIsTranslatedPartByPartAndNamesStayAsTheyAre(t *testing.T) {
	t.Cleanup(func() { Use(English) })
	Use(Chinese)
	for english, want := range map[string]string{
		"the check fails without the change to a.go, b.go and 2 more": "去掉对 a.go, b.go 等（另有 2 个） 的改动后，检查失败",
		"HTTP 401: bad key\nNo key was sent: set X_KEY.":              "HTTP 401: bad key\n没有发送密钥：请设置 X_KEY。",
		"conversation 7: it is in use by another process":             "对话 7：正被另一个进程使用",
		"something that no catalogue has":                             "something that no catalogue has",
	} {
		if got := Message(english); got != want {
			t.Errorf("%q gave %q", english, got)
		}
	}
}

func TestANoticeIsTranslatedByItsIdAndItsArgumentsAreNot(t *testing.T) {
	t.Cleanup(func() { Use(English) })
	Use(Chinese)
	const likeAMessage = "a commit needs a message"
	got := Error(fmt.Errorf("x: %w", notice.New("that cannot be done, since then %w", notice.New("there is a branch %s already", likeAMessage))))
	if want := "x: 无法这样做，否则分支 " + likeAMessage + " 已存在"; got != want {
		t.Errorf("got %q", got)
	}
}
