package files

import (
	"path/filepath"
	"strings"
)

// IsSecret reports whether a resolved path is private, or of a kind that holds credentials.
func (p Project) IsSecret(path string) bool {
	return UnderAny(p.Private, path) && !Under(p.Spill, path) || secretName(path)
}

// secretName reports whether a path is of a kind that holds credentials. It goes by name alone.
func secretName(path string) bool {
	path = strings.ToLower(path)
	for _, place := range []string{"/.ssh/", "/.aws/", "/.gnupg/", "/.kube/config/", "/.docker/config.json/"} {
		if strings.Contains(path+"/", place) {
			return true
		}
	}
	name := filepath.Base(path)
	switch filepath.Ext(name) {
	case ".example", ".sample", ".template", ".dist", ".pub":
		return false
	case ".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk",
		".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials":
		return true
	}
	for _, prefix := range []string{".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return name == "credentials.json"
}
