package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/screen/term"
	"github.com/cairn/cairn/ui/internal/view/text"
)

func trustCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{Use: "trust", Short: "Show this project's own config, and allow it", Args: cobra.NoArgs,
		RunE: inProject(func(places config.Places, _ string) error {
			file, err := places.ProjectFile()
			if err != nil {
				return usage(err)
			}
			if file == nil {
				forgotten, err := places.ForgetDeny()
				if err != nil {
					return err
				} else if len(forgotten) > 0 {
					return output("This project's .cairn/config.toml is gone, and its deny rules hold no more: " + text.Line(strings.Join(forgotten, ", ")) + "\n")
				}
				return output("This project has no .cairn/config.toml, so there is nothing to trust.\n")
			}
			fmt.Printf("%s\n\n%s\n\n", text.Line(file.Path), text.Squeeze(text.Stream(strings.TrimSpace(file.Text))))
			if !yes && !term.IsTerminal(os.Stdin) {
				return usagef("nobody can be asked: add --yes to trust it")
			}
			if !yes && !confirm("It can run commands, allow calls and send your key elsewhere. Trust it? [y/N] ") {
				return exit{code: exitError}
			}
			if err := places.Trust(*file); err != nil {
				return err
			}
			return output("Trusted, for as long as it stays the same.\n")
		})}
	cmd.Flags().BoolVar(&yes, "yes", false, "trust it without asking")
	return cmd
}

func confirm(question string) bool {
	fmt.Print(question)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
