// Package notice holds what cairn tells a person as data, so that it can be put into their language
// when it is shown. Models, logs and scripts get the English.
package notice

import "fmt"

// Message is a remark or an error.
type Message struct {
	// ID is the English format, which is also the key of its translations.
	ID   string
	Args []any

	english error
}

// New takes what [fmt.Errorf] takes. An argument that is a Message is translated too.
func New(format string, args ...any) *Message {
	return &Message{ID: format, Args: args, english: fmt.Errorf(format, args...)}
}

// Error returns the English.
func (m *Message) Error() string { return m.english.Error() }

// Unwrap leads to the errors that were given for %w.
func (m *Message) Unwrap() error { return m.english }
