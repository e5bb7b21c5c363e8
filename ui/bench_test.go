package ui

import (
	"fmt"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/protocol"
)

const paragraph = "## 步骤\n\nThe **parser** reads `config.toml` once, 然后缓存结果.\n\n```go\nfunc step(path string) error {\n\treturn load(path)\n}\n```\n\n"

// transcript returns a 160x48 screen under that many messages.
func transcript(b *testing.B, messages int) *model {
	m := newScreen(b)
	for n := range messages / 2 {
		id := fmt.Sprint(n)
		m.receive(batch{agent.TextEvent{Text: paragraph}, protocol.Call{CallEvent: agent.CallEvent{ID: id, Name: "read"}}, agent.ResultEvent{ID: id, Title: id}})
	}
	m.View()
	return m
}

func underTranscripts(b *testing.B, act func(m *model, n int)) {
	for _, messages := range []int{100, 10_000} {
		b.Run(fmt.Sprint(messages), func(b *testing.B) {
			m := transcript(b, messages)
			for n := 0; b.Loop(); n++ {
				act(m, n)
				m.View()
			}
		})
	}
}

func BenchmarkFrame(b *testing.B) { underTranscripts(b, func(*model, int) {}) }

func BenchmarkKeystroke(b *testing.B) {
	keys := []tea.KeyMsg{{Type: tea.KeyRunes, Runes: []rune("汉")}, {Type: tea.KeyBackspace}}
	underTranscripts(b, func(m *model, n int) { m.Update(keys[n%2]) })
}

func BenchmarkResize(b *testing.B) {
	underTranscripts(b, func(m *model, n int) { m.Update(tea.WindowSizeMsg{Width: 100 + n%2*60, Height: 48}) })
}

// An approval opens, and is drawn again at another width.
func BenchmarkApproval(b *testing.B) {
	for name, diff := range map[string]string{
		"100000 lines":  "@@ -0,0 +1,100000 @@\n" + strings.Repeat("+\treturn load(path) // 缓存\n", 100_000),
		"one 5 MB line": "@@ -0,0 +1 @@\n+" + strings.Repeat("x = 1; ", 5<<20/7),
	} {
		b.Run(name, func(b *testing.B) {
			m := transcript(b, 0)
			for b.Loop() {
				m.Update(batch{protocol.Approval{Question: permit.Question{Tool: "write", Path: "a.go", Diff: diff}}})
				for _, width := range []int{100, 160} {
					m.Update(tea.WindowSizeMsg{Width: width, Height: 48})
					m.View()
				}
				m.Update(batch{protocol.Withdrawn{}})
			}
		})
	}
}

// A frame is drawn for each kilobyte.
func BenchmarkStream(b *testing.B) {
	for name, piece := range map[string]string{"reply": paragraph, "code": "\treturn load(path) // 缓存\n", "line": "然后缓存结果 and so on "} {
		piece = strings.Repeat(piece, 1000/len(piece))
		for _, size := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					m := transcript(b, 0)
					if name == "code" {
						m.story.Tell(agent.TextEvent{Text: "```go\n"})
					}
					for range size / len(piece) {
						m.Update(batch{agent.TextEvent{Text: piece}})
						m.View()
					}
				}
			})
		}
	}
}
