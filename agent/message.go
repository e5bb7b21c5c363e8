package agent

import (
	"encoding/json"
	"fmt"
	"time"
)

// Role says whose turn a message is.
type Role string

// The roles of a history. The system prompt is part of a [Request], not a message.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry of a history. Its JSON form is what checkpointers store.
type Message struct {
	Role   Role    `json:"role"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"images,omitempty"`

	// Source names the middleware that wrote a user message. It is empty when the user did.
	Source string `json:"source,omitempty"`

	// These belong to an assistant message.
	Reasoning string `json:"reasoning,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	Usage     Usage  `json:"usage,omitzero"`
	// CutOff says why the text is not whole, if it is not.
	CutOff string `json:"cut_off,omitempty"`
	// Native is whatever the model needs back in later requests, such as signatures.
	Native json.RawMessage `json:"native,omitempty"`

	// These belong to a tool message, whose Text is the result's output.
	CallID   string         `json:"call_id,omitempty"`
	Title    string         `json:"title,omitempty"`
	Metadata map[string]any `json:"metadata,omitempty"`
	Failed   bool           `json:"failed,omitempty"`

	// Took is how long the model or the call ran.
	Took time.Duration `json:"took,omitempty"`
}

// Why a reply is cut off.
const (
	AtOutputLimit = "limit"
	// ByFilter means that the model refused to go on, or that the provider stopped it.
	ByFilter = "filter"
)

// Image is a picture in a prompt or a result.
type Image struct {
	MIME string `json:"mime"`
	Data []byte `json:"data"`
}

// Call is a model's request to run a tool.
type Call struct {
	// ID is unique in its thread: the loop replaces one that is empty or taken.
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
	// Fault says why the call cannot run, such as arguments that were cut off. It becomes the result.
	Fault string `json:"fault,omitempty"`
	// Native is whatever the model needs back on this call in later requests.
	Native json.RawMessage `json:"native,omitempty"`

	// The rest is not stored, and no model can set it. Middleware may, for what lies inside it.

	// Direct marks a call that was made with [Run.Do], and is in no reply.
	Direct bool `json:"-"`
	// Approved marks a call that the user has written or approved, so that nobody need ask. Deny rules and the sandbox still hold.
	Approved bool `json:"-"`
	// Check marks a call that only tests work. What it changes is not part of that.
	Check bool `json:"-"`
	// AskBecause, if set, is why the user must be asked about the call, even if it would run unasked.
	AskBecause string `json:"-"`
	// Scopes are what it is held to besides the rules for all calls.
	Scopes []Scope `json:"-"`
}

// Scope changes what is permitted for some calls only, such as those of one subagent.
type Scope struct {
	// Allow and Deny join the gate's own rules.
	Allow, Deny []string
	// Only are rules of which a call must fit one, if there is any of its kind. A command that only reads always fits.
	Only []string
	// ReadOnly judges as in plan mode.
	ReadOnly bool
}

// NewCall returns a call for [Run.Do].
func NewCall(name string, args any) Call {
	raw, err := json.Marshal(args)
	if err != nil {
		return Call{Name: name, Args: json.RawMessage("{}"), Fault: fmt.Sprintf("invalid arguments for %s: %v", name, err)}
	}
	return Call{Name: name, Args: raw}
}

// Usage counts the tokens of one model call. Cached is the part of Input that a cache served.
type Usage struct {
	Input  int `json:"input"`
	Cached int `json:"cached"`
	Output int `json:"output"`
	// Cost is in US dollars, and zero where prices are unknown.
	Cost float64 `json:"cost,omitempty"`
}

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Cached + v.Cached, u.Output + v.Output, u.Cost + v.Cost}
}
