package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// Thread is one conversation: its history, and the state that middleware keeps beside it.
// It is safe for concurrent use, and takes one run at a time. The zero value is stored nowhere.
type Thread struct {
	id           string
	checkpointer Checkpointer
	running      atomic.Bool
	// updating is held through an Update. Take it before mu.
	updating sync.Mutex

	mu       sync.Mutex // guards all below
	messages []Message
	state    map[string]json.RawMessage
	// decoded has the values of state that [LoadShared] has read.
	decoded map[string]any
	callIDs map[string]bool
	// While calls are open, results wait for their turn and user messages wait for the last result.
	open    []Call
	results map[string]Message
	held    []Message
}

// OpenThread continues the thread that checkpointer knows as id, or starts it.
func OpenThread(ctx context.Context, checkpointer Checkpointer, id string) (*Thread, error) {
	t := &Thread{id: id, checkpointer: checkpointer}
	if err := t.Reload(ctx); err != nil {
		return nil, err
	}
	return t, nil
}

// Reload reads the thread again, after its checkpointer has gone back to an earlier record. No run may be going on.
func (t *Thread) Reload(ctx context.Context) error {
	records, err := t.checkpointer.Load(ctx, t.id)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.messages, t.state, t.decoded, t.open, t.held = nil, nil, nil, nil, nil
	for _, record := range records {
		t.apply(record)
	}
	return nil
}

// ID returns the id that the thread was opened with.
func (t *Thread) ID() string { return t.id }

// Messages returns the history so far. Do not write into it.
func (t *Thread) Messages() []Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clip(t.messages)
}

// Append checkpoints messages and adds them to the history, after any results that are still due.
func (t *Thread) Append(messages ...Message) error {
	records := make([]Record, len(messages))
	for i, message := range messages {
		records[i].Message = &message
	}
	return t.record(records...)
}

// Save checkpoints value, as JSON, under key. Each save is stored whole, so split what grows.
func (t *Thread) Save(key string, value any) error {
	raw, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("saving %s: %w", key, err)
	}
	return t.record(Record{Key: key, Value: raw})
}

// Load decodes the value last saved under key into value, and reports whether it could.
func (t *Thread) Load(key string, value any) bool {
	t.mu.Lock()
	raw := t.state[key]
	t.mu.Unlock()
	return raw != nil && json.Unmarshal(raw, value) == nil
}

// LoadShared is [Thread.Load] for a large value that is read often. It is decoded once for each
// save, so callers must not write into it.
func LoadShared[T any](t *Thread, key string) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	value, known := t.decoded[key].(T)
	if !known && json.Unmarshal(t.state[key], &value) == nil {
		t.decoded[key] = value
	}
	return value
}

// Update loads key into value, calls change, and saves value unless change fails.
// Updates of one thread take turns, so change must not call Update.
func (t *Thread) Update(key string, value any, change func() error) error {
	t.updating.Lock()
	defer t.updating.Unlock()
	t.Load(key, value)
	if err := change(); err != nil {
		return err
	}
	return t.Save(key, value)
}

func (t *Thread) record(records ...Record) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.checkpointer != nil && len(records) > 0 {
		// An interrupted run still has results to store, so its context is not used.
		if err := t.checkpointer.Append(context.Background(), t.id, records...); err != nil {
			return err
		}
	}
	for _, record := range records {
		t.apply(record)
	}
	return nil
}

// apply keeps the history well formed whatever the records are, since a damaged log may lack any of them.
func (t *Thread) apply(record Record) {
	if t.state == nil {
		t.state, t.callIDs, t.results = map[string]json.RawMessage{}, map[string]bool{}, map[string]Message{}
		t.decoded = map[string]any{}
	}
	switch m := record.Message; {
	case m == nil:
		t.state[record.Key] = record.Value
		delete(t.decoded, record.Key)
	case m.Role == RoleAssistant:
		for _, result := range t.missingResults() {
			t.results[result.CallID] = result
		}
		t.release()
		t.messages, t.open = append(t.messages, *m), m.Calls
		for _, call := range m.Calls {
			t.callIDs[call.ID] = true
		}
	case m.Role != RoleTool:
		t.held = append(t.held, *m)
	case slices.ContainsFunc(t.open, func(c Call) bool { return c.ID == m.CallID }):
		t.results[m.CallID] = *m
	default:
		t.held = append(t.held, Message{Role: RoleUser, Source: "recovery",
			Text: "The result of a call whose record was lost:\n" + m.Text})
	}
	t.release()
}

func (t *Thread) release() {
	for ; len(t.open) > 0; t.open = t.open[1:] {
		result, ended := t.results[t.open[0].ID]
		if !ended {
			return
		}
		delete(t.results, result.CallID)
		t.messages = append(t.messages, result)
	}
	t.messages, t.held = append(t.messages, t.held...), nil
}

func (t *Thread) missingResults() []Message {
	var missing []Message
	for _, call := range t.open {
		if _, ended := t.results[call.ID]; !ended {
			missing = append(missing, Message{Role: RoleTool, CallID: call.ID, Title: "interrupted", Failed: true,
				Text: "Error: interrupted before a result was recorded. It may have had effects: look before you repeat it."})
		}
	}
	return missing
}

// answerOpenCalls answers the calls that a crash or an early end left open.
func (t *Thread) answerOpenCalls() error {
	t.mu.Lock()
	missing := t.missingResults()
	t.mu.Unlock()
	err := t.Append(missing...)
	if err != nil {
		// The next load will find the same calls open and answer them in the same way.
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, result := range missing {
			t.apply(Record{Message: &result})
		}
	}
	return err
}

// claimID returns id, or a new one if it is empty or taken.
func (t *Thread) claimID(id string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if id == "" || t.callIDs[id] {
		id = newCallID()
	}
	if t.callIDs != nil {
		t.callIDs[id] = true
	}
	return id
}
