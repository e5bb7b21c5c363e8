package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/cairn/cairn/tools/mcp"
	"github.com/cairn/cairn/tools/sys"
	"github.com/cairn/cairn/ui/internal/textfile"
)

// Servers returns the MCP servers. Their tokens are beside the config, because the sandbox hides that folder.
func (c Config) Servers() map[string]mcp.Server {
	servers := map[string]mcp.Server{}
	for name, server := range c.MCP {
		server.TokenDir = filepath.Join(c.ConfigDir, "oauth")
		servers[name] = server
	}
	return servers
}

func (c Config) noteServers(path string, layer Settings) {
	for name := range layer.MCP {
		c.ServerFiles[name] = path
	}
}

// AddServer puts a table at the end of the user's config.
func (p Places) AddServer(name string, server mcp.Server) error {
	return p.editUserFile(func(text string, want *Settings) (string, error) {
		if _, taken := want.MCP[name]; taken {
			return "", fmt.Errorf("%s has a server %s already: remove that first", p.UserFile(), name)
		}
		table, err := toml.Marshal(map[string]any{"mcp": map[string]mcp.Server{name: server}})
		if err != nil {
			return "", err
		}
		added, err := parse("", string(table))
		maps.Copy(want.MCP, added.MCP)
		return strings.TrimLeft(strings.TrimRight(text, "\n")+"\n\n", "\n") + strings.TrimPrefix(string(table), "[mcp]\n"), err
	})
}

// RemoveServer takes a server's tables out of the user's config, and leaves the rest as it is written.
func (p Places) RemoveServer(name string) error {
	return p.editUserFile(func(text string, want *Settings) (string, error) {
		if _, has := want.MCP[name]; !has {
			return "", fmt.Errorf("%s has no server %s. See where it is from with: cairn mcp list", p.UserFile(), name)
		}
		delete(want.MCP, name)
		var kept, comments strings.Builder // comments go with the table that follows them
		inside := false
		for line := range strings.Lines(text) {
			trimmed := strings.TrimSpace(line)
			if inside && (trimmed == "" || trimmed[0] == '#') {
				comments.WriteString(line)
				continue
			}
			var header map[string]any
			if strings.HasPrefix(trimmed, "[") && toml.Unmarshal([]byte(line), &header) == nil {
				servers, _ := header["mcp"].(map[string]any)
				inside = servers[name] != nil
			}
			if !inside {
				kept.WriteString(strings.TrimLeft(comments.String(), "\n") + line)
			}
			comments.Reset()
		}
		return kept.String() + strings.TrimLeft(comments.String(), "\n"), nil
	})
}

// editUserFile stores the text that edit returns, but only if it means what edit has left in want.
func (p Places) editUserFile(edit func(text string, want *Settings) (string, error)) error {
	path := p.UserFile()
	unlock, err := lockFolder(p.ConfigDir)
	if err != nil {
		return err
	}
	defer unlock()
	text, err := textfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	want, err := parse(path, text)
	if err != nil {
		return err
	}
	want.MCP = maps.Collect(maps.All(want.MCP))
	if text, err = edit(text, &want); err != nil {
		return err
	}
	got, err := parse(path, text)
	got.MCP = maps.Collect(maps.All(got.MCP))
	if err != nil || !reflect.DeepEqual(got, want) {
		return fmt.Errorf("%s does not have its servers as [mcp.NAME] tables, so change it by hand", path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if old, _ := os.ReadFile(path); strings.Contains(string(old), "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return sys.Replace(path, []byte(text))
}
