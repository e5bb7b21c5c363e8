package conversation

import (
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/core/workspace"
)

// front is the way to the user. A conversation shares it with its subagents.
type front struct {
	interactive bool
	noQuestions bool
	editor      *tools.Editor
	approved    approvedChecks
	foreground  foreground

	// emitting makes events take turns.
	emitting sync.Mutex
	listener func(agent.Event)

	mu      sync.Mutex
	lastID  protocol.RequestID
	waiting map[protocol.RequestID]chan any
	// notices wait for a good moment to be shown, and noticed has all that were ever queued.
	notices []string
	noticed map[string]bool
}

// Listen sends the conversation's events to listener, one at a time. It may be called on any
// goroutine, the caller's of a method included. It may block, but must not call the conversation.
func (c *Conversation) Listen(listener func(agent.Event)) {
	c.front.emitting.Lock()
	defer c.front.emitting.Unlock()
	c.front.listener = listener
}

// Approve answers a [protocol.Approval]. An answer to one that was withdrawn does nothing.
func (c *Conversation) Approve(id protocol.RequestID, answer permit.Answer) {
	c.front.answer(id, answer)
}

// Answer answers a [protocol.Question].
func (c *Conversation) Answer(id protocol.RequestID, answer string) { c.front.answer(id, answer) }

// TakeNotices returns the remarks that have not been shown. A run emits them by itself.
func (c *Conversation) TakeNotices() []string { return c.front.takeNotices() }

func (f *front) emit(event agent.Event) {
	f.emitting.Lock()
	defer f.emitting.Unlock()
	if f.listener != nil {
		f.listener(event)
	}
}

// notice queues a remark for the user, unless it has been made before.
func (f *front) notice(text string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.noticed == nil {
		f.noticed = map[string]bool{}
	}
	if !f.noticed[text] {
		f.noticed[text] = true
		f.notices = append(f.notices, text)
	}
}

func (f *front) takeNotices() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	notices := f.notices
	f.notices = nil
	return notices
}

func (f *front) showNotices(emit func(agent.Event)) {
	for _, notice := range f.takeNotices() {
		emit(agent.NoticeEvent{Text: notice})
	}
}

// asker returns how a gate reaches the user, or nil if it cannot.
func (f *front) asker() workspace.Ask {
	if !f.interactive {
		return nil
	}
	return func(ctx context.Context, q permit.Question) permit.Answer {
		plan := todo.Load(agent.RunFrom(ctx).Thread)
		approval := protocol.Approval{CallID: agent.CallID(ctx), Step: plan.Current().ID, Question: q}
		if i := slices.IndexFunc(plan.Steps, func(s todo.Step) bool { return s.Check == q.Command }); i >= 0 && q.Command != "" {
			approval.CheckOf = plan.Steps[i].ID
		}
		answer, _ := f.request(ctx, func(id protocol.RequestID) agent.Event {
			approval.ID = id
			return approval
		}).(permit.Answer)
		return answer
	}
}

// request blocks until the user answers. It goes through the run's own stream, so that it follows
// the call that it is about. An interrupt withdraws it, and gives nil.
func (f *front) request(ctx context.Context, build func(protocol.RequestID) agent.Event) any {
	answers := make(chan any, 1)
	f.mu.Lock()
	f.lastID++
	id := f.lastID
	if f.waiting == nil {
		f.waiting = map[protocol.RequestID]chan any{}
	}
	f.waiting[id] = answers
	f.mu.Unlock()

	run := agent.RunFrom(ctx)
	run.Emit(build(id))
	select {
	case answer := <-answers:
		return answer
	case <-ctx.Done():
		f.answer(id, nil)
		run.Emit(protocol.Withdrawn{ID: id})
		return nil
	}
}

func (f *front) answer(id protocol.RequestID, answer any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if answers, open := f.waiting[id]; open {
		delete(f.waiting, id)
		answers <- answer
	}
}
