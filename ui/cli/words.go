package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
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
