package agent

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// maxOverlap bounds the calls of one reply that run at a time.
const maxOverlap = 32

func newCallID() string { return "call_" + rand.Text()[:16] }

// wellFormed gives each call an id of its own and valid JSON, or no server would take the history back.
func (r *Run) wellFormed(calls []Call) []Call {
	calls = slices.Clone(calls)
	for i := range calls {
		call := &calls[i]
		call.ID = r.claimID(call.ID)
		// Compact, so that the arguments are the same bytes after a round trip through a checkpoint.
		var compact bytes.Buffer
		if err := json.Compact(&compact, call.Args); err == nil {
			call.Args = compact.Bytes()
		} else {
			if len(bytes.TrimSpace(call.Args)) > 0 {
				call.Fault = cmp.Or(call.Fault, fmt.Sprintf("the arguments were not valid JSON (%v). Send the call again.", err))
			}
			call.Args = json.RawMessage("{}")
		}
		*call = r.agent.tools.respell(*call)
	}
	return calls
}

// runCalls gives every call its result. Neighbours that are parallel overlap; any other runs alone.
func (r *Run) runCalls(ctx context.Context, calls []Call) {
	results := make([]Message, len(calls))
	keep := func(results ...Message) {
		if err := r.Append(results...); err != nil {
			r.abort(err)
		}
	}
	run := func(i int) {
		results[i] = r.runCall(ctx, calls[i])
		if !r.agent.config.Batch {
			keep(results[i])
		}
		r.emit(resultEvent(results[i]))
	}
	var overlapping sync.WaitGroup
	slots := make(chan struct{}, maxOverlap)
	for i, call := range calls {
		if tool, _ := r.agent.tools.Get(call.Name); tool.Parallel && len(calls) > 1 {
			slots <- struct{}{}
			overlapping.Go(func() { run(i); <-slots })
		} else {
			overlapping.Wait()
			run(i)
		}
	}
	overlapping.Wait()
	if r.agent.config.Batch {
		keep(results...)
	}
}

// runCall returns the tool message that answers call.
func (r *Run) runCall(ctx context.Context, call Call) Message {
	r.emit(CallEvent{ID: call.ID, Name: call.Name, Args: call.Args, Parent: CallID(ctx)})
	ctx, clock := startClock(ctx)
	result := r.dispatch(context.WithValue(ctx, callKey{}, call.ID), call)
	if _, err := json.Marshal(result.Metadata); err != nil {
		result.Metadata = nil // it could not be checkpointed
	}
	title, _, _ := strings.Cut(cmp.Or(result.Title, call.Name), "\n")
	return Message{Role: RoleTool, CallID: call.ID, Text: cmp.Or(result.Output, "(no output)"), Title: title,
		Metadata: result.Metadata, Images: result.Images, Failed: result.Failed, Took: clock.took()}
}

func (r *Run) dispatch(ctx context.Context, call Call) Result {
	tool, known := r.agent.tools.Get(call.Name)
	switch {
	case ctx.Err() != nil:
		return Failf("interrupted before it started.")
	case call.Fault != "":
		return Failf("%s", call.Fault)
	case !known:
		return Failf("Unknown tool: %.200s. The tools are: %s.", call.Name, strings.Join(r.offeredNames(), ", "))
	}
	var err error
	if call.Args, err = r.agent.tools.checkArgs(tool, call.Args); err != nil {
		return Failf("invalid arguments for %s: %.500s. They must fit: %s", call.Name, err.Error(), tool.Schema)
	}
	chain := guarded(func(ctx context.Context, call Call) Result {
		result, err := tool.Run(ctx, call.Args)
		if err != nil {
			result.Output = "Error: " + err.Error()
			result.Failed = true
		}
		return result
	})
	for _, m := range slices.Backward(r.agent.config.Middleware) {
		if next := chain; m.WrapTool != nil {
			chain = guarded(func(ctx context.Context, call Call) Result { return m.WrapTool(ctx, r, call, next) })
		}
	}
	return chain(ctx, call)
}

// guarded makes a panic the call's result, so that the wrappers around it still finish their work.
func guarded(f ToolFunc) ToolFunc {
	return func(ctx context.Context, call Call) (result Result) {
		if err := caught(func() error { result = f(ctx, call); return nil }); err != nil {
			return Failf("%s crashed (%v). Try other arguments or another tool.", call.Name, err)
		}
		return result
	}
}

func resultEvent(m Message) ResultEvent {
	if m.Metadata == nil {
		m.Metadata = map[string]any{}
	}
	return ResultEvent{ID: m.CallID, Title: m.Title, Output: m.Text, Metadata: m.Metadata, Failed: m.Failed, Took: m.Took}
}
