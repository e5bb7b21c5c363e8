package ui

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/protocol"
)

// framesFor pushes events every millisecond for a second, on synctest's clock, and then the last ones.
// It returns the frames that they cost, and the bytes of text that have been shown by then.
func framesFor(t *testing.T, events []any, last ...any) (frames, shown int) {
	synctest.Test(t, func(*testing.T) {
		in := newInbox()
		go in.deliver(func(msg tea.Msg) {
			frames++
			shown += textBytes(msg.(batch))
		})
		for range 1010 {
			time.Sleep(time.Millisecond)
			for _, event := range events {
				in.push(event)
			}
			synctest.Wait()
		}
		for _, event := range last {
			in.push(event)
		}
		synctest.Wait()
		atTheEnd, shownAtTheEnd := frames, shown
		close(in.wake)
		time.Sleep(time.Second)
		synctest.Wait()
		frames, shown = atTheEnd, shownAtTheEnd
	})
	return frames, shown
}

func TestAStreamCostsFewFramesAndItsEndIsShownAtOnce(t *testing.T) {
	for name, c := range map[string]struct{ bytesEach, fewest, most int }{
		"readable":         {1, 20, 23},
		"too fast to read": {4, 10, 13},
	} {
		delta := agent.TextEvent{Text: strings.Repeat("a", c.bytesEach)}
		frames, shown := framesFor(t, []any{delta, tick(nil)}, protocol.Idle{})
		if frames < c.fewest || frames > c.most || shown != 1010*c.bytesEach {
			t.Errorf("%s: %d bytes shown in %d frames", name, shown, frames)
		}
	}
}
