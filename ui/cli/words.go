package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/ui/internal/screen/term"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// addUnlessPrompt adds commands whose names are ordinary words. Such a word with more after it, as
// in "cairn commit my changes", stays the prompt that it always was.
func addUnlessPrompt(root *cobra.Command, args []string, commands ...*cobra.Command) {
	for _, cmd := range commands {
		i := slices.Index(args, cmd.Name())
		if i < 0 || !followedByWords(cmd, args[i+1:]) || slices.Contains([]string{"help", cobra.ShellCompRequestCmd}, args[0]) {
			root.AddCommand(cmd)
		}
	}
}

func followedByWords(cmd *cobra.Command, rest []string) bool {
	if len(rest) == 0 || strings.HasPrefix(rest[0], "-") {
		return false
	}
	return !slices.ContainsFunc(cmd.Commands(), func(sub *cobra.Command) bool { return sub.Name() == rest[0] || sub.HasAlias(rest[0]) })
}

// offerNearMiss asks about a short prompt such as "rewnd 2", which may be a mistyped command. It returns that command's words if the user meant it.
func offerNearMiss(root *cobra.Command, args []string) (meant []string) {
	if len(args) == 0 || strings.ContainsAny(args[0], " -") || len(args) > 2 && !strings.HasPrefix(args[1], "-") && !strings.HasPrefix(args[2], "-") {
		return nil
	}
	root.SuggestionsMinimumDistance = min(len(args[0])/2, 2)
	near := root.SuggestionsFor(args[0])
	if len(near) == 0 || slices.Contains(near, args[0]) || len(args[0]) < 3 || !term.IsTerminal(os.Stdin) || !term.IsTerminal(os.Stdout) {
		return nil
	}
	meant = append([]string{near[0]}, args[1:]...)
	words.Use(screenSettings().Language)
	if !confirm(text.Line(words.Say("Did you mean: cairn %s? Otherwise your words go to the model. [y/N]", strings.Join(meant, " "))) + " ") {
		return nil
	}
	return meant
}
