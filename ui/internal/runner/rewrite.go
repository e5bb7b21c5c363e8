package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

// A small model can rewrite a short file, but not with the tools in view: then it picks the wrong
// one, or writes a fragment over the whole. So it is asked for the new text in a request of its own, without them.

const (
	// Past these sizes in bytes, of the file and of the whole question, the model edits as any other does.
	longestRewritten, longestQuestion = 4000, 12000

	// It offers kinds of request, since a small model says yes to most that it is asked.
	rewriteQuestion = "What does the user want done with %s? Reply with one word: EDIT (change or add to its text), " +
		"MOVE (rename, copy or delete it), ANSWER (explain, review or answer a question, with no change) or OTHER."
	rewriteOrder = "Reply with only the whole new %s, in one code block. Keep every line that the request does not change."
)

// wholeFile is also the arguments of write.
type wholeFile struct {
	Path     string `json:"path"`
	Content  string `json:"content"`
	Encoding string `json:"encoding,omitempty"`
}

// rewrites turns a small model's new text for the files that it has just read into calls of write.
func rewrites(r *runner) agent.Middleware {
	return agent.Middleware{WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
		if !r.model.IsSmall() || r.planning() ||
			!slices.ContainsFunc(req.Tools, func(tool agent.Tool) bool { return tool.Name == "write" }) {
			return next.Generate(ctx, req)
		}
		var reply agent.Message
		for _, file := range justRead(req.Messages) {
			content, err := newContent(ctx, req, next, r.named.system(strings.Join(rulesOf(r.shared.Workspace), "\n\n")), file)
			if err != nil {
				return agent.Message{}, err
			}
			if content != file.Content {
				file.Content = content
				args, _ := json.Marshal(file) // strings always encode
				reply.Calls = append(reply.Calls, agent.Call{Name: "write", Args: args})
			}
		}
		if reply.Calls == nil {
			return next.Generate(ctx, req)
		}
		return reply, nil
	}}
}

// newContent returns what the model wants the file to hold. That is its old content if the model gives no other.
func newContent(ctx context.Context, req agent.Request, model agent.Model, system string, file wholeFile) (string, error) {
	opening := describeJob(req.Messages, file)
	question := agent.Request{System: system, Round: req.Round, Emit: func(event agent.Event) {
		switch event.(type) {
		case agent.UsageEvent, agent.RetryEvent, agent.NoticeEvent:
			req.Emit(event)
		}
	}}
	if len(question.System)+len(opening) > longestQuestion {
		return file.Content, nil
	}
	ask := func(asked string) string {
		question.Messages = []agent.Message{{Role: agent.RoleUser, Text: opening + fmt.Sprintf(asked, file.Path)}}
		reply, err := model.Generate(ctx, question)
		if err == nil { // a failure that lasts is reported by the ordinary request
			question.Emit(agent.UsageEvent{Usage: reply.Usage})
		}
		return reply.Text
	}
	if !strings.HasPrefix(strings.ToUpper(strings.Trim(ask(rewriteQuestion), " \n*")), "EDIT") {
		return file.Content, ctx.Err()
	}
	text, ok := onlyBlock(ask(rewriteOrder), file.Content)
	if !ok || !isWhole(text, file.Content, lastRequest(req.Messages)) {
		return file.Content, ctx.Err()
	}
	return text, nil
}

func lastRequest(history []agent.Message) string {
	for _, m := range slices.Backward(history) {
		if m.Role == agent.RoleUser && m.Source == "" {
			return m.Text
		}
	}
	return ""
}

// describeJob returns the file, the user's last request and what else was said, without the calls and their results.
func describeJob(history []agent.Message, file wholeFile) string {
	var earlier, request string
	for _, m := range history {
		switch {
		case m.Role == agent.RoleTool && !isRefusal(m), len(m.Calls) > 0:
		case m.Role == agent.RoleAssistant:
			request += "Your answer: " + m.Text + "\n\n"
		case m.Source != "", isRefusal(m):
			request += m.Text + "\n\n"
		default:
			earlier += request
			request = "The user's request: " + m.Text + "\n\n"
		}
	}
	if earlier != "" {
		earlier = "Earlier:\n\n" + earlier + "Now:\n\n"
	}
	return fmt.Sprintf("%sThis is the file %s:\n\n%s\n%s%[3]s\n\n%[5]s", earlier, file.Path, fenceFor(file.Content), file.Content, request)
}

func fenceFor(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}

// justRead returns the short files that the last reply read whole. It leaves out those that the model has changed
// since it last answered, since it then reads only to look at its work. After a refusal the model must choose for itself.
func justRead(history []agent.Message) (files []wholeFile) {
	var lastReply []agent.Message
	settled := map[string]bool{}
	for i, m := range slices.Backward(history) {
		if m.Role == agent.RoleUser && m.Source == "" || m.Role == agent.RoleAssistant && len(m.Calls) == 0 {
			break
		}
		switch {
		case isRefusal(m):
			return nil
		case m.Role == agent.RoleAssistant && lastReply == nil:
			lastReply = history[i:]
		case m.Metadata["diff"] != nil:
			settled[fmt.Sprint(m.Metadata["path"])] = true
		}
	}
	for _, m := range lastReply {
		calls := lastReply[0].Calls
		i := slices.IndexFunc(calls, func(call agent.Call) bool { return call.ID == m.CallID && call.Name == "read" })
		content, isAll := unnumbered(m.Text)
		var file wholeFile
		// The title of a part of a file has its lines in it.
		if i < 0 || !isAll || m.Title != m.Metadata["path"] || settled[m.Title] || json.Unmarshal(calls[i].Args, &file) != nil {
			continue
		}
		settled[m.Title] = true
		file.Path, file.Content = m.Title, content
		files = append(files, file)
	}
	return files
}

func isRefusal(m agent.Message) bool { return agent.Result{Metadata: m.Metadata}.Refused() }

// unnumbered returns the text that read has shown, if that is a short file with no note after it.
func unnumbered(shown string) (content string, isAll bool) {
	number := 0
	for line := range strings.Lines(shown + "\n") {
		number++
		text, isNumbered := strings.CutPrefix(line, fmt.Sprint(number, "|"))
		content += text
		if !isNumbered || len(content) > longestRewritten {
			return "", false
		}
	}
	return content, true
}
