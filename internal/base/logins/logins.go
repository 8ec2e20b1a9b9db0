// Package logins knows where well-known programs keep their credentials. Captures leave those files out, and the sandbox hides them.
package logins

import (
	"slices"
	"strings"
)

// files are globs under a box's root.
var files = []string{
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

// InBox returns the files and folders as globs under a box's root.
func InBox() []string { return slices.Clone(files) }

// InHome returns them as globs that start with ~/. A file that may be anywhere in a box is
// looked for only in the home itself and in its dot folders, since a real home is too large to search.
func InHome() (globs []string) {
	for _, glob := range files {
		if rest, anywhere := strings.CutPrefix(glob, "**/"); anywhere {
			globs = append(globs, "~/"+rest, "~/.*/"+rest)
		} else {
			globs = append(globs, "~/"+strings.TrimPrefix(glob, "home/"))
		}
	}
	return globs
}
