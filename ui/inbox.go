package ui

import (
	"context"
	"strings"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/app"
)

// frameGap is the least time between two batches of a stream, each of which costs a frame.
const frameGap = 30 * time.Millisecond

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
	if _, isEvent := item.(agent.Event); !isEvent {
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

// withdrawn takes back a request whose run was interrupted.
type withdrawn struct{ *request }

func (in *inbox) approve(ctx context.Context, q permit.Question) permit.Answer {
	steps := todo.Load(agent.RunFrom(ctx).Thread).Steps
	return await(ctx, in, func(answer func(permit.Answer)) *request { return newApproval(q, steps, answer) })
}

func (in *inbox) choose(ctx context.Context, q app.Question) string {
	return await(ctx, in, func(answer func(string)) *request { return newQuestion(q, answer) })
}

// await shows a request and blocks until the user answers it. An interrupt gives the zero answer.
func await[A any](ctx context.Context, in *inbox, build func(answer func(A)) *request) (answer A) {
	answers := make(chan A, 1)
	r := build(func(a A) { answers <- a })
	in.push(r)
	select {
	case answer = <-answers:
	case <-ctx.Done():
		in.push(withdrawn{r})
	}
	return answer
}
