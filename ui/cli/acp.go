package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/ui/internal/acp"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/view/words"
)

func acpCommand() *cobra.Command {
	var f flags
	var setup bool
	// The editor sends the prompts, and says which conversation they are for.
	unusable := []string{"print", "json", "schema", "continue", "resume", "fork", "attempts"}
	cmd := &cobra.Command{Use: "acp", Short: "Serve an editor with the Agent Client Protocol, on stdin and stdout", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range unusable {
				if cmd.Flags().Changed(name) {
					return usagef("cairn acp does not take --%s", name)
				}
			}
			if err := f.check(cmd, nil); err != nil {
				return err
			}
			if setup { // an editor adds the flag to its usual command line
				return f.run(cmd, nil)
			}
			words.Use(screenSettings().Language)
			ctx, stop := interruptible()
			defer stop()
			protocol := os.Stdout
			os.Stdout = os.Stderr // so that nothing else can write into the protocol
			return acp.Serve(ctx, os.Stdin, protocol, acp.Options{Version: currentVersion(), Load: func(places config.Places) (config.Config, error) {
				cfg, err := config.Load(places, f.Settings)
				cfg.NoSandbox = f.noSandbox
				return cfg, err
			}})
		}}
	f.register(cmd)
	cmd.Flags().BoolVar(&setup, "setup", false, "open the screen, to choose a model and give its key")
	for _, name := range unusable {
		_ = cmd.Flags().MarkHidden(name) // it fails only for a flag that does not exist
	}
	return cmd
}
