package ui

import (
	"strings"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/core/protocol"
)

// frameGap is the least time between two batches of a stream, each of which costs a frame.
const frameGap = 50 * time.Millisecond

// batch is all that arrived since the last one, in order.
type batch []any

// inbox carries events from other goroutines to the screen. Pushing never blocks and nothing is
// dropped, even while an editor has the terminal.
type inbox struct {
	mu           sync.Mutex
	items        batch
	wake, urgent chan struct{}
}

func newInbox() *inbox { return &inbox{wake: make(chan struct{}, 1), urgent: make(chan struct{}, 1)} }

func (in *inbox) emit(event agent.Event) { in.push(event) }

func (in *inbox) push(item any) {
	in.mu.Lock()
	in.items = append(in.items, item)
	in.mu.Unlock()
	signal(in.wake)
	switch item.(type) {
	case apply, protocol.Idle, protocol.Approval, protocol.Question, protocol.Withdrawn:
		signal(in.urgent)
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (in *inbox) deliver(send func(tea.Msg)) {
	for range in.wake {
		in.mu.Lock()
		items := in.items
		in.items = nil
		in.mu.Unlock()
		send(mergeDeltas(items))
		select {
		case <-in.urgent:
		case <-time.After(frameGap):
		}
	}
}

func mergeDeltas(items batch) (merged batch) {
	var text strings.Builder
	for i, item := range items {
		if delta, isDelta := item.(agent.TextEvent); isDelta {
			text.WriteString(delta.Text)
			if i+1 < len(items) {
				if next, more := items[i+1].(agent.TextEvent); more && next.Round == delta.Round {
					continue
				}
			}
			item = agent.TextEvent{Text: text.String(), Round: delta.Round}
			text.Reset()
		}
		merged = append(merged, item)
	}
	return merged
}
