package model

import (
	"io"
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

func (j *joiner) addText(delta string) {
	j.flushReasoning()
	j.text.WriteString(delta)
}

func (j *joiner) addReasoning(delta string) {
	j.flushText()
	j.reasoning.WriteString(delta)
}

// emit passes on an event that is no delta, after those that came before it.
func (j *joiner) emit(event agent.Event) {
	j.flush()
	j.out(event)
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

// flushingReader flushes events before each read, which may have to wait.
type flushingReader struct {
	events *joiner
	source io.Reader
}

func (r flushingReader) Read(p []byte) (int, error) {
	r.events.flush()
	return r.source.Read(p)
}
