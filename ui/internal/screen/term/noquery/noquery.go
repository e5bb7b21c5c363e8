// Package noquery keeps Bubble Tea from asking the terminal for its background colour before main,
// which takes five seconds on a terminal that stays silent. cairn's colours suit any background.
//
// Bubble Tea does not ask under screen, so TERM says so while it initialises. This package imports
// only syscall, and so initialises before os and everything that needs it.
package noquery

import "syscall"

var realTerm, hadTerm = syscall.Getenv("TERM")

func init() { _ = syscall.Setenv("TERM", "screen-256color") }

// Restore puts TERM back. Call it from the init of a package that imports Bubble Tea.
func Restore() {
	if hadTerm {
		_ = syscall.Setenv("TERM", realTerm)
	} else {
		_ = syscall.Unsetenv("TERM")
	}
}
