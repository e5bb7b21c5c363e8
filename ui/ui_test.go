package ui

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/screen/term"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// stillDevice starts no work, so the model changes only when a test says so and nothing is contacted.
type stillDevice struct{}

func (stillDevice) Send(tea.Msg)                        {}
func (stillDevice) Go(func())                           {}
func (stillDevice) Edit(text, _ string) (string, error) { return text + "改", nil }
func (stillDevice) Suspend() error                      { return nil }
func (stillDevice) Copy(string)                         {}
func (stillDevice) Notify(string)                       {}
func (stillDevice) SetMouse(bool)                       {}
func (stillDevice) AskBackground()                      {}

func newScreen(tb testing.TB) *model {
	dir := tb.TempDir()
	cfg, err := config.Load(config.Places{Project: dir, Home: dir, ConfigDir: dir + "/config", StateDir: dir + "/state"}, config.Settings{})
	if err != nil {
		tb.Fatal(err)
	}
	cfg.NoSandbox = true
	a, err := conversation.Open(&engine.Engine{}, cfg, conversation.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = a.Close() })
	clock := time.Now()
	m := newModel(a, stillDevice{}, func() time.Time {
		clock = clock.Add(90 * time.Millisecond)
		return clock
	})
	m.Update(tea.WindowSizeMsg{Width: 160, Height: 48})
	return m
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func awkwardText(random *rand.Rand) (s string) {
	for range random.IntN(12) {
		s += pick(random, "宽字符🙂", "word ", "\n", "\n\n", "\r", "\t", "\x1b[2J", "\u202e", "```go\n", "- ", "> ", "|a|b|\n|-|-|\n", "**", "@", "\xff", strings.Repeat("x", 90))
	}
	return s
}

func randomEvent(random *rand.Rand, m *model) any {
	s, id := awkwardText(random), fmt.Sprint(random.IntN(4))
	diff := "--- a\n+++ b\n@@ -1 +1 @@\n+" + s
	switch random.IntN(14) {
	case 0:
		return protocol.Approval{Question: permit.Question{Tool: s, Why: s, Path: s, Command: pick(random, s, ""), Diff: pick(random, diff, ""), Rules: []string{s}}}
	case 1:
		return protocol.Question{Question: s, Choices: []string{s, s}}
	case 2:
		return apply(func() {
			_ = m.conversation.Record.EditPlan(func(p *todo.Plan) error {
				id, err := p.Add(0, "step "+s)
				if err == nil {
					p.Steps[0] = todo.Step{ID: id, Content: s, Check: s, Note: s, Replaced: s, Status: pick(random, todo.Pending, todo.InProgress, todo.Completed)}
				}
				return err
			})
			m.plan.Refresh()
		})
	case 3, 4, 5:
		if !m.requests.Empty() {
			return protocol.Withdrawn{}
		}
	}
	return pick[agent.Event](random, agent.TextEvent{Text: s}, agent.ReasoningEvent{Text: s}, agent.UserEvent{Text: s, Source: pick(random, "", s)},
		agent.NoticeEvent{Text: s}, agent.ProgressEvent{ID: id, Text: s},
		protocol.Call{CallEvent: agent.CallEvent{ID: id, Name: pick(random, s, protocol.UserShell, "read", "grep", "bash", "edit", "task", "question", "todo_update"), Parent: pick(random, "1", ""),
			Args: []byte(pick(random, `{"command":"\u001b[2J","id":1}`, `{"path":"\u001b"}`, "[1]", "null"))}},
		agent.ResultEvent{ID: id, Title: s, Output: s, Failed: random.IntN(3) == 0, Metadata: map[string]any{"diff": pick(random, diff, "")}},
		protocol.Done{Reason: protocol.Failed, Error: s, Receipt: protocol.Receipt{Steps: m.plan.Steps(), Check: s}})
}

func randomMessage(random *rand.Rand, m *model) tea.Msg {
	switch random.IntN(12) {
	case 0:
		return tea.WindowSizeMsg{Width: pick(random, 3, 16, 17, 22, 40, 64, 80, 160), Height: pick(random, 1, 2, 5, 6, 7, 10, 24, 48)}
	case 1:
		return pick[tea.Msg](random, term.Paste(awkwardText(random)), tea.MouseMsg{X: random.IntN(80), Y: random.IntN(24), Button: pick(random, tea.MouseButtonLeft, tea.MouseButtonWheelUp, tea.MouseButtonWheelDown)})
	case 2, 3, 4:
		return batch{randomEvent(random, m)}
	case 5, 6, 7:
		return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(pick(random, strings.Split("j k J K a e c d u r z g G n N q / ? 0 汉 /help /plans /cost /effort /check /permissions /rewind", " ")...))}
	}
	return tea.KeyMsg{Type: pick(random, tea.KeyTab, tea.KeyTab, tea.KeyEsc, tea.KeyEsc, tea.KeyEnter, tea.KeyUp, tea.KeyDown, tea.KeyLeft,
		tea.KeyPgUp, tea.KeyPgDown, tea.KeyBackspace, tea.KeyCtrlL, tea.KeyCtrlR, tea.KeyRight, tea.KeyCtrlU, tea.KeyCtrlG, tea.KeyCtrlD, tea.KeyShiftTab)}
}

var toColumn = regexp.MustCompile(`\x1b\[(\d+)G`)

func checkFrame(m *model) error {
	rows := strings.Split(m.View(), "\n")
	if x, y := m.Caret(); len(rows) != m.height || y >= m.height || y >= 0 && x >= m.width {
		return fmt.Errorf("%d rows, and the caret at %d,%d", len(rows), x, y)
	}
	for _, row := range rows {
		panes, limits := toColumn.Split(row, 2), []int{m.width}
		if column := toColumn.FindStringSubmatch(row); column != nil {
			divider, _ := strconv.Atoi(column[1])
			limits = []int{divider - 1, m.width - divider + 1}
		}
		for i, pane := range panes {
			if text.Width(pane) > limits[i] || strings.ContainsFunc(pane, unicode.IsControl) || strings.ContainsRune(pane, '\u202e') {
				return fmt.Errorf("the row %q", row)
			}
		}
	}
	return nil
}

func TestEveryFrameFitsAndIsSafeWhateverHappens(t *testing.T) {
	for seed := range uint64(40) {
		random, m := rand.New(rand.NewPCG(seed, 0)), newScreen(t)
		for turn := range 400 {
			m.Update(randomMessage(random, m))
			if err := checkFrame(m); err != nil {
				t.Errorf("seed %d, turn %d, at %dx%d: %v", seed, turn, m.width, m.height, err)
				break
			}
		}
	}
}
