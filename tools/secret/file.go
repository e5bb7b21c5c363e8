package secret

import (
	"path/filepath"
	"slices"
	"strings"
)

// logins are the files in which programs keep what signs the user in, from the home folder.
var logins = strings.Fields(`.netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .vault-token .kube/config .docker/config.json
	.aws/credentials .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json .cache/huggingface/token
	.config/git/credentials .config/gh/hosts.yml .config/glab-cli/config.yml .config/gcloud/application_default_credentials.json
	.config/github-copilot/apps.json .claude/.credentials.json .codex/auth.json .local/share/opencode/auth.json
	.gemini/oauth_creds.json .qwen/oauth_creds.json .pi/agent/auth.json`)

// mixed are the files in the home folder that have keys among other settings.
var mixed = strings.Fields(`.claude/settings.json .codex/config.toml .config/opencode/opencode.json .config/crush/crush.json
	.gradle/gradle.properties .yarnrc.yml .cursor/mcp.json .gemini/settings.json .qwen/settings.json`)

// mixedInProject are their like in a project.
var mixedInProject = strings.Fields(`.claude/settings.json .claude/settings.local.json .mcp.json .cursor/mcp.json .vscode/mcp.json opencode.json .cairn/config.toml`)

// IsFile reports whether a path is of a kind that holds credentials. It goes by name alone.
func IsFile(path string) bool {
	path = "/" + strings.ToLower(filepath.ToSlash(path))
	for _, folder := range []string{"/.ssh/", "/.aws/", "/.gnupg/"} {
		if strings.Contains(path+"/", folder) {
			return true
		}
	}
	name := filepath.Base(path)
	kind := filepath.Ext(name)
	switch kind {
	case ".example", ".sample", ".template", ".dist", ".pub":
		return false
	case ".env", ".envrc", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfvars", ".tfstate":
		return true
	case ".json", ".yaml", ".yml", ".toml", ".ini", ".properties":
		stem := strings.TrimPrefix(strings.TrimSuffix(name, kind), ".")
		if slices.Contains([]string{"secrets", "secret", "credentials"}, stem) || strings.HasSuffix(stem, ".tfvars") {
			return true
		}
	}
	for _, start := range []string{".env.", ".env-", ".env_", ".dev.vars", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
		if strings.HasPrefix(name, start) {
			return true
		}
	}
	return name == ".secrets" || slices.ContainsFunc(logins, func(login string) bool {
		folder, found := strings.CutSuffix(path, login)
		return found && strings.HasSuffix(folder, "/")
	})
}
