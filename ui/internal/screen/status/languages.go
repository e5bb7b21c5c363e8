package status

import (
	"strings"

	"github.com/cairn/cairn/tools/lsp"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
)

// Languages words the state of language servers for [Facts].
func Languages(servers []lsp.Status) string {
	var names []string
	for _, server := range servers {
		switch name := text.Line(server.Name); server.State {
		case lsp.Failed:
			names = append(names, theme.Failure.On(name+" ✗"))
		case lsp.Starting:
			names = append(names, theme.Muted.On(name+"…"))
		default:
			names = append(names, theme.Muted.On(name))
		}
	}
	return strings.Join(names, " ")
}
