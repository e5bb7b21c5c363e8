package model

import (
	"strings"

	"github.com/cairn/cairn/agent"
)

// joiner makes one event of the deltas that arrived together, since each event wakes whoever listens.
// Flush it before waiting for more, and at the end.
type joiner struct {
	out   func(agent.Event)
	round int
	// At most one of the two holds anything.
	text, reasoning strings.Builder
}

func (j *joiner) emit(event agent.Event) {
	switch e := event.(type) {
	case agent.TextEvent:
		j.flushReasoning()
		j.text.WriteString(e.Text)
	case agent.ReasoningEvent:
		j.flushText()
		j.reasoning.WriteString(e.Text)
	default:
		j.flush()
		j.out(event)
	}
}

func (j *joiner) flush() {
	j.flushReasoning()
	j.flushText()
}

func (j *joiner) flushText() {
	if j.text.Len() > 0 {
		j.out(agent.TextEvent{Text: j.text.String(), Round: j.round})
		j.text.Reset()
	}
}

func (j *joiner) flushReasoning() {
	if j.reasoning.Len() > 0 {
		j.out(agent.ReasoningEvent{Text: j.reasoning.String(), Round: j.round})
		j.reasoning.Reset()
	}
}
