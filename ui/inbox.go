package ui

import (
	"strings"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/protocol"
)

const (
	// frameGap is the least time between two batches of a stream, each of which costs a frame.
	frameGap = 50 * time.Millisecond
	// Text that comes at more than readableRate bytes a second is too fast to read, and gets half the frames.
	readableRate = 2000
)

// batch is all that arrived since the last one, in order.
type batch []any

// tick is an [apply] that can wait for the next frame.
type tick func()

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
	defer in.mu.Unlock()
	in.items = append(in.items, item)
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
	last := time.Now()
	for range in.wake {
		items := in.take()
		gap := frameGap
		if float64(textBytes(items)) > readableRate*max(time.Since(last), frameGap).Seconds() {
			gap = 2 * frameGap
		}
		last = time.Now()
		send(mergeDeltas(items))
		select {
		case <-in.urgent:
		case <-time.After(gap):
		}
	}
}

func (in *inbox) take() batch {
	in.mu.Lock()
	defer in.mu.Unlock()
	items := in.items
	in.items = nil
	return items
}

func textBytes(items batch) (size int) {
	for _, item := range items {
		if delta, isDelta := item.(agent.TextEvent); isDelta {
			size += len(delta.Text)
		}
	}
	return size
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
