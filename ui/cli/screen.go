package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// prepareScreen takes the user's language, keys and colours. A mistake in them is a mistake of usage.
func prepareScreen(settings config.Screen) error {
	words.Use(settings.Language)
	if err := keys.Use(settings.Keys); err != nil {
		return usage(err)
	}
	if err := theme.Use(theme.Detect(), settings.Colors); err != nil {
		return usage(err)
	}
	return nil
}

// screenSettings are for the tour and for --help, which must work whatever is wrong with the config.
func screenSettings() config.Screen {
	cfg, _ := new(flags).load() // the command that needs it reports the error
	return cfg.Screen
}

// translateHelp has --help follow the user's language.
func translateHelp(root *cobra.Command) {
	inEnglish := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		var help strings.Builder
		out := cmd.OutOrStdout()
		cmd.SetOut(&help)
		inEnglish(cmd, args)
		words.Use(screenSettings().Language)
		fmt.Fprint(out, words.Help(help.String()))
	})
}
