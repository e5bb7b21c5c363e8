package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// status is what the last line knows that nothing else does.
type status struct {
	// fill is how much of the window the last request took, in percent.
	fill int
	// flash replaces the line until the next key.
	flash string
}

func (m *model) flashf(format string, args ...any) {
	m.status.flash = text.Line(fmt.Sprintf(format, args...))
}

// ok shows err, if there is one, where it can be read in full.
func (m *model) ok(err error) bool {
	if err != nil {
		m.flashf("%v", err)
		if text.Width(m.status.flash) >= m.width-1 {
			m.chat.addNotice(text.Red, err.Error())
		}
	}
	return err == nil
}

var modes = []permit.Mode{permit.Ask, permit.Edits, permit.Auto, permit.Plan}

// nextMode skips auto where the sandbox cannot be enforced.
func (m *model) nextMode() {
	for at := slices.Index(modes, m.conversation.Mode()) + 1; !m.ok(m.conversation.SetMode(modes[at%len(modes)])); {
		at++
	}
}

func (m *model) statusView() string {
	if m.status.flash != "" {
		return text.Yellow.On(text.Fit(" "+m.status.flash, m.width))
	}
	mode := m.conversation.Mode()
	colour := []text.Style{text.Cyan, text.Yellow, text.Red, text.Magenta}[slices.Index(modes, mode)]
	name := text.Line(m.conversation.Model())
	if name == "" {
		name = "no model: /model"
	} else if effort := m.conversation.Config().Effort; effort != "" {
		name += " " + text.Faint.On(text.Line(effort))
	}
	var figures []string
	if usage := m.conversation.Record().Total(); usage.Input > 0 {
		figures = append(figures, text.Count(usage.Input+usage.Output)+" tokens")
		if usage.Cached > 0 && m.width >= 100 {
			figures = append(figures, fmt.Sprintf("%d%% cached", 100*usage.Cached/usage.Input))
		}
		if usage.Cost > 0 {
			figures = append(figures, text.Money(usage.Cost))
		}
	}
	if m.status.fill > 0 {
		figures = append(figures, fmt.Sprintf("window %d%%", m.status.fill))
	}
	right := ""
	if m.width >= 50 {
		right = text.Faint.On(strings.Join(append(figures, "? help "), " · "))
	}
	return text.Spread((colour+text.Reverse+text.Bold).On(" "+string(mode)+" ")+" "+name, right, m.width)
}

// activity says what is going on, in the rule above the input.
func (m *model) activity() string {
	w := m.work
	switch {
	case w == nil:
		return ""
	case w.stopped:
		return "Stopping…"
	case w.progress != "":
		return text.Cyan.On(spinnerFrame(w.begun)) + " Rewinding: " + w.progress
	case len(m.requests) > 0:
		return text.Yellow.On("Waiting for you")
	case time.Now().Before(w.retryAt):
		return text.Yellow.On(fmt.Sprintf("Trying again in %ds", int(time.Until(w.retryAt).Seconds())+1))
	}
	doing := fmt.Sprintf("%s Working %ds", text.Cyan.On(spinnerFrame(w.begun)), int(time.Since(w.begun).Seconds()))
	if waiting := m.conversation.Steering(); waiting > 0 {
		doing += text.Yellow.On(" · " + text.Plural(waiting, "message") + " for the next round")
	}
	return doing
}

// hint names the keys that matter most just now.
func (m *model) hint() string {
	switch {
	case m.focus == focusPlan:
		return "a add · e edit · c check · d delete · enter diff · r rewind"
	case m.focus > focusPlan:
		return "j k move · enter open · y copy · / search · z zoom"
	case m.focus == focusRequest:
		return "esc stops the run"
	case m.work != nil:
		return "enter steers · esc stops"
	}
	return "tab panes · shift+tab mode"
}
