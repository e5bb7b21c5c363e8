package acp

import (
	"context"
	"crypto/rand"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const yes, always, no sdk.PermissionOptionId = "yes", "always", "no"

// choose returns "" unless the user picks one of the options. rules are what "always" would allow.
func (s *session) choose(ctx context.Context, call sdk.ToolCallUpdate, rules []string) sdk.PermissionOptionId {
	options := []sdk.PermissionOption{{OptionId: yes, Kind: sdk.PermissionOptionKindAllowOnce, Name: words.Say("yes")}}
	if len(rules) > 0 {
		options = append(options, sdk.PermissionOption{OptionId: always, Kind: sdk.PermissionOptionKindAllowAlways,
			Name: words.Say("always") + ": " + text.Line(strings.Join(rules, ", "))})
	}
	options = append(options, sdk.PermissionOption{OptionId: no, Kind: sdk.PermissionOptionKindRejectOnce, Name: words.Say("no")})
	answer, err := s.editor.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: s.id, ToolCall: call, Options: options})
	if err != nil || answer.Outcome.Selected == nil || answer.Outcome.Selected.OptionId == always && len(rules) == 0 {
		return ""
	}
	return answer.Outcome.Selected.OptionId
}

// approve puts a call to the user, whole, as it would run. Any answer but a yes refuses it.
func (s *session) approve(ctx context.Context, q protocol.Approval, call agent.CallEvent) {
	defer s.answered(q.ID)
	call.Name = q.Tool
	title, kind, places := s.describe(call)
	content := []sdk.ToolCallContent{}
	switch {
	case q.Diff != "":
		content, places = diffContent(s.path(q.Path), q.Diff)
	case q.Command != "":
		title, content = text.Fit(text.Line(q.Command), titleWidth), verbatim("sh", text.Squeeze(text.Clean(q.Command)))
	case q.Detail != "":
		content = verbatim("", q.Detail)
	}
	if !q.Routine {
		content = append(content, sdk.ToolContent(sdk.TextBlock(escaped(text.Line(words.Message(q.Why))))))
	}
	id := sdk.ToolCallId(q.CallID)
	asked := sdk.ToolCallUpdate{ToolCallId: id, Title: sdk.PatchSet(title), Kind: sdk.PatchSet(kind), Status: sdk.PatchSet(sdk.ToolCallStatusPending),
		Content: sdk.PatchSet(content), Locations: sdk.PatchSet(places)}
	if call.Args != nil {
		asked.RawInput = sdk.PatchSet(call.Args)
	}
	choice := s.choose(ctx, asked, q.Rules)
	if choice == always {
		if err := s.conversation.Workspace.ChangeRules(q.Rules, nil); err != nil {
			s.notice("The rule was not saved: " + err.Error())
		}
	}
	allowed := choice == yes || choice == always
	if allowed && ctx.Err() == nil {
		s.update(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
	}
	if ctx.Err() == nil {
		s.conversation.User.Requests.Approve(q.ID, permit.Answer{Allow: allowed})
	}
}

func (s *session) answered(id protocol.RequestID) {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.feed.forget(id)
}

// confirm asks before one of cairn's own commands does what shown says.
func (s *session) confirm(ctx context.Context, title, shown string) bool {
	id, content := sdk.ToolCallId("cairn_"+rand.Text()[:12]), verbatim("", shown)
	s.update(sdk.StartToolCall(id, title, sdk.WithStartKind(sdk.ToolKindOther), sdk.WithStartContent(content)))
	agreed := s.choose(ctx, sdk.ToolCallUpdate{ToolCallId: id, Title: sdk.PatchSet(title), Content: sdk.PatchSet(content)}, nil) == yes
	status := sdk.ToolCallStatusFailed
	if agreed {
		status = sdk.ToolCallStatusCompleted
	}
	s.update(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status)))
	return agreed
}

// ask puts the model's question in a form, where the user may pick a choice or write their own answer.
func (s *session) ask(ctx context.Context, q protocol.Question) {
	defer s.answered(q.ID)
	fields := map[string]sdk.ElicitationPropertySchema{"answer": {String: &sdk.ElicitationPropertySchemaString{Type: "string"}}}
	if len(q.Choices) > 0 {
		fields["choice"] = sdk.ElicitationPropertySchema{String: &sdk.ElicitationPropertySchemaString{Type: "string", Enum: q.Choices}}
	}
	response, err := s.editor.CreateElicitation(ctx, sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{Mode: "form", Message: q.Question,
		Session: &sdk.ElicitationSessionScope{SessionId: s.id}, RequestedSchema: sdk.ElicitationSchema{Type: "object", Properties: fields}}})
	var said []string
	if err == nil && response.Accept != nil {
		for _, field := range []string{"choice", "answer"} {
			if value := response.Accept.Content[field].String; value != nil && *value != "" {
				said = append(said, string(*value))
			}
		}
	}
	s.conversation.User.Requests.Answer(q.ID, strings.Join(said, "\n"))
}
