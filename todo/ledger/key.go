package ledger

import "github.com/cairn/cairn/agent"

// Key names a value of one type in a thread.
type Key[T any] string

// Find returns the value, and whether there is one.
func (k Key[T]) Find(thread *agent.Thread) (value T, found bool) {
	found = thread.Load(string(k), &value)
	return value, found
}

// Get returns the value, or the zero value.
func (k Key[T]) Get(thread *agent.Thread) T {
	value, _ := k.Find(thread)
	return value
}

// Set stores a value.
func (k Key[T]) Set(thread *agent.Thread, value T) error { return thread.Save(string(k), value) }

// Change stores what change makes of the value. Changes take turns, so change must make none itself.
func (k Key[T]) Change(thread *agent.Thread, change func(T) T) error {
	var value T
	return thread.Update(string(k), &value, func() error {
		value = change(value)
		return nil
	})
}
