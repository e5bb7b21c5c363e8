// Package ui is cairn's full screen: one Bubble Tea model, with a file for each pane and dialog.
package ui

import (
	"context"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/core/conversation"
	"github.com/cairn/cairn/ui/internal/screen/term"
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
func Run(a *conversation.Conversation, prompt string) (Next, *conversation.Conversation, error) {
	terminal := term.New(os.Stdin, os.Stdout)
	m := newModel(a, terminal, prompt)
	a.Listen(m.inbox.emit)
	err := terminal.Run(m)
	return m.next, m.conversation, err
}

// device is what the model needs of the terminal.
type device interface {
	Send(tea.Msg)
	Go(func())
	Edit(text, extension string) (string, error)
	Suspend() error
	Copy(string)
	Notify(string)
	SetMouse(bool)
}

type focus int

// The order of tab. The request is skipped while there is none.
const (
	focusInput focus = iota
	focusRequest
	focusPlan
	focusLog
	focusChat
	focusCount
)

// apply is a message that changes the model: how background work hands in its result.
type apply func()

type model struct {
	conversation *conversation.Conversation
	device       device
	inbox        *inbox
	opening      string // the prompt on the command line
	next         Next

	width, height int
	caret         struct{ x, y int }
	panes         paneAreas

	focus  focus
	zoomed bool
	away   bool // the terminal has reported losing the focus
	quit   bool

	chat     chatPane
	plan     planPane
	log      logPane
	input    inputPane
	status   status
	requests []*request
	layers   []layer
	work     *work

	lastTyped, lastAnswered, lastCtrlC time.Time
	// typingGap is how long the keys had been still before the last one.
	typingGap time.Duration
}

func newModel(a *conversation.Conversation, d device, opening string) *model {
	return &model{conversation: a, device: d, inbox: newInbox(), opening: opening}
}

func (m *model) Init() tea.Cmd {
	m.device.Go(func() { m.inbox.deliver(m.device.Send) })
	m.input.history, _ = m.conversation.Config().Prompts() // a damaged history is reported when it is next saved
	m.reload()
	m.askTrust(m.begin)
	return nil
}

// begin does what the command line asked for, once there is a model to do it.
func (m *model) begin() {
	if m.conversation.Model() == "" {
		m.input.Set(m.opening)
		m.chooseModel()
	} else if m.opening != "" {
		m.send(m.opening)
	}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyMsg:
		m.press(msg)
	case term.Paste:
		m.paste(string(msg))
	case term.PasteTooLong:
		m.flashf("That paste is over %d MB. Save it to a file and name it with @.", term.MaxPaste>>20)
	case tea.MouseMsg:
		m.mouse(msg)
	case tea.FocusMsg:
		m.away = false
	case tea.BlurMsg:
		m.away = true
	case batch:
		m.receive(msg)
	case apply:
		msg()
	}
	if m.armRequest(); m.quit {
		return m, tea.Quit
	}
	return m, nil
}

func (m *model) Caret() (x, y int) { return m.caret.x, m.caret.y }

// reload draws the open conversation from its records.
func (m *model) reload() {
	m.chat, m.plan, m.log = chatPane{}, planPane{}, logPane{}
	m.status.fill = 0
	m.conversation.Record().Replay(m.show)
	m.chat.endReply()
	m.log.endAll()
	m.refreshPlan()
	for _, notice := range m.conversation.TakeNotices() {
		m.show(agent.NoticeEvent{Text: notice})
	}
}

// background runs work off the screen's goroutine, and then what it returns on it.
func (m *model) background(work func(context.Context) apply) {
	m.device.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
		defer cancel()
		m.inbox.push(work(ctx))
	})
}

// after redraws once d has passed.
func (m *model) after(d time.Duration, then apply) {
	time.AfterFunc(d, func() { m.device.Send(then) })
}

func (m *model) notify(what string) {
	if *m.conversation.Config().Notify {
		m.device.Notify(what)
	}
}
