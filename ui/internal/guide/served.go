package guide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/mcp"
)

// ServedPrompt returns the command, /SERVER:NAME, for an MCP server's prompt. Claude Code's spelling works too.
func ServedPrompt(p mcp.Prompt) Prompt {
	command := Prompt{Name: oneWord(p.Server + ":" + p.Name), Path: "MCP server " + p.Server, Description: p.Description, Served: &p}
	command.aliases = []string{oneWord("mcp__" + p.Server + "__" + p.Name)}
	for _, name := range p.Arguments {
		command.Description += " [" + name + "]"
	}
	return command
}

// ServedArguments gives the typed words to the arguments in order, or as NAME=VALUE. The last takes all that are left.
func (p Prompt) ServedArguments(typed string) (map[string]string, error) {
	arguments, open := map[string]string{}, slices.Clone(p.Served.Arguments)
	var rest []string
	for _, word := range Words(typed) {
		if name, value, named := strings.Cut(word, "="); named && slices.Contains(open, name) {
			arguments[name], open = value, slices.DeleteFunc(open, func(other string) bool { return other == name })
		} else {
			rest = append(rest, word)
		}
	}
	if len(open) == 0 && len(rest) > 0 {
		return nil, fmt.Errorf("/%s has no argument for %.40q", p.Name, strings.Join(rest, " "))
	}
	for i, word := range rest {
		name := open[min(i, len(open)-1)]
		arguments[name] = strings.TrimSpace(arguments[name] + " " + word)
	}
	for _, name := range p.Served.Required {
		if arguments[name] == "" {
			return nil, fmt.Errorf("/%s needs its argument %s", p.Name, name)
		}
	}
	return arguments, nil
}
