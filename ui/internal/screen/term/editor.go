package term

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"mvdan.cc/sh/v3/shell"

	"github.com/cairn/cairn/tools/program"
)

// editorCommand prepares the user's editor for a file. As in git, editor is shell text that may hold flags.
func editorCommand(editor, file string) (*exec.Cmd, error) {
	// The shell finds the editor, on a PATH without the project. This refuses one that is named in it.
	if words, err := shell.Fields(editor, nil); err == nil && len(words) > 0 {
		if _, err := program.Find(words[0]); err != nil && !errors.Is(err, exec.ErrNotFound) {
			return nil, fmt.Errorf("the editor: %w", err)
		}
	}
	cmd := program.Command(context.Background(), "/bin/sh", "-c", editor+` "$1"`, "sh", file)
	cmd.Env = append(os.Environ(), "PATH="+program.Path())
	return cmd, nil
}
