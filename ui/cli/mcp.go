package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/tools/mcp"
	"github.com/cairn/cairn/tools/program"
	"github.com/cairn/cairn/tools/secret"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/workspace"
)

const loginPatience = 10 * time.Minute

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "mcp", Short: "Add, list, remove and sign in to MCP servers", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(addServerCommand(),
		&cobra.Command{Use: "list", Short: "Start each server, and say how it does", Args: cobra.NoArgs, RunE: configured(listServers)},
		&cobra.Command{Use: "remove NAME", Short: "Take a server out of your config, and forget its login", Args: cobra.ExactArgs(1), RunE: configured(removeServer)},
		&cobra.Command{Use: "login NAME", Short: "Sign in to a server in your browser", Args: cobra.ExactArgs(1), RunE: configured(login)})
	return cmd
}

func configured(run func(ctx context.Context, cfg config.Config, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		cfg, err := new(flags).load()
		if err != nil {
			return err
		}
		ctx, stop := interruptible()
		defer stop()
		return run(ctx, cfg, args)
	}
}

func addServerCommand() *cobra.Command {
	var server mcp.Server
	var env, headers []string
	var transport string
	cmd := &cobra.Command{Use: "add NAME (URL | -- COMMAND [ARG]...)", Short: "Add a server to your config", Args: cobra.MinimumNArgs(2),
		Example: `  cairn mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  cairn mcp add tickets https://example.com/mcp --header 'Authorization: Bearer ${TICKETS_TOKEN}'`,
		RunE: configured(func(_ context.Context, cfg config.Config, args []string) error {
			isURL := strings.HasPrefix(args[1], "http://") || strings.HasPrefix(args[1], "https://")
			if isURL {
				server.URL, server.SSE = args[1], transport == "sse"
			} else {
				server.Command, server.Args = args[1], args[2:]
			}
			var envErr, headerErr error
			server.Env, envErr = pairs("--env", env, "=")
			server.Headers, headerErr = pairs("--header", headers, ":")
			switch err := errors.Join(envErr, headerErr); {
			case err != nil:
				return usage(err)
			case strings.TrimSpace(args[0]) == "" || args[1] == "":
				return usagef("a server needs a name, and a command or a URL")
			case isURL && (len(args) > 2 || len(env) > 0 || !slices.Contains([]string{"", "http", "sse"}, transport)):
				return usagef("a URL takes no arguments and no --env, and its --transport is http or sse")
			case !isURL && (len(headers) > 0 || transport != "" && transport != "stdio"):
				return usagef("--header and --transport are for a URL, which starts with http:// or https://")
			}
			if err := cfg.AddServer(args[0], server); err != nil {
				return usage(err)
			}
			return output(text.Line(fmt.Sprintf("Added %s to %s. Try it with: cairn mcp list", args[0], cfg.UserFile())) + "\n")
		})}
	set := cmd.Flags()
	set.StringArrayVarP(&env, "env", "e", nil, "give the command a variable, as `NAME=VALUE`")
	set.StringArrayVarP(&headers, "header", "H", nil, "send a header, as `'NAME: VALUE'`")
	set.StringVarP(&transport, "transport", "t", "", "`stdio`, http or sse; cairn finds out by itself")
	set.StringVar(&server.ClientID, "client-id", "", "the OAuth client's `ID`, for a server that registers none")
	set.IntVar(&server.CallbackPort, "callback-port", 0, "the `PORT` that was registered for that client")
	return cmd
}

func pairs(flag string, given []string, separator string) (map[string]string, error) {
	table := map[string]string{}
	for _, pair := range given {
		name, value, found := strings.Cut(pair, separator)
		if !found || strings.TrimSpace(name) == "" {
			return nil, fmt.Errorf("%s takes NAME%sVALUE", flag, separator)
		}
		table[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return table, nil
}

func listServers(ctx context.Context, cfg config.Config, _ []string) (err error) {
	for _, problem := range workspace.SettingsProblems(cfg) {
		fmt.Fprintln(os.Stderr, text.Line(problem.Error()))
	}
	if len(cfg.MCP) == 0 {
		return output("There are no servers. Add one with: cairn mcp add\n")
	}
	for _, finding := range tryServers(ctx, cfg) {
		show(finding, "✗")
		if !finding.OK {
			err = exit{code: exitError}
		}
	}
	return cmp.Or(ctx.Err(), err)
}

// tryServers starts the MCP servers as a conversation would, and stops them again.
func tryServers(ctx context.Context, cfg config.Config) (findings []model.Finding) {
	pool := mcp.Start(cfg.Servers(), cfg.Project, secret.Pass(cfg.PassEnv))
	defer pool.Close()
	pool.Wait(ctx)
	for _, s := range pool.Status() {
		prompts := slices.DeleteFunc(pool.Prompts(), func(p mcp.Prompt) bool { return p.Server != s.Name })
		has := cmp.Or(s.Error, text.Plural(s.Tools, "tool")+", "+text.Plural(len(prompts), "prompt"))
		if _, hasResources := pool.Resources(s.Name); hasResources {
			has += ", resources"
		}
		findings = append(findings, model.Finding{Topic: "mcp", Text: fmt.Sprintf("%s: %s (%s)", s.Name, has, cfg.ServerFiles[s.Name]), OK: s.State == mcp.Ready})
	}
	return findings
}

func removeServer(_ context.Context, cfg config.Config, args []string) error {
	if err := cfg.RemoveServer(args[0]); err != nil {
		return usage(err)
	}
	if err := mcp.Logout(cfg.Servers()[args[0]]); err != nil {
		return err
	}
	return output("Removed " + text.Line(args[0]) + ".\n")
}

func login(ctx context.Context, cfg config.Config, args []string) error {
	server, known := cfg.Servers()[args[0]]
	if !known {
		return usagef("there is no server %q. There are: %s", args[0], cmp.Or(strings.Join(slices.Sorted(maps.Keys(cfg.MCP)), ", "), "none"))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loginPatience, fmt.Errorf("nobody signed in within %v", loginPatience))
	defer cancel()
	err := mcp.Login(ctx, server, func(address string) {
		fmt.Printf("Sign in at this address:\n%s\n", text.Line(address))
		opener := map[string]string{"darwin": "open"}[runtime.GOOS]
		_ = program.Command(context.Background(), cmp.Or(os.Getenv("BROWSER"), opener, "xdg-open"), address).Start() // the address is on screen too
	})
	if err != nil {
		return fmt.Errorf("signing in to %s: %w", args[0], err)
	}
	return output("Signed in.\n")
}
