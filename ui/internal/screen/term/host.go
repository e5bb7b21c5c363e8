package term

import (
	"fmt"
	"os"
	"runtime/debug"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"
	xterm "github.com/charmbracelet/x/term"
)

// fatal ends Run with its error.
type fatal struct{ error }

// host stands between Bubble Tea and the model: it handles signals, and paints each view.
type host struct {
	terminal *Terminal
	model    Model
	err      error
}

func (h *host) Init() tea.Cmd { return h.inBackground(h.model.Init()) }

func (h *host) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch m := msg.(type) {
	case fatal:
		h.err = m.error
		return h, tea.Quit
	case os.Signal:
		if m != syscall.SIGWINCH {
			h.err = ErrSignalled
			return h, tea.Quit
		}
		width, height, err := xterm.GetSize(h.terminal.out.Fd())
		if err != nil || width == 0 || height == 0 {
			width, height = 80, 24 // a serial line or a bare pty has no size
		}
		h.terminal.painter = painter{}
		msg = tea.WindowSizeMsg{Width: width, Height: height}
	}
	_, cmd := h.model.Update(msg)
	return h, h.inBackground(cmd)
}

// inBackground runs cmd where a panic is caught, which in Bubble Tea's goroutines it would not be.
func (h *host) inBackground(cmd tea.Cmd) tea.Cmd {
	if cmd != nil {
		h.terminal.Go(func() {
			if msg := cmd(); msg != nil {
				h.terminal.Send(msg)
			}
		})
	}
	return nil
}

func (h *host) View() string {
	view := h.model.View()
	x, y := h.model.Caret()
	h.terminal.write(h.terminal.painter.paint(view, x, y))
	return ""
}

// catch, deferred, hands a panic to report with its stack.
func catch(report func(crash error)) {
	if value := recover(); value != nil {
		report(fmt.Errorf("crashed: %v\n\n%s", value, debug.Stack()))
	}
}
