package model

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/cairn/cairn/agent"
)

// wire is one of the APIs that models are reached by.
type wire interface {
	// compose translates a request. The same request must always give the same bytes.
	compose(b *builder, req agent.Request) payload
	// send sends x's payload, and returns a function that gives the reply's events in turn.
	send(x *exchange) (next func() ([]byte, error), err error)
	// read adds one event to the reply.
	read(d *draft, event []byte) *failure
}

func (h habits) wire() wire {
	switch {
	case h.has(useMessages):
		return messagesWire{}
	case h.has(useResponses):
		return responsesWire{}
	}
	return chatWire{}
}

// payload is a request in a wire's terms.
type payload struct {
	// head is the wire's own request, without the tools and the history.
	head any
	// more has the fields that head's type lacks. They win over its own.
	more object
	// lists are the tools and the history, in pieces that were encoded when they were new.
	// Encoding the whole history again would make each round slower than the last.
	lists [][]byte
}

func (p payload) equal(other payload) bool {
	return bytes.Equal(encode(p.head), encode(other.head)) && bytes.Equal(encode(p.more), encode(other.more)) &&
		slices.EqualFunc(p.lists, other.lists, bytes.Equal)
}

// body completes the encoded head. The history comes last, so a request extends the one before it.
func (p payload) body(head []byte, extra map[string]json.RawMessage) ([][]byte, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(head, &fields); err != nil {
		return nil, err
	}
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for name, value := range p.more {
		fields[name] = encode(value)
	}
	maps.Copy(fields, extra)
	start := encode(fields)
	start[len(start)-1] = ','
	return slices.Concat([][]byte{start}, p.lists, [][]byte{[]byte("}")}), nil
}
