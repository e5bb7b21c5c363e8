package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	xterm "github.com/charmbracelet/x/term"

	"github.com/cairn/cairn/ui/internal/screen/term"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// columns returns a terminal's width, or a usual one for a pipe.
func columns(f *os.File) int {
	const usual, least = 100, 20
	if width, _, err := xterm.GetSize(f.Fd()); err == nil && width > 0 {
		return max(width, least)
	}
	return usual
}

// progress is a line on stderr that says how far the runs of a check have got. Only a terminal shows it.
type progress struct {
	stop    chan struct{}
	drawing sync.WaitGroup

	mu    sync.Mutex // guards stage
	stage string
}

func startProgress(title string) *progress {
	p := &progress{stop: make(chan struct{}), stage: words.Say("reading the project")}
	if term.IsTerminal(os.Stderr) {
		p.drawing.Go(func() { p.draw(title) })
	}
	return p
}

func (p *progress) set(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stage = words.Say("run %d of the check", done); total > 0 {
		p.stage = words.Say("lines: %d of %d variants", done, total)
	}
}

func (p *progress) draw(title string) {
	frames, begun := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Now()
	ticker := time.NewTicker(time.Second / 8)
	defer ticker.Stop()
	for frame := 0; ; frame++ {
		p.mu.Lock()
		stage := fmt.Sprintf("  %s, %ds", p.stage, int(time.Since(begun).Seconds()))
		p.mu.Unlock()
		width := columns(os.Stderr) - 1
		line := theme.Accent.On(string(frames[frame%len(frames)])) + "  " + text.Fit(title, max(1, width-3-text.Width(stage))) + theme.Muted.On(stage)
		fmt.Fprint(os.Stderr, "\r", text.Fit(line, width), ansi.EraseLineRight)
		select {
		case <-ticker.C:
		case <-p.stop:
			fmt.Fprint(os.Stderr, "\r", ansi.EraseLineRight)
			return
		}
	}
}

func (p *progress) clear() {
	close(p.stop)
	p.drawing.Wait()
}
