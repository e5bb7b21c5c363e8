package agent

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// Model writes the next assistant message. It must be safe for concurrent use.
//
// Two more methods are optional. [New] calls Resolve() (Model, error) and uses what it returns,
// which is how a name becomes a model. SupportsSchema() bool tells [Structured] that the
// model honours [Request.Schema].
type Model interface {
	Generate(ctx context.Context, req Request) (Message, error)
}

// ModelFunc makes a [Model] of a function.
type ModelFunc func(ctx context.Context, req Request) (Message, error)

// Generate calls f.
func (f ModelFunc) Generate(ctx context.Context, req Request) (Message, error) { return f(ctx, req) }

// Request is one model call. Its slices are shared: replace them, never write into them.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	// Schema, when set, is a JSON Schema that the answer must fit.
	Schema json.RawMessage
	// Round counts the run's model calls from 1.
	Round int
	// Emit takes the deltas, retries and notices of the call. The loop always sets it.
	Emit func(Event)
}

// OverflowError is a model's refusal of a request that exceeds its context window.
type OverflowError struct {
	// Window is the limit in tokens, or zero if the server did not name it.
	Window  int
	Message string
}

func (e *OverflowError) Error() string { return e.Message }

// UnavailableError says that a model takes no requests for now: its quota or credit is spent, or its server stays down.
type UnavailableError struct {
	Err error
	// Resets is set for a quota that comes back by itself, and At is when, if the server said.
	Resets bool
	At     time.Time
}

func (e *UnavailableError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *UnavailableError) Unwrap() error { return e.Err }

// ErrFiltered is among the causes of an error if a provider's content filter refused the request or withheld the reply.
var ErrFiltered = errors.New("refused by a content filter")
