package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/guide"
	"github.com/cairn/cairn/ui/internal/screen/term"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/workspace"
)

func trustCommand() *cobra.Command {
	var yes, languageServers bool
	cmd := &cobra.Command{Use: "trust", Short: "Show this project's own settings, and allow them", Args: cobra.NoArgs,
		RunE: inProject(func(places config.Places, _ string) error {
			if languageServers {
				return trustLanguageServers(places)
			}
			return trust(places, yes)
		})}
	cmd.Flags().BoolVar(&languageServers, "lsp", false, "only let language servers, which may run the project's code, check edits in every mode")
	cmd.Flags().BoolVar(&yes, "yes", false, "trust them without asking")
	return cmd
}

func trustLanguageServers(places config.Places) error {
	if err := places.Grant(workspace.RunLanguageServers); err != nil {
		return err
	}
	return output("Language servers may now run in this project, in every mode.\n")
}

func trust(places config.Places, yes bool) error {
	cfg, err := config.LoadAsTrusted(places)
	if err != nil {
		return usage(err)
	}
	wishes, shown := showWishes(cfg)
	if len(cfg.LostDeny) > 0 {
		fmt.Printf("These deny rules are gone from the project's settings, and will hold no more: %s\n", text.Line(strings.Join(cfg.LostDeny, ", ")))
	}
	switch {
	case !shown && len(cfg.LostDeny) > 0:
		return places.ForgetDeny()
	case !shown && len(cfg.ClaudeUnused) > 0:
		return output("There is nothing to trust. Claude Code's files count only with claude_settings = true in " + text.Line(cfg.UserFile()) + ".\n")
	case !shown:
		return output("This project has no .cairn/config.toml, so there is nothing to trust.\n")
	case yes:
	case !term.IsTerminal(os.Stdin):
		return usagef("nobody can be asked: add --yes to trust it")
	case !confirm("It can run commands, allow calls and send your key elsewhere. Trust it? [y/N] "):
		return exit{code: exitError}
	}
	if cfg.Untrusted != nil {
		err = places.Trust(*cfg.Untrusted)
	}
	if err == nil && len(wishes) > 0 {
		err = places.Grant(wishes...)
	}
	if err = errors.Join(err, places.ForgetDeny()); err != nil {
		return err
	}
	if _, err := config.Load(places, config.Settings{}); err != nil { // which notes the deny rules that there are now
		return usage(err)
	}
	return output("Trusted, for as long as it stays the same.\n")
}

// showWishes prints all that the project asks for, and returns what is to be granted besides its config.
func showWishes(cfg config.Config) (wishes []string, shown bool) {
	showFile := func(path, content string) {
		fmt.Printf("%s\n\n%s\n\n", text.Line(path), text.Squeeze(text.Stream(strings.TrimSpace(content))))
	}
	if cfg.Untrusted != nil {
		showFile(cfg.Untrusted.Path, cfg.Untrusted.Text)
	}
	for _, f := range cfg.Claude {
		if f.Untrusted {
			showFile(f.Path, f.Text)
			wishes = append(wishes, f.Wish())
		}
	}
	for _, wish := range guide.Load(cfg).Untrusted {
		fmt.Printf("It wants to %s.\n", text.Line(wish))
		wishes = append(wishes, wish)
	}
	return wishes, cfg.Untrusted != nil || len(wishes) > 0
}

func confirm(question string) bool {
	fmt.Print(question)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
