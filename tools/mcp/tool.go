package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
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

func newTool(session *sdk.ClientSession, server string, tool *sdk.Tool) agent.Tool {
	return agent.Tool{
		Name: toolName(server, tool.Name), Description: clip.Head(tool.Description, maxDescription),
		Schema: plainSchema(tool.InputSchema), Unchecked: true,
		Run: func(ctx context.Context, args json.RawMessage) (agent.Result, error) {
			title := clip.Line(string(args), 200)
			if !bytes.HasPrefix(args, []byte("{")) {
				return agent.Result{Title: title}, errors.New("the arguments must be a JSON object")
			}
			ctx, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			answer, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool.Name, Arguments: args})
			if err != nil {
				return agent.Result{Title: title}, fmt.Errorf("MCP server %s: %w", server, err)
			}
			result := resultOf(answer)
			result.Title = title
			return result, nil
		},
	}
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
	var result agent.Result
	var parts []string
	for _, content := range answer.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, content.Text)
		case *sdk.ImageContent:
			if image, err := picture.Read(bytes.NewReader(content.Data)); err != nil {
				parts = append(parts, fmt.Sprintf("[An image is left out: %v]", err))
			} else if len(result.Images) == maxImages {
				parts = append(parts, "[One more image is left out]")
			} else {
				parts, result.Images = append(parts, "[An image]"), append(result.Images, image)
			}
		case *sdk.ResourceLink:
			parts = append(parts, fmt.Sprintf("[%s](%s)", content.Name, content.URI))
		case *sdk.EmbeddedResource:
			if resource := content.Resource; resource != nil {
				parts = append(parts, cmp.Or(resource.Text, fmt.Sprintf("[%s: %d bytes of %s]", resource.URI, len(resource.Blob), resource.MIMEType)))
			}
		default:
			parts = append(parts, "[Content that is neither text nor an image is left out]")
		}
	}
	if len(parts) == 0 && answer.StructuredContent != nil {
		structured, _ := json.Marshal(answer.StructuredContent) // it came as JSON
		parts = append(parts, string(structured))
	}
	if result.Output, result.Failed = strings.Join(parts, "\n"), answer.IsError; result.Failed {
		result.Output = "Error: " + strings.TrimPrefix(result.Output, "Error: ")
	}
	return result
}
