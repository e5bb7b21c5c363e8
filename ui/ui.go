// Package ui is cairn's full screen. It lays the panes out, and takes each key and event to the one
// that it is for. The panes and dialogs are in ui/internal/screen.
package ui

import (
	"errors"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/screen/slash"
	"github.com/cairn/cairn/ui/internal/screen/term"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Next is what the user asked for on leaving the screen.
type Next int

// Restart follows a change of trust.
const (
	Quit Next = iota
	Restart
	Tour
)

// Run shows the screen until the user leaves it, and returns what they asked for next, and the
// conversation that was then open, which the caller closes.
// It is for package cli: its arguments cannot be made outside this module.
func Run(c *conversation.Conversation, prompt string) (Next, *conversation.Conversation, error) {
	terminal := term.New(os.Stdin, os.Stdout)
	m := newModel(c, terminal, time.Now)
	m.opening = prompt
	c.User.Listen(m.inbox.emit)
	err := terminal.Run(m)
	next := map[slash.Exit]Next{slash.Quit: Quit, slash.Restart: Restart, slash.Tour: Tour}[m.exit]
	return next, m.conversation, errors.Join(err, m.close())
}

// device is what the screen needs of the terminal.
type device interface {
	Send(tea.Msg)
	Go(func())
	Edit(text, extension string) (string, error)
	Suspend() error
	Copy(string)
	Notify(string)
	SetMouse(bool)
	AskBackground()
}

// apply is a message that changes the screen: how background work hands in its result.
type apply func()

// model is the Bubble Tea model. It joins three parts: the host has the panes and the conversation,
// the router takes keys to them, and the layout draws them.
type model struct {
	*host
	router router
	layout layout
	// opening is the prompt on the command line.
	opening string
}

func newModel(c *conversation.Conversation, d device, now func() time.Time) *model {
	h := newHost(c, d, now)
	m := &model{host: h, layout: layout{host: h}}
	m.router = router{host: h, areas: &m.layout.areas}
	return m
}

func (m *model) Init() tea.Cmd {
	m.device.Go(func() { m.inbox.deliver(m.device.Send) })
	if theme.CanTint() {
		m.device.AskBackground()
	}
	m.input.History, _ = m.conversation.Config().Prompts() // a damaged history is reported when it is next saved
	m.Show(m.conversation)
	m.findBranch()
	slash.AskTrust(m.host, m.begin)
	return nil
}

// begin does what the command line asked for, once there is a model to do it.
func (m *model) begin() {
	if m.opening != "" {
		m.Send(m.opening)
	} else if m.conversation.Config().Model == "" {
		slash.ChooseModel(m.host)
	}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyMsg:
		m.router.press(msg)
	case term.Paste:
		m.router.paste(string(msg))
	case term.PasteTooLong:
		m.Flash(words.Say("That paste is over %d MB. Save it to a file and name it with @.", term.MaxPaste>>20))
	case tea.MouseMsg:
		m.router.mouse(msg)
	case term.Background:
		theme.SetBackground(msg.Color)
	case tea.FocusMsg:
		m.away = false
		m.lookAround()
	case tea.BlurMsg:
		m.away = true
	case batch:
		m.receive(msg)
	case apply:
		msg()
	}
	m.router.offerKeysToRequest()
	m.narrowLog()
	if m.leaving {
		return m, tea.Quit
	}
	return m, nil
}

func (m *model) View() string { return m.layout.view(m.router.hints()) }

func (m *model) Caret() (x, y int) { return m.layout.caret.x, m.layout.caret.y }
