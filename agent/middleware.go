package agent

import (
	"context"
	"errors"
)

// ErrEnd ends the run early when middleware returns it. The caller sees no error.
var ErrEnd = errors.New("the run was ended early")

// Middleware adds a feature to the loop. Every field is optional.
//
// A run goes: BeforeAgent, OnPrompt, then rounds of BeforeModel, WrapModel, AfterModel and
// WrapTool, then OnStop once the model answers, then AfterAgent. The After points go through
// the list backwards and the others forwards, so the first wrapper is the outermost.
//
// An error or a panic ends the run, except in WrapTool, where it is the call's result.
// One value serves many runs at once, so keep state in the thread: see [Thread.Save].
type Middleware struct {
	// Tools join the agent's own.
	Tools []Tool
	// System is added to the system prompt as a paragraph.
	System string

	BeforeAgent func(ctx context.Context, run *Run) error
	// OnPrompt may change a prompt before it is stored. After an error it is not stored.
	OnPrompt    func(ctx context.Context, run *Run, prompt *Message) error
	BeforeModel func(ctx context.Context, run *Run) error
	// WrapModel may change the request or the reply, and call next any number of times.
	WrapModel func(ctx context.Context, run *Run, req Request, next Model) (Message, error)
	// AfterModel sees the reply once it is stored, before its calls run.
	AfterModel func(ctx context.Context, run *Run, reply Message) error
	// WrapTool gets each call whose arguments fit the schema. Calls may overlap.
	WrapTool func(ctx context.Context, run *Run, call Call, next ToolFunc) Result
	// OnStop sends the model back to work by adding a message; later OnStops are then skipped.
	OnStop func(ctx context.Context, run *Run) error
	// AfterAgent runs however the run ended, with a context that is not cancelled.
	AfterAgent func(ctx context.Context, run *Run) error
}

// ToolFunc runs a call: it is the rest of the chain, and then the tool.
type ToolFunc func(ctx context.Context, call Call) Result
