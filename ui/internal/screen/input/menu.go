package input

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const menuRows, mostMatches, longestWord = 8, 40, 300

// menu completes the word before the caret.
type menu struct {
	widget.Options
	commands bool
	// typed is how many bytes a choice replaces.
	typed int
	hints keys.Hints
}

// fileIndex is the project's files, read afresh for each mention.
type fileIndex struct{ names, lowered []string }

var (
	commandWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/[^\s/.]*$`) })
	// No space is needed before the @ in Chinese, but an address has a letter there.
	mentionWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\W)(@[^\s@]*)$`) })
)

// WithSlash spells the start of typed as "/", if it is what an IME types for that key.
func WithSlash(typed string) string {
	for _, mark := range []string{"、", "／"} {
		if rest, found := strings.CutPrefix(typed, mark); found {
			return "/" + rest
		}
	}
	return typed
}

// MenuView shows the completions, if there are any, in at most most rows.
func (p *Pane) MenuView(width, most int) (view widget.Frame) {
	if p.menu != nil && most >= 2 {
		view.Add(widget.Rule("", p.menu.hints.View(width, keys.NextPane.As(words.Say("complete"), nil), keys.Back.As(words.Say("close"), nil)), width))
		view.Add(p.menu.View(width, min(menuRows, most-1))...)
	}
	return view
}

// CloseMenu reports whether there was one.
func (p *Pane) CloseMenu() bool {
	open := p.menu != nil
	p.menu = nil
	return open
}

// Complete takes the menu's choice, and reports whether there was one.
func (p *Pane) Complete() bool {
	if p.menu == nil {
		return false
	}
	word := p.menu.All[p.menu.Selected].Label
	if !p.menu.commands {
		if strings.ContainsAny(word, " ，。；：！？、）") {
			word = `"` + word + `"`
		}
		word = "@" + word
	}
	p.text.Complete(p.menu.typed, word+" ")
	p.menu, p.files = nil, nil
	return true
}

func (p *Pane) updateMenu() {
	before := p.text.BeforeCaret()
	before = before[max(0, len(before)-longestWord):]
	if mention := mentionWord().FindStringSubmatch(before); mention != nil {
		p.menu = p.fileMenu(mention[1])
	} else {
		p.menu, p.files = p.commandMenu(before), nil
	}
	if len(p.menu.All) == 0 {
		p.menu = nil
	}
}

func (p *Pane) fileMenu(mention string) *menu {
	if p.files == nil {
		p.indexFiles()
	}
	found := &menu{typed: len(mention)}
	for _, i := range rank(p.files.lowered, mention[1:], mostMatches) {
		found.All = append(found.All, widget.Option{Label: p.files.names[i]})
	}
	return found
}

func (p *Pane) commandMenu(before string) *menu {
	found := &menu{commands: true, typed: len(before)}
	if before != p.text.Value() {
		return found
	}
	if before = WithSlash(before); commandWord().MatchString(before) {
		found.All = slices.DeleteFunc(p.Commands(), func(o widget.Option) bool { return !strings.HasPrefix(o.Label, before) })
		found.Selected = max(0, slices.IndexFunc(found.All, func(o widget.Option) bool { return o.Label == before }))
	}
	return found
}

func (p *Pane) indexFiles() {
	index := &fileIndex{}
	p.files = index
	p.Host.Background(func(ctx context.Context) func() {
		names := p.Files(ctx)
		lowered := make([]string, len(names))
		for i, name := range names {
			lowered[i] = strings.ToLower(name)
		}
		return func() {
			*index = fileIndex{names, lowered}
			if p.files == index {
				p.updateMenu()
			}
		}
	})
}
