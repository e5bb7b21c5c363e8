// Package screen says what a pane may ask of the screen around it. Each pane and dialog is a package
// below this one, owns its state, and knows no other pane.
package screen

import (
	"context"
	"time"

	"github.com/cairn/cairn/ui/internal/screen/dialog"
)

// Host is the screen, as a pane sees it. Call it only on the screen's goroutine.
type Host interface {
	// Open shows a dialog, which takes the keys.
	Open(dialog.Dialog)
	// Flash shows a remark until the next key.
	Flash(string)
	// OK shows err, if there is one, and reports whether there is none.
	OK(error) bool
	// Background runs work on another goroutine, and then what it returns on the screen's.
	Background(work func(context.Context) (then func()))
	// Task is Background for work that may take any time, and that the user can stop.
	Task(work func(context.Context) (then func())) (stop func())
	// Post calls then on the screen's goroutine. Unlike the rest, it may be called on any.
	Post(then func())
	// After calls then, and draws the screen, once d has passed.
	After(d time.Duration, then func())
	// Edit hands text to the user's editor, and returns what they saved.
	Edit(text, extension string) (string, error)
	// Copy puts text on the clipboard, and says how that went.
	Copy(text string)
}
