// Package calls follows the calls of tools, which both the chat and the tool log show.
package calls

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Kind says how a call is shown.
type Kind int

// A tool that has no kind of its own is Other.
const (
	Other Kind = iota
	Read
	Search
	Edit
	Command
	Check
	UserShell
	JobEnd
	Plan
	Question
	Subagent
)

var kinds = map[string]Kind{
	"read": Read, "grep": Search, "glob": Search, "edit": Edit, "write": Edit, "bash": Command, protocol.UserShell: UserShell,
	"todo_write": Plan, "todo_update": Plan, "question": Question, "task": Subagent,
}

// Args are the arguments that say what a call is about.
type Args struct {
	Command, Pattern, Path, URL, Query, Prompt, Question, Status, Note string
	ID, Step                                                           int
	Todos                                                              []struct{}
}

// Call is a call as it now stands.
type Call struct {
	protocol.Call
	Kind  Kind
	About Args
	// Maker is the call that made it, if the model did not. Made counts those that it made, and Latest is the last.
	Maker, Latest *Call
	Made          int
	// CheckOf is the step of a Check, or 0 for the user's check of the whole task.
	CheckOf int
	// Again is set on the check of a step that was already completed.
	Again bool
	// InCopy means that a subagent made it in a copy of the project.
	InCopy bool
	// Changed has the files that a command changed.
	Changed []string
	// Waiting is set while the user is being asked about it.
	Waiting bool
	// Result is nil while it runs.
	Result *agent.ResultEvent

	index   int
	begun   time.Time
	live    string
	entries []*widget.Entry
}

// ShowIn has e drawn again whenever the call changes.
func (c *Call) ShowIn(e *widget.Entry) { c.entries = append(c.entries, e) }

func (c *Call) redraw() {
	for _, e := range c.entries {
		e.Redraw()
	}
	if c.Maker != nil {
		c.Maker.redraw()
	}
}

// Failed reports whether it has ended badly, or was refused.
func (c *Call) Failed() bool { return c.Result != nil && c.Result.Failed }

// Refused reports whether it was not allowed to run.
func (c *Call) Refused() bool { return c.Result != nil && c.Result.Refused() }

// Mark shows how it stands. done is the mark of one that went well.
func (c *Call) Mark(done string) string {
	switch {
	case c.Waiting:
		return theme.Warning.On("?")
	case c.Result == nil:
		return widget.Spinner()
	case c.Refused():
		return theme.Warning.On("⊘")
	case c.Failed():
		return theme.Failure.On("✗")
	}
	return done
}

// Took is the call's own time. The wait for an approval is no part of it.
func (c *Call) Took() time.Duration {
	switch {
	case c.Result != nil:
		return c.Result.Took
	case c.Waiting:
		return 0
	}
	return time.Since(c.begun)
}

// Tool is the tool's name, as a person would say it.
func (c *Call) Tool() string {
	switch c.Kind {
	case Plan:
		return words.Say("plan")
	case Check:
		return words.Say("check")
	}
	return ToolName(c.Name)
}

var toolNames = map[string]string{
	"read": words.Later("read"), "grep": words.Later("grep"), "glob": words.Later("glob"), "edit": words.Later("edit"), "write": words.Later("write"),
	"fetch": words.Later("fetch"), "job": words.Later("job"), "question": words.Later("question"), "task": words.Later("subagent"),
}

// ToolName is a tool's name in the user's language.
func ToolName(name string) string {
	if known, builtIn := toolNames[name]; builtIn {
		return words.Say(known)
	}
	return text.Line(strings.NewReplacer("mcp__", "", "__", ":").Replace(widget.Head(name)))
}

// Subject says on one line what it is about.
func (c *Call) Subject() string {
	a := c.About
	asked := cmp.Or(a.Command, a.Pattern, a.Path, a.URL, a.Query, a.Prompt, a.Question)
	switch {
	case c.Kind == Plan && a.ID != 0:
		return words.Say("step %d", a.ID)
	case c.Kind == Plan:
		return words.Count(len(a.Todos), "%d step", "%d steps")
	case c.Kind == Subagent && a.Step != 0:
		return words.Say("step %d", a.Step)
	case c.Result == nil || c.Result.Title == "" || c.Result.Title == c.Name || c.Kind == Question:
	case c.Kind == Search:
		return text.Line(words.Message(widget.Head(c.Result.Title)))
	case a.Command == "" || c.Result.Metadata["edited"] == true:
		return text.Line(widget.Head(c.Result.Title))
	}
	return text.Line(widget.Head(asked))
}

// Output is what it has printed so far, or its result.
func (c *Call) Output() string {
	if c.Result == nil {
		return c.live
	}
	return c.Result.Output
}

// Tail returns the last most lines of its output that are not blank, and how many lines come before them.
func (c *Call) Tail(most int) (lines []string, before int) {
	rest := strings.TrimRight(c.Output(), " \r\n")
	for rest != "" && len(lines) < most {
		start := strings.LastIndexAny(rest, "\r\n") + 1
		lines = append([]string{text.Output(widget.Head(rest[start:]))}, lines...)
		rest = strings.TrimRight(rest[:start], " \r\n")
	}
	if rest != "" {
		before = strings.Count(rest, "\n") + 1
	}
	return lines, before
}

// Patch is the diff of an edit that was made.
func (c *Call) Patch() string {
	if c.Result == nil || c.Failed() {
		return ""
	}
	patch, _ := c.Result.Metadata["diff"].(string)
	return patch
}

// Source is its whole text, for searching and copying.
func (c *Call) Source() string { return fmt.Sprintf("%s %s\n\n%s", c.Name, c.Args, c.Output()) }

func newCall(e protocol.Call) *Call {
	c := &Call{Call: e, Kind: kinds[e.Name], begun: time.Now()}
	c.Waiting = c.Kind == Question
	_ = json.Unmarshal(e.Args, &c.About) // an argument of another type only leaves the subject out
	return c
}
