package agent

import (
	"encoding/json"
	"time"
)

// Event is something that happened in a run. Middleware may emit types of its own,
// so ignore those that you do not know.
type Event interface {
	// Type names the event in JSON.
	Type() string
}

// UserEvent reports a user message. Source is set when middleware wrote it.
type UserEvent struct {
	Text   string `json:"text"`
	Source string `json:"source,omitempty"`
}

// TextEvent is the next piece of a reply.
type TextEvent struct {
	Text  string `json:"text"`
	Round int    `json:"round"`
}

// ReasoningEvent is the next piece of a reply's reasoning.
type ReasoningEvent struct {
	Text  string `json:"text"`
	Round int    `json:"round"`
}

// RetryEvent voids the round's deltas so far. The next attempt starts in Wait seconds.
// With no Error nothing has failed: the text so far proved to be reasoning, and comes again as that.
type RetryEvent struct {
	Round int     `json:"round"`
	Error string  `json:"error"`
	Wait  float64 `json:"wait"`
}

// CallEvent reports that a call starts. Parent is the call that made it, if the model did not.
type CallEvent struct {
	ID     string          `json:"id"`
	Name   string          `json:"name"`
	Args   json.RawMessage `json:"args"`
	Parent string          `json:"parent,omitempty"`
}

// ProgressEvent is a running call's latest output. It replaces the one before.
type ProgressEvent struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// ResultEvent reports that a call has ended.
type ResultEvent struct {
	ID       string         `json:"id"`
	Title    string         `json:"title"`
	Output   string         `json:"output"`
	Metadata map[string]any `json:"metadata"`
	Failed   bool           `json:"error"`
	Took     time.Duration  `json:"-"`
}

// Refused is [Result.Refused] for the event.
func (e ResultEvent) Refused() bool { return Result{Metadata: e.Metadata}.Refused() }

// UsageEvent reports the tokens of one model call.
type UsageEvent struct{ Usage }

// NoticeEvent is a remark for the user, which the model does not see.
type NoticeEvent struct {
	Text string `json:"text"`
	// Message, if set, is the same as data, for a front end that speaks another language.
	Message error `json:"-"`
}

// Notice returns the event that tells of a [notice.Message], or of any error.
func Notice(message error) NoticeEvent { return NoticeEvent{message.Error(), message} }

// DoneEvent comes once, and last.
type DoneEvent struct {
	// Text is the last reply, if the model stopped of its own accord.
	Text string `json:"text"`
	// Output is the structured answer, if one was asked for.
	Output json.RawMessage `json:"output,omitempty"`
	// Messages is the whole history.
	Messages []Message `json:"-"`
}

// Type returns "user".
func (UserEvent) Type() string { return "user" }

// Type returns "text".
func (TextEvent) Type() string { return "text" }

// Type returns "reasoning".
func (ReasoningEvent) Type() string { return "reasoning" }

// Type returns "retry".
func (RetryEvent) Type() string { return "retry" }

// Type returns "tool_call".
func (CallEvent) Type() string { return "tool_call" }

// Type returns "tool_progress".
func (ProgressEvent) Type() string { return "tool_progress" }

// Type returns "tool_result".
func (ResultEvent) Type() string { return "tool_result" }

// Type returns "usage".
func (UsageEvent) Type() string { return "usage" }

// Type returns "notice".
func (NoticeEvent) Type() string { return "notice" }

// Type returns "done".
func (DoneEvent) Type() string { return "done" }
