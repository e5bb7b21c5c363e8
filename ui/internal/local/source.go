package local

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// ErrNoSource says what a source can be.
var ErrNoSource = errors.New("name a GGUF file, or a Hugging Face repository as OWNER/NAME[:QUANT]")

// isRepository goes by the spelling alone, so that no file in the project can stand in for a repository.
func isRepository(source string) bool {
	matches, _ := regexp.MatchString(`^\w[\w.-]*/[\w.-]+(:[\w.-]+)?$`, source)
	return matches && !strings.EqualFold(filepath.Ext(source), ".gguf")
}

// Resolve returns source as it can be named from any folder: a repository as it is, a file by its full path.
func Resolve(source, project, home string) string {
	if rest, inHome := strings.CutPrefix(source, "~/"); inHome {
		return filepath.Join(home, rest)
	}
	if source == "" || isRepository(source) || filepath.IsAbs(source) {
		return source
	}
	return filepath.Join(project, source)
}

// sourceArgs returns the arguments that name a resolved source to llama-server.
func sourceArgs(source string) ([]string, error) {
	if source == "" {
		return nil, ErrNoSource
	}
	if isRepository(source) {
		return []string{"-hf", source}, nil
	}
	if info, err := os.Stat(source); err != nil {
		return nil, fmt.Errorf("%s: %w: %w", source, errors.Unwrap(err), ErrNoSource)
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file: %w", source, ErrNoSource)
	}
	return []string{"-m", source}, nil
}
