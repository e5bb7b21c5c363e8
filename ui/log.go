package ui

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/spinner"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/view/text"
)

const liveLines = 3

// logPane has a line for each call. Selecting a step of the plan narrows it to that step's calls.
type logPane struct {
	all, filtered list
	step          int
	byStep        map[int][]*entry
	running       map[string]*call
}

type call struct {
	protocol.Call
	entry *entry
	// last is the entry of its latest nested call, or its own.
	last   *entry
	depth  int
	begun  time.Time
	live   string
	result *agent.ResultEvent
}

func (l *logPane) list() *list {
	if l.step != 0 {
		l.filtered.entries = l.byStep[l.step]
		return &l.filtered
	}
	return &l.all
}

func (l *logPane) filter(step int) {
	if step != l.step {
		l.step, l.filtered = step, list{}
	}
}

func (l *logPane) add(e protocol.Call) {
	if l.running == nil {
		l.running, l.byStep = map[string]*call{}, map[int][]*entry{}
	}
	c := &call{Call: e, begun: time.Now()}
	c.entry = &entry{draw: c.draw, source: c.source, whole: c.drawWhole}
	c.last = c.entry
	var above *entry
	if parent := l.running[e.Parent]; parent != nil { // subagents take turns, so each call goes under its own
		c.depth, above, parent.last = parent.depth+1, parent.last, c.entry
	}
	l.running[e.ID] = c
	l.all.entries, l.byStep[e.Step] = insertBelow(l.all.entries, above, c.entry), insertBelow(l.byStep[e.Step], above, c.entry)
}

func insertBelow(entries []*entry, above, e *entry) []*entry {
	for i := len(entries) - 1; i >= 0 && above != nil; i-- {
		if entries[i] == above {
			return slices.Insert(entries, i+1, e)
		}
	}
	return append(entries, e)
}

func (l *logPane) progress(e agent.ProgressEvent) {
	if c := l.running[e.ID]; c != nil {
		c.live = e.Text
		c.entry.invalidate()
	}
}

func (l *logPane) finish(e agent.ResultEvent) *call {
	c := l.running[e.ID]
	if c != nil {
		delete(l.running, e.ID)
		c.result, c.live = &e, ""
		c.entry.invalidate()
	}
	return c
}

// endAll closes the calls that a crash left without a result.
func (l *logPane) endAll() {
	for id := range l.running {
		l.finish(agent.ResultEvent{ID: id, Failed: true, Output: "Interrupted before a result was recorded."})
	}
}

func (l *logPane) tick() {
	for _, c := range l.running {
		c.entry.invalidate()
	}
}

func spinnerFrame(since time.Time) string {
	frames := spinner.MiniDot.Frames
	return frames[int(time.Since(since)/tickGap)%len(frames)]
}

func (c *call) subject() string {
	if c.result != nil && c.result.Title != c.Name && c.result.Title != "" {
		return text.Line(c.result.Title)
	}
	var args map[string]any
	_ = json.Unmarshal(c.Args, &args) // what is no object has no subject
	for _, name := range []string{"command", "pattern", "path", "url", "prompt", "question"} {
		if subject, ok := args[name].(string); ok {
			return text.Line(head(subject))
		}
	}
	if c.Name == "todo_update" {
		return text.Line(head(fmt.Sprint("step ", args["id"])))
	}
	return ""
}

func (c *call) draw(width int) []string {
	mark, took := text.Cyan.On(spinnerFrame(c.begun)), time.Since(c.begun)
	if c.result != nil {
		mark, took = text.Green.On("✓"), c.result.Took
		if c.result.Refused() {
			mark = text.Yellow.On("⊘")
		} else if c.result.Failed {
			mark = text.Red.On("✗")
		}
	}
	indent := strings.Repeat("  ", min(c.depth, 3))
	name := text.Line(strings.NewReplacer("mcp__", "", "__", ":", "todo_write", "plan", "todo_update", "plan").Replace(head(c.Name)))
	lines := []string{text.Spread(indent+mark+" "+text.Bold.On(name)+" "+c.subject(), text.Faint.On(text.Duration(took)), width)}
	if live := strings.TrimRight(c.live, "\r\n"); live != "" {
		tail := strings.FieldsFunc(live, func(r rune) bool { return r == '\n' || r == '\r' })
		for _, line := range tail[max(0, len(tail)-liveLines):] {
			lines = append(lines, text.Faint.On(text.Fit(indent+"  "+text.Output(head(line)), width)))
		}
	}
	return lines
}

func (c *call) output() string {
	if c.result == nil {
		return c.live
	}
	return c.result.Output
}

func (c *call) source() string { return fmt.Sprintf("%s %s\n\n%s", c.Name, c.Args, c.output()) }

func (c *call) drawWhole(width int) []string {
	lines := text.Bold.Wrap(width, text.Line(c.Name))
	decoder := json.NewDecoder(bytes.NewReader(c.Args))
	for token, _ := decoder.Token(); token != nil && decoder.More(); {
		name, _ := decoder.Token()
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			break
		}
		var plain string
		_ = json.Unmarshal(value, &plain) // what is no string is shown as JSON
		lines = append(lines, text.Wrap(width, text.Span{Text: text.Line(fmt.Sprint(name)) + ": ", Style: text.Cyan},
			text.Span{Text: text.Clean(cmp.Or(plain, string(value)))})...)
	}
	lines = append(append(lines, ""), text.Plain.Wrap(width, text.Output(c.output()))...)
	if c.result != nil {
		if diff, _ := c.result.Metadata["diff"].(string); diff != "" {
			lines = append(append(lines, ""), text.Diff(width, diff)...)
		}
	}
	return lines
}

func (m *model) logTitle() string {
	if m.log.step != 0 {
		return fmt.Sprintf("Tools · step %d", m.log.step)
	}
	return "Tools"
}

func (m *model) logView(width, height int) []string {
	if l := m.log.list(); len(l.entries) > 0 {
		return l.view(width, height, m.focus == focusLog)
	}
	return []string{text.Faint.On(text.Fit(" No calls yet.", width))}
}
