package widget

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
)

// Option is a row of a menu or a picker.
type Option struct {
	Label, Remark string
	Choose        func()
	// Remove, if set, deletes what the row stands for, and reports whether it did.
	Remove func() bool
}

// Options is a column with one of them selected.
type Options struct {
	All      []Option
	Selected int
}

// Press moves the selection, and reports whether msg was a key for that.
func (o *Options) Press(msg tea.KeyMsg) bool {
	move := func(by int) func() {
		return func() { o.Selected = (o.Selected + by + len(o.All)) % max(len(o.All), 1) }
	}
	return keys.Run(msg, keys.Previous.Does(move(-1)), keys.Next.Does(move(1)))
}

// View returns at most most lines, with the selection among them.
func (o *Options) View(width, most int) (lines []string) {
	most = max(most, 0)
	first := max(0, o.Selected-most+1)
	shown, labelWidth := o.All[min(first, len(o.All)):min(first+most, len(o.All))], 0
	for _, option := range shown {
		labelWidth = max(labelWidth, min(text.Width(text.Line(option.Label)), width*2/3))
	}
	for i, option := range shown {
		mark, style, label := "  ", text.Plain, text.Line(option.Label)
		if first+i == o.Selected {
			mark, style = "▸ ", theme.Strong+theme.Accent
		}
		remark := ""
		if option.Remark != "" {
			label = text.Fit(label, labelWidth)
			remark = strings.Repeat(" ", max(0, labelWidth-text.Width(label))+2) + theme.Muted.On(text.Line(option.Remark))
		}
		lines = append(lines, text.Fit(style.On(mark+label)+remark, width))
	}
	return lines
}
