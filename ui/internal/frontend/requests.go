package frontend

import (
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/protocol"
)

// Requests are the approvals and the questions that wait for the user.
type Requests struct {
	mu      sync.Mutex // guards lastID and waiting
	lastID  protocol.RequestID
	waiting map[protocol.RequestID]chan any
}

// Approve answers a [protocol.Approval]. An answer to one that was withdrawn does nothing.
func (r *Requests) Approve(id protocol.RequestID, answer permit.Answer) { r.answer(id, answer) }

// Answer answers a [protocol.Question].
func (r *Requests) Answer(id protocol.RequestID, answer string) { r.answer(id, answer) }

// Ask puts the model's question to the user. After an interrupt the answer is empty.
func (r *Requests) Ask(ctx context.Context, question string, choices []string) string {
	answer, _ := r.await(ctx, func(id protocol.RequestID) agent.Event {
		return protocol.Question{ID: id, Question: question, Choices: choices}
	}).(string)
	return answer
}

// Confirm puts a question of cairn's own to the user.
func (r *Requests) Confirm(ctx context.Context, question error) bool {
	return r.await(ctx, func(id protocol.RequestID) agent.Event {
		return protocol.Question{ID: id, Question: question.Error(), Choices: []string{protocol.Yes, protocol.No}, Own: question}
	}) == protocol.Yes
}

func (r *Requests) askApproval(ctx context.Context, q permit.Question) permit.Answer {
	plan := todo.Load(agent.RunFrom(ctx).Thread)
	approval := protocol.Approval{CallID: agent.CallID(ctx), Step: plan.Current().ID, Question: q}
	if i := slices.IndexFunc(plan.Steps, func(s todo.Step) bool { return s.Check == q.Command }); i >= 0 && q.Command != "" {
		approval.CheckOf = plan.Steps[i].ID
	}
	answer, _ := r.await(ctx, func(id protocol.RequestID) agent.Event {
		approval.ID = id
		return approval
	}).(permit.Answer)
	return answer
}

// await blocks until the user answers. The request goes through the run's own stream, so that it
// follows the call that it is about. An interrupt withdraws it, and gives nil.
func (r *Requests) await(ctx context.Context, build func(protocol.RequestID) agent.Event) any {
	id, answers := r.open()
	run := agent.RunFrom(ctx)
	run.Emit(build(id))
	select {
	case answer := <-answers:
		return answer
	case <-ctx.Done():
		r.answer(id, nil)
		run.Emit(protocol.Withdrawn{ID: id})
		return nil
	}
}

func (r *Requests) open() (protocol.RequestID, <-chan any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting == nil {
		r.waiting = map[protocol.RequestID]chan any{}
	}
	r.lastID++
	r.waiting[r.lastID] = make(chan any, 1)
	return r.lastID, r.waiting[r.lastID]
}

func (r *Requests) answer(id protocol.RequestID, answer any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if answers, open := r.waiting[id]; open {
		delete(r.waiting, id)
		answers <- answer
	}
}
