package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/view/text"
)

const titleWidth = 200

var kinds = map[string]sdk.ToolKind{
	"read": sdk.ToolKindRead, "write": sdk.ToolKindEdit, "edit": sdk.ToolKindEdit, "grep": sdk.ToolKindSearch, "glob": sdk.ToolKindSearch,
	"bash": sdk.ToolKindExecute, "job": sdk.ToolKindExecute, "fetch": sdk.ToolKindFetch, "task": sdk.ToolKindThink, "mcp_search": sdk.ToolKindSearch,
	"web_search": sdk.ToolKindFetch,
}

// describe returns what is known of a call before it runs.
func (s *session) describe(call agent.CallEvent) (title string, kind sdk.ToolKind, places []sdk.ToolCallLocation) {
	var args struct {
		Command, Pattern, Path, URL, Prompt, Query string
		Offset                                     int64
	}
	_ = json.Unmarshal(call.Args, &args) // the tool reports arguments that are wrong
	title = call.Name + " " + cmp.Or(args.Pattern, args.Path, args.URL, args.Prompt, args.Query)
	kind = cmp.Or(kinds[call.Name], sdk.ToolKindOther)
	if kind == sdk.ToolKindExecute {
		title = cmp.Or(args.Command, title)
	}
	if args.Path != "" && kind != sdk.ToolKindOther {
		places = []sdk.ToolCallLocation{{Path: s.path(args.Path)}}
		if args.Offset > 0 {
			places[0].Line = &args.Offset
		}
	}
	return text.Fit(text.Line(strings.TrimSpace(title)), titleWidth), kind, places
}

// showsInPlan reports whether a call that goes well needs no line of its own.
func showsInPlan(call agent.CallEvent) bool { return strings.HasPrefix(call.Name, "todo_") }

func (s *session) beginCall(call agent.CallEvent) {
	if s.feed.calls == nil {
		s.feed.calls = map[string]agent.CallEvent{}
	}
	s.feed.calls[call.ID] = call
	if !showsInPlan(call) {
		s.announce(call)
	}
}

func (s *session) announce(call agent.CallEvent) {
	title, kind, places := s.describe(call)
	s.update(sdk.StartToolCall(sdk.ToolCallId(call.ID), title, sdk.WithStartName(call.Name), sdk.WithStartKind(kind),
		sdk.WithStartStatus(sdk.ToolCallStatusInProgress), sdk.WithStartLocations(places), sdk.WithStartRawInput(call.Args)))
}

func (s *session) showProgress(progress agent.ProgressEvent) {
	if call, begun := s.feed.calls[progress.ID]; begun && !showsInPlan(call) {
		s.update(sdk.UpdateToolCall(sdk.ToolCallId(progress.ID), sdk.WithUpdateContent(verbatim("", progress.Text))))
	}
}

func (s *session) endCall(result agent.ResultEvent) {
	call, begun := s.feed.calls[result.ID]
	delete(s.feed.calls, result.ID)
	if !begun || showsInPlan(call) && !result.Failed {
		return
	} else if showsInPlan(call) {
		s.announce(call)
	}
	status := sdk.ToolCallStatusCompleted
	if result.Failed {
		status = sdk.ToolCallStatusFailed
	}
	changes := []sdk.ToolCallUpdateOpt{sdk.WithUpdateStatus(status)}
	content := verbatim("", result.Output)
	diff, _ := result.Metadata["diff"].(string)
	if path, _ := result.Metadata["path"].(string); diff != "" && path != "" {
		var places []sdk.ToolCallLocation
		content, places = diffContent(s.path(path), diff)
		if strings.Contains(result.Output, "\n") { // it has more to say than that it is done
			content = append(content, verbatim("", result.Output)...)
		}
		changes = append(changes, sdk.WithUpdateLocations(places))
	}
	s.update(sdk.UpdateToolCall(sdk.ToolCallId(result.ID), append(changes, sdk.WithUpdateContent(content))...))
}

// endCalls fails the calls that will never have a result, so that the editor does not show them as running.
func (s *session) endCalls() {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	for id := range s.feed.calls {
		s.endCall(agent.ResultEvent{ID: id, Output: "Error: interrupted.", Failed: true})
	}
}

func verbatim(language, content string) []sdk.ToolCallContent {
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(fenced(language, text.Stream(content))))}
}

// diffContent turns a unified diff into the text before and after it, and the line where each hunk begins.
// The hunks make one diff, with a mark for the lines between them, since some editors show only the first.
func diffContent(path, diff string) (content []sdk.ToolCallContent, places []sdk.ToolCallLocation) {
	head, body, _ := strings.Cut(diff, "\n@@ ")
	var before, now []string
	for hunk := range strings.SplitSeq(body, "\n@@ ") {
		var line int64
		ranges, lines, _ := strings.Cut(hunk, "\n")
		_, after, _ := strings.Cut(ranges, "+")
		_, _ = fmt.Sscanf(after, "%d", &line)
		old, changed := sides(lines)
		before, now = append(before, old), append(now, changed)
		places = append(places, sdk.ToolCallLocation{Path: path, Line: new(max(line, 1))})
	}
	const gap = "⋯\n"
	if strings.HasPrefix(head, "--- /dev/null") {
		return []sdk.ToolCallContent{sdk.ToolDiffContent(path, strings.Join(now, gap))}, places
	}
	return []sdk.ToolCallContent{sdk.ToolDiffContent(path, strings.Join(now, gap), strings.Join(before, gap))}, places
}

func sides(hunk string) (before, after string) {
	var old, now strings.Builder
	lines := strings.Split(hunk, "\n")
	for i, line := range lines {
		if line == "" || line[0] == '\\' {
			continue
		}
		if i+1 == len(lines) || !strings.HasPrefix(lines[i+1], `\`) { // which says that the file has no last line end
			line += "\n"
		}
		switch line[0] {
		case '-':
			old.WriteString(line[1:])
		case '+':
			now.WriteString(line[1:])
		case ' ':
			old.WriteString(line[1:])
			now.WriteString(line[1:])
		default: // the note that the rest is left out
			now.WriteString(line)
		}
	}
	return old.String(), now.String()
}
