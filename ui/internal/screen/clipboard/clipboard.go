// Package clipboard reaches the system's clipboard through the programs that it has for that.
package clipboard

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/program"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// patience is how long a program may take. One that has no display to talk to can hang.
const patience = 3 * time.Second

// Place is where copied text has gone.
type Place int

// Text that has gone Nowhere may still reach the clipboard through the terminal.
const (
	Nowhere Place = iota
	Tmux
	System
)

// helper is a program for the clipboard, which is of use if the environment has its variable.
type helper struct {
	variable string
	command  []string
}

func available(helpers ...helper) (commands [][]string) {
	for _, h := range helpers {
		if h.variable == "" && runtime.GOOS == "darwin" || os.Getenv(h.variable) != "" {
			commands = append(commands, h.command)
		}
	}
	return commands
}

// Copy gives text to the system's clipboard, and to tmux, which by default ignores what a program
// sends through the terminal.
func Copy(ctx context.Context, text string) Place {
	give := func(command []string) bool {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		cmd := program.Command(ctx, command[0], command[1:]...)
		cmd.Stdin = strings.NewReader(text)
		return cmd.Run() == nil
	}
	place := Nowhere
	// With -w, tmux passes it on to its own terminal. Before version 3.2 it has no such flag.
	if os.Getenv("TMUX") != "" && (give([]string{"tmux", "load-buffer", "-w", "-"}) || give([]string{"tmux", "load-buffer", "-"})) {
		place = Tmux
	}
	for _, command := range available(
		helper{"", []string{"pbcopy"}},
		helper{"WAYLAND_DISPLAY", []string{"wl-copy"}},
		helper{"DISPLAY", []string{"xclip", "-selection", "clipboard"}},
		helper{"DISPLAY", []string{"xsel", "--clipboard", "--input"}},
	) {
		if give(command) {
			return System
		}
	}
	return place
}

// Image returns the image on the clipboard, as PNG.
func Image(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := errors.New(words.Say("No clipboard can be read here: that takes wl-paste or xclip. Drag the image in, or name it with @."))
	for _, command := range available(
		helper{"", []string{"osascript", "-e", "the clipboard as «class PNGf»"}},
		helper{"WAYLAND_DISPLAY", []string{"wl-paste", "--type", "image/png"}},
		helper{"DISPLAY", []string{"xclip", "-selection", "clipboard", "-target", "image/png", "-out"}},
	) {
		if _, missing := program.Find(command[0]); missing != nil {
			continue
		}
		image, _ := program.Command(ctx, command[0], command[1:]...).Output() // it fails when there is no image
		if digits, fromAppleScript := bytes.CutPrefix(image, []byte("«data PNGf")); fromAppleScript {
			image, _ = hex.AppendDecode(nil, bytes.TrimRight(digits, "»\n"))
		}
		if bytes.HasPrefix(image, []byte("\x89PNG")) {
			return image, nil
		}
		err = errors.New(words.Say("There is no image on the clipboard."))
	}
	return nil, err
}
