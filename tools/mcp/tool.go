package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/internal/picture"
)

const (
	maxName        = 64
	maxDescription = 4000
	maxImages      = 8
	callTimeout    = 10 * time.Minute
)

func (m *member) newTool(tool *sdk.Tool) agent.Tool {
	schema, ownNames := withPlainNames(plainSchema(tool.InputSchema))
	return agent.Tool{
		Name: toolName(m.name, tool.Name), Description: clip.Head(tool.Description, maxDescription), Schema: schema, Unchecked: true,
		Run: func(ctx context.Context, args json.RawMessage) (agent.Result, error) {
			title := clip.Line(string(args), 200)
			if !bytes.HasPrefix(args, []byte("{")) {
				return agent.Result{Title: title}, errors.New("the arguments must be a JSON object")
			}
			answer, err := request(ctx, m, func(ctx context.Context, session *sdk.ClientSession) (*sdk.CallToolResult, error) {
				return session.CallTool(ctx, &sdk.CallToolParams{Name: tool.Name, Arguments: renamed(unquoted(args, schema), ownNames)})
			})
			if err != nil {
				return agent.Result{Title: title}, err
			}
			result := resultOf(answer)
			result.Title = title
			return result, nil
		},
	}
}

// unquoted turns "5" into 5 where the schema wants no string, a slip that models often make.
func unquoted(args, schema json.RawMessage) json.RawMessage {
	var wanted struct {
		Properties map[string]struct{ Type string }
	}
	var given map[string]json.RawMessage
	if json.Unmarshal(schema, &wanted) != nil || json.Unmarshal(args, &given) != nil {
		return args
	}
	starts := map[string]string{"integer": "-0123456789", "number": "-0123456789", "boolean": "tf", "array": "[", "object": "{"}
	changed := false
	for name, value := range given {
		var text string
		if json.Unmarshal(value, &text) == nil && json.Valid([]byte(text)) && strings.Contains(starts[wanted.Properties[name].Type], text[:1]) {
			given[name], changed = json.RawMessage(text), true
		}
	}
	if changed {
		args, _ = json.Marshal(given) // it came as JSON
	}
	return args
}

// toolName returns a name that every provider takes: letters, digits, _ and -, and not too long.
func toolName(server, tool string) string {
	plain := func(name string, limit int) string {
		valid := strings.Map(func(r rune) rune {
			if r == '-' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' {
				return r
			}
			return '_'
		}, name)
		if len(valid) > limit || utf8.RuneCountInString(name) < len(name) {
			return distinct(valid[:min(len(valid), limit-7)], name)
		}
		return valid
	}
	prefix := "mcp__" + plain(server, 28) + "__"
	return prefix + plain(tool, maxName-len(prefix))
}

// distinct ends name with seven characters that depend on seed.
func distinct(name, seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return fmt.Sprintf("%s_%x", name[:min(len(name), maxName-7)], sum[:3])
}

func resultOf(answer *sdk.CallToolResult) agent.Result {
	parts, images := partsOf(answer.Content)
	if answer.StructuredContent != nil && !repeats(answer.StructuredContent, parts) {
		var structured strings.Builder
		encoder := json.NewEncoder(&structured)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(answer.StructuredContent) // it came as JSON
		parts = append(parts, strings.TrimSpace(structured.String()))
	}
	result := agent.Result{Output: strings.Join(parts, "\n"), Images: images, Failed: answer.IsError}
	if result.Failed {
		result.Output = "Error: " + strings.TrimPrefix(result.Output, "Error: ")
	}
	return result
}

// repeats reports whether structured content says no more than the text. Libraries wrap a plain
// value in an object of one key, and send each item of a list as a part.
func repeats(structured any, parts []string) bool {
	says := func(text string, value any) bool {
		var decoded any
		return value == text || json.Unmarshal([]byte(text), &decoded) == nil && reflect.DeepEqual(decoded, value)
	}
	raw, _ := json.Marshal(structured) // it came as JSON, but its numbers must be read as the text's are
	structured = nil
	_ = json.Unmarshal(raw, &structured)
	values := []any{structured}
	if wrapper, is := structured.(map[string]any); is && len(wrapper) == 1 {
		values = slices.AppendSeq(values, maps.Values(wrapper))
	}
	return slices.ContainsFunc(values, func(value any) bool {
		list, _ := value.([]any)
		return len(list) > 0 && slices.EqualFunc(parts, list, says) || slices.ContainsFunc(parts, func(part string) bool { return says(part, value) })
	})
}

func partsOf(contents []sdk.Content) (parts []string, images []agent.Image) {
	addImage := func(data []byte) {
		if image, err := picture.Read(context.Background(), bytes.NewReader(data)); err != nil {
			parts = append(parts, fmt.Sprintf("[An image is left out: %v]", err))
		} else if len(images) == maxImages {
			parts = append(parts, "[One more image is left out]")
		} else {
			parts, images = append(parts, "[An image]"), append(images, image)
		}
	}
	for _, content := range contents {
		switch content := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, content.Text)
		case *sdk.ImageContent:
			addImage(content.Data)
		case *sdk.ResourceLink:
			parts = append(parts, fmt.Sprintf("[%s](%s)", content.Name, content.URI))
		case *sdk.EmbeddedResource:
			switch r := content.Resource; {
			case r == nil:
			case r.Text == "" && strings.HasPrefix(r.MIMEType, "image/"):
				addImage(r.Blob)
			case r.Text == "" && strings.HasPrefix(r.MIMEType, "text/") && utf8.Valid(r.Blob):
				parts = append(parts, string(r.Blob))
			default:
				parts = append(parts, cmp.Or(r.Text, fmt.Sprintf("[%s: %d bytes of %s]", r.URI, len(r.Blob), r.MIMEType)))
			}
		default:
			parts = append(parts, "[Content that is neither text nor an image is left out]")
		}
	}
	return parts, images
}
