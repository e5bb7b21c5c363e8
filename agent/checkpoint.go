package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
)

// Record is one addition to a thread: a message, or else a new value for a key of its state.
// The results of one reply are recorded as they end, which may not be the order of the calls.
type Record struct {
	Message *Message        `json:"message,omitempty"`
	Key     string          `json:"key,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
}

// Checkpointer keeps threads. It must be safe for concurrent use.
type Checkpointer interface {
	// Load returns a thread's records in order, and none for a thread that it does not know.
	Load(ctx context.Context, thread string) ([]Record, error)
	// Append adds all of the records or none. An error ends the run.
	Append(ctx context.Context, thread string, records ...Record) error
}

// Store keeps values that outlive threads. It must be safe for concurrent use.
type Store interface {
	// Get returns nil for a key that has no value.
	Get(ctx context.Context, key string) (json.RawMessage, error)
	// Put sets a key's value. A nil value deletes the key.
	Put(ctx context.Context, key string, value json.RawMessage) error
	// Keys lists the keys that start with prefix, sorted.
	Keys(ctx context.Context, prefix string) ([]string, error)
}

// Memory is a [Checkpointer] and a [Store] that lasts as long as the process. The zero value is ready.
type Memory struct {
	mu      sync.Mutex
	threads map[string][]Record
	values  map[string]json.RawMessage
}

// Load implements [Checkpointer].
func (m *Memory) Load(_ context.Context, thread string) ([]Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.threads[thread]), nil
}

// Append implements [Checkpointer].
func (m *Memory) Append(_ context.Context, thread string, records ...Record) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.threads == nil {
		m.threads = map[string][]Record{}
	}
	m.threads[thread] = append(m.threads[thread], records...)
	return nil
}

// Get implements [Store].
func (m *Memory) Get(_ context.Context, key string) (json.RawMessage, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.values[key]), nil
}

// Put implements [Store].
func (m *Memory) Put(_ context.Context, key string, value json.RawMessage) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = map[string]json.RawMessage{}
	}
	if value == nil {
		delete(m.values, key)
	} else {
		m.values[key] = slices.Clone(value)
	}
	return nil
}

// Keys implements [Store].
func (m *Memory) Keys(_ context.Context, prefix string) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var keys []string
	for key := range m.values {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys, nil
}
