package captures

import "github.com/bmatcuk/doublestar/v4"

// credentialFiles are where well-known programs keep credentials, as globs under a box's root.
var credentialFiles = []string{
	// Coding agents.
	"**/.credentials.json",
	"home/.claude.json.{backup*,bak,tmp*}",
	"home/.claude/backups",
	"**/.codex/auth.json",
	"**/.gemini/{oauth_creds.json,google_accounts.json,mcp-oauth-tokens.json,.env}",
	"**/.pi/agent/auth.json",
	"home/.qwen/oauth_creds.json",
	"home/.hermes/{auth.json,.env}",
	"home/.local/share/opencode/auth.json",
	"home/.config/github-copilot/{apps,hosts}.json",
	"home/.cache/huggingface/{token,stored_tokens}",
	"home/.huggingface/token",
	// Version control and shells.
	"**/{.netrc,.git-credentials}",
	"home/.config/git/credentials",
	"home/.config/gh/hosts.yml",
	"home/.config/glab-cli/config.yml",
	"home/{.ssh,.gnupg,.local/share/keyrings}",
	// Clouds, registries and databases.
	"**/.aws/{credentials,sso,cli/cache}",
	"home/{.azure,.config/gcloud,.kube/config,.docker/config.json,.vault-token}",
	"home/{.npmrc,.pypirc,.cargo/credentials,.cargo/credentials.toml,.gem/credentials,.terraform.d/credentials.tfrc.json}",
	"home/{.pgpass,.my.cnf,.env}",
}

// matchesAny reports whether one of the globs matches the path rel.
func matchesAny(globs []string, rel string) bool {
	for _, glob := range globs {
		if doublestar.MatchUnvalidated(glob, rel) {
			return true
		}
	}
	return false
}
