package box

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/secrets"
)

// BasePath is the PATH of a box, before its stage.
func BasePath() string {
	if path := os.Getenv("PATH"); path != "" {
		return path
	}
	return "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
}

func environment(p Paths, extra map[string]string) map[string]string {
	env := map[string]string{
		"PATH":            BasePath(),
		"LANG":            "C.UTF-8",
		"TZ":              "UTC",
		"JOURNEY_BOX_ID":  p.ID,
		"HOME":            p.Home,
		"TMPDIR":          p.Tmp,
		"XDG_CONFIG_HOME": p.Home + "/.config",
		"XDG_CACHE_HOME":  p.Home + "/.cache",
		"XDG_DATA_HOME":   p.Home + "/.local/share",
		"XDG_STATE_HOME":  p.Home + "/.local/state",
		"XDG_RUNTIME_DIR": p.Runtime,
	}
	if p.Home == p.Project { // a guest's own home is used as its user has it
		maps.DeleteFunc(env, func(name, _ string) bool { return name == "TMPDIR" || strings.HasSuffix(name, "_HOME") })
	}
	maps.Copy(env, extra)
	if p.Stage != "" {
		env["PATH"] = p.Stage + ":" + env["PATH"]
	}
	return env
}

// Environ gives the box's environment with extra over it.
func (b *Box) Environ(extra map[string]string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(extra) > 0 {
		merged := maps.Clone(b.env)
		maps.Copy(merged, extra)
		return flatten(merged)
	}
	if b.environ == nil {
		b.environ = flatten(b.env)
	}
	return slices.Clone(b.environ)
}

func flatten(env map[string]string) []string {
	list := make([]string, 0, len(env))
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	slices.Sort(list)
	return list
}

// Getenv reads the box's environment.
func (b *Box) Getenv(name string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.env[name]
}

// Setenv sets a variable for the steps that follow.
func (b *Box) Setenv(name, value string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.env[name], b.environ = value, nil
}

// Configure puts the variables that the files name over the box's environment. The stage stays first on PATH.
func (b *Box) Configure(env map[string]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	merged := map[string]string{}
	maps.Copy(merged, b.spec.Env)
	maps.Copy(merged, env)
	b.env, b.environ = environment(b.Paths, merged), nil
}

// SetSecrets tells the box the secrets that the row holds so far.
func (b *Box) SetSecrets(values map[string]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(values) > 0 && !maps.Equal(values, b.secrets.Values()) {
		b.secrets = secrets.FromValues(values)
	}
}

// Mask hides the row's secrets. The runner masks all that it is given, so a
// kind needs this only before it shortens text, which could cut a secret in two.
func (b *Box) Mask(text string) string {
	b.mu.Lock()
	set := b.secrets
	b.mu.Unlock()
	return set.MaskOutput(text)
}

// HasSecrets says whether the row holds any, for evidence that cannot be masked.
func (b *Box) HasSecrets() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.secrets.Empty()
}

// Unsetenv removes a variable for the steps that follow.
func (b *Box) Unsetenv(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.env, name)
	b.environ = nil
}
