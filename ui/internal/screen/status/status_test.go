package status

import (
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/screen/screentest"
	"github.com/cairn/cairn/ui/internal/view/text"
)

func TestWhatIsRunningOutlastsTheFiguresWhenRoomIsShort(t *testing.T) {
	facts := Facts{Mode: permit.Ask, Model: "deepseek:deepseek-flash", Branch: "main", Check: "go test", Jobs: 2,
		Usage: agent.Usage{Input: 9000, Cached: 4500, Cost: 0.25}, Fill: 7}
	screentest.Shows(t, []string{facts.View(160)}, "main · 2 jobs · check: go test", "9.0k tokens · 50% cached · $0.25 · context 7%")
	screentest.Shows(t, []string{facts.View(80)}, "2 jobs · check: go test", "!cached")
	for width := 16; width < 160; width++ {
		if line := facts.View(width); text.Width(line) > width {
			t.Errorf("at %d: %q", width, line)
		}
	}
}
