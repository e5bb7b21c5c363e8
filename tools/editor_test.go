package tools

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

// inEditor opens a project whose file f is saved as onDisk, and is held by an editor as text.
// save gets each text that the editor is given.
func inEditor(t *testing.T, onDisk, text string, save func(path, text string) error) project {
	editor := &Editor{
		Read: func(context.Context, string) (string, error) { return text, nil },
		Write: func(_ context.Context, path, given string) error {
			text = given
			return save(path, given)
		},
	}
	p := newProject(t, tree{"f": onDisk})
	p.kit.config.Editor = editor
	p.Conversation = tooltest.New(t, p.kit.Tools(), p.kit.SaveUnsaved())
	return p
}

func TestAnEditorsMisreadingIsNotUnsavedWork(t *testing.T) {
	const text = "// 计算订单总价\nn = 1\n"
	asLatin1 := func(data string) (text string) {
		for _, b := range []byte(data) {
			text += string(rune(b))
		}
		return text
	}
	for _, name := range []string{"gbk", "utf-8", "utf-16le"} {
		onDisk := encoded(t, name, text)
		for _, misread := range []string{string([]rune(onDisk)), asLatin1(onDisk), "// ??????\nn = 1\n"} {
			if misread == text {
				continue
			}
			p := inEditor(t, onDisk, misread, func(string, string) error { t.Error("the editor was given the file"); return nil })
			p.OK("read", args{"path": "f", "encoding": name}, "计算订单总价")
			p.OK("edit", edit("f", "n = 1", "n = 2"))
			p.holds("f", encoded(t, name, strings.Replace(text, "1", "2", 1)))
		}
	}
}

func TestWhatAnEditorsTextReplacesIsKept(t *testing.T) {
	onDisk := encoded(t, "gbk", "总价 = 1\n")
	p := inEditor(t, onDisk, "总价 = 1\n我的\n", nil)
	p.OK("edit", args{"path": "f", "oldString": "1", "newString": "2", "encoding": "gbk"})
	p.holds("f", encoded(t, "gbk", "总价 = 2\n我的\n"))
	_, kept, _ := strings.Cut(tooltest.Events[agent.NoticeEvent](p.Conversation)[0].Text, "kept in ")
	tooltest.Equal(t, filepath.Base(kept), "f")
	tooltest.Equal(t, tooltest.Get(kept), onDisk)
}

func TestAChangeIsSavedOnceWhateverTheEditorDoes(t *testing.T) {
	const before, after = "\ufeffone\r\n", "\ufeffone\r\ntwo\r\n"
	for name, c := range map[string]struct {
		saves        string
		fails        error
		want, result string
	}{
		"it only shows it":    {"", nil, after, "Edited f."},
		"it saves it plainly": {"one\ntwo\n", nil, after, "Edited f."},
		"it formats it":       {"one;\ntwo;\n", nil, "one;\ntwo;\n", "changed it further"},
		"it refuses":          {"", errors.New("no"), after, "Edited f."},
		"it does not answer":  {"", context.DeadlineExceeded, before, "may still make the change"},
	} {
		t.Run(name, func(t *testing.T) {
			p := inEditor(t, before, "one\n", func(path, _ string) error {
				tooltest.Equal(t, tooltest.Get(path), before)
				if c.saves != "" {
					tooltest.Put(t, path, c.saves)
				}
				return c.fails
			})
			if result := p.Run("edit", edit("f", "one", "one\ntwo")); !strings.Contains(result.Text, c.result) {
				t.Error(result.Text)
			}
			p.holds("f", c.want)
		})
	}
}
