package dialog_test

import (
	"testing"

	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/screentest"
	"github.com/cairn/cairn/ui/internal/screen/widget"
)

func TestALetterInASentenceChoosesNothing(t *testing.T) {
	var host screentest.Host
	v := dialog.NewText("Rewind", "")
	v.Offer(keys.FilesOnly, "files only", func() { t.Error("the files were rewound") })
	host.Open(v)
	host.Press(nil, "e", "f", "a", "c", "t", "o", "r")
	if host.Top() == nil {
		t.Error("it has closed")
	}
}

func TestAPickerNarrowsRemovesAndChooses(t *testing.T) {
	var host screentest.Host
	chosen := ""
	var options []widget.Option
	for _, name := range []string{"白鹭 one", "白鹭 two", "heron"} {
		options = append(options, widget.Option{Label: name, Choose: func() { chosen = name }, Remove: func() bool { return true }})
	}
	p := dialog.NewPicker("Birds", options)
	p.RemoveLabel = "delete"
	host.Open(p)
	host.Press(nil, "白鹭", "ctrl+d")
	screentest.Shows(t, p.View(80, 10).Lines, "▸ 白鹭 two", "!one", "!heron", "ctrl+d delete")
	if host.Press(nil, "enter"); chosen != "白鹭 two" || host.Top() != nil {
		t.Errorf("chose %q", chosen)
	}
}
