package lsp

import (
	"os"
	"path/filepath"
)

// setting answers a server that asks for a section of the editor's settings. pyright finds
// a project's packages only if it is told which Python has them.
func (p *Pool) setting(section string) any {
	if section != "python" || os.Getenv("VIRTUAL_ENV") != "" { // an active environment is on the PATH
		return nil
	}
	for _, name := range []string{".venv", "venv", "env", ".env"} {
		if _, err := os.Stat(filepath.Join(p.root, name, "pyvenv.cfg")); err == nil {
			return object{"pythonPath": filepath.Join(p.root, name, "bin", "python")}
		}
	}
	return nil
}
