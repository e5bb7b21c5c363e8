package files

import "github.com/cairn/cairn/tools/secret"

// IsSecret reports whether a resolved path is private, or of a kind that holds credentials.
func (p Project) IsSecret(path string) bool {
	return UnderAny(p.Private, path) && !Under(p.Spill, path) || secret.IsFile(path)
}
