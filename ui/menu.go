package ui

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/view/text"
)

const menuRows = 8

// option is a row of a menu or a picker.
type option struct {
	label, remark string
	choose        func()
}

// options is a column with one of them selected.
type options struct {
	all      []option
	selected int
}

func (o *options) move(msg tea.KeyMsg) bool {
	by := map[tea.KeyType]int{tea.KeyUp: -1, tea.KeyCtrlP: -1, tea.KeyDown: 1, tea.KeyCtrlN: 1}[msg.Type]
	if by != 0 && len(o.all) > 0 {
		o.selected = (o.selected + by + len(o.all)) % len(o.all)
	}
	return by != 0
}

func (o *options) lines(width, most int) (lines []string) {
	most = max(most, 0)
	first := max(0, o.selected-most+1)
	shown, labelWidth := o.all[min(first, len(o.all)):min(first+most, len(o.all))], 0
	for _, option := range shown {
		labelWidth = max(labelWidth, min(text.Width(text.Line(option.label)), width*2/3))
	}
	for i, option := range shown {
		mark, style, label := "  ", text.Plain, text.Line(option.label)
		if first+i == o.selected {
			mark, style = "▸ ", text.Bold+text.Cyan
		}
		if option.remark != "" {
			label = text.Fit(label, labelWidth)
		}
		gap := strings.Repeat(" ", max(0, labelWidth-text.Width(label))+2)
		lines = append(lines, text.Fit(style.On(mark+label)+strings.TrimRight(gap+text.Faint.On(text.Line(option.remark)), " "), width))
	}
	return lines
}

// menu completes the word before the caret.
type menu struct {
	options
	commands bool
	// typed is how many bytes a choice replaces.
	typed int
}

func (c *menu) view(width, most int) frame {
	if most < 2 {
		return frame{}
	}
	return frame{lines: append([]string{rule("", text.Faint.On("↑ ↓ choose · tab complete"), width)}, c.lines(width, min(menuRows, most-1))...)}
}

// fileIndex is the project's files, read afresh for each mention.
type fileIndex struct{ names, lowered []string }

var (
	commandWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/[^\s/.]*$`) })
	// No space is needed before the @ in Chinese, but an address has a letter there.
	mentionWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\W)(@[^\s@]*)$`) })
)

func (m *model) updateMenu() {
	in := &m.input
	before := in.BeforeCaret()
	before = before[max(0, len(before)-300):]
	in.menu = nil
	found := menu{}
	if mention := mentionWord().FindStringSubmatch(before); mention != nil {
		m.indexFiles()
		for _, i := range rank(in.files.lowered, mention[1][1:], 5*menuRows) {
			found.all = append(found.all, option{label: in.files.names[i]})
		}
		found.typed = len(mention[1])
	} else if in.files = nil; before == in.Value() && commandWord().MatchString(before) {
		for _, c := range m.commands() {
			if strings.HasPrefix("/"+c.name, before) {
				found.all = append(found.all, option{label: "/" + c.name, remark: c.help})
			}
		}
		found.selected = max(0, slices.IndexFunc(found.all, func(o option) bool { return o.label == before }))
		found.commands, found.typed = true, len(before)
	}
	if len(found.all) > 0 {
		in.menu = &found
	}
}

func (m *model) indexFiles() {
	if m.input.files != nil {
		return
	}
	index := &fileIndex{}
	m.input.files = index
	m.background(func(ctx context.Context) apply {
		names := m.conversation.Workspace().Kit.Files(ctx)
		lowered := make([]string, len(names))
		for i, name := range names {
			lowered[i] = strings.ToLower(name)
		}
		return func() {
			if *index = (fileIndex{names, lowered}); m.input.files == index {
				m.updateMenu()
			}
		}
	})
}

func (m *model) complete() {
	c := m.input.menu
	word := c.all[c.selected].label
	if !c.commands {
		if strings.ContainsAny(word, " ，。；：！？、）") {
			word = `"` + word + `"`
		}
		word = "@" + word
	}
	m.input.Complete(c.typed, word+" ")
	m.input.menu, m.input.files = nil, nil
}

// rank returns the indexes of the best lower-case candidates that hold query's characters in order.
// A match in the last part of a path beats one elsewhere, which beats scattered characters.
func rank(candidates []string, query string, most int) []int {
	type match struct{ score, index int }
	query = strings.ToLower(query)
	var best []match
	for i, candidate := range candidates {
		if !holdsInOrder(candidate, query) {
			continue
		}
		tier := 3
		switch base := candidate[strings.LastIndexByte(candidate, '/')+1:]; {
		case strings.HasPrefix(base, query):
			tier = 0
		case strings.Contains(base, query):
			tier = 1
		case strings.Contains(candidate, query):
			tier = 2
		}
		m := match{tier<<20 + len(candidate), i}
		if len(best) < most || m.score < best[most-1].score {
			at, _ := slices.BinarySearchFunc(best, m, func(a, b match) int { return cmp.Or(a.score-b.score, a.index-b.index) })
			best = slices.Insert(best, at, m)[:min(len(best)+1, most)]
		}
	}
	indexes := make([]int, len(best))
	for i, m := range best {
		indexes[i] = m.index
	}
	return indexes
}

func holdsInOrder(s, characters string) bool {
	for _, r := range characters {
		at := strings.IndexRune(s, r)
		if at < 0 {
			return false
		}
		s = s[at+1:]
	}
	return true
}
