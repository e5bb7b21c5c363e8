package status

import (
	"time"

	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Work is what the screen knows of the job that is going on.
type Work struct {
	Begun   time.Time
	Stopped bool
	// RetryAt is when a failed request is made again.
	RetryAt time.Time
	// Progress says how far a job that is no run has got.
	Progress string
}

// View says what is going on. asking means that the user is being asked something.
func (w *Work) View(asking bool) string {
	switch {
	case w == nil:
		return ""
	case w.Stopped:
		return words.Say("Stopping…")
	case w.Progress != "":
		return widget.Spinner() + " " + w.Progress
	case asking:
		return theme.Warning.On(words.Say("Waiting for you"))
	case time.Now().Before(w.RetryAt):
		return theme.Warning.On(words.Say("Trying again in %ds", int(time.Until(w.RetryAt).Seconds())+1))
	}
	return widget.Spinner() + " " + words.Say("Working") + " " + theme.Muted.On(text.Duration(max(time.Since(w.Begun), time.Second)))
}
