package input

import (
	"context"
	"fmt"
	"testing"

	"github.com/cairn/cairn/ui/internal/screen/screentest"
)

func BenchmarkCompletionAmong100000Files(b *testing.B) {
	files := make([]string, 100_000)
	for i := range files {
		files[i] = fmt.Sprintf("services/team%d/internal/handlers/request_handler_%d.go", i%300, i)
	}
	for b.Loop() {
		rank(files, "hand99", mostMatches)
	}
}

func TestCompletingSendingAndRecalling(t *testing.T) {
	var host screentest.Host
	var sent []string
	p := Pane{Host: &host, Save: func(string) error { return nil },
		Files:     func(context.Context) []string { return []string{"docs/说明 书.md", "main.go"} },
		Interpret: func(typed string) func() { return func() { sent = append(sent, typed) } },
	}
	host.Press(p.Press, "看@说书")
	screentest.Shows(t, p.MenuView(40, 9).Lines, "▸ docs/说明 书.md", "!main.go")
	host.Press(p.Press, "enter", "enter", "draft", "up")
	screentest.Shows(t, p.View(40, 3).Lines, `❯ 看@"docs/说明 书.md"`)
	host.Press(p.Press, "down")
	p.Offer("unsent")
	screentest.Shows(t, p.View(40, 3).Lines, "❯ unsent draft")
	if len(sent) != 1 {
		t.Errorf("sent %q", sent)
	}
}
