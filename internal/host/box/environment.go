package box

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/lang/keys"
)

// BasePath returns the PATH of a box, without the product's stage in front.
func BasePath() string {
	if path := os.Getenv("PATH"); path != "" {
		return path
	}
	return "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
}

// environment returns the built-in variables of a box, overridden by extra. PATH is the only one taken from the host.
func environment(p Paths, extra map[string]string) map[string]string {
	env := map[string]string{
		"PATH":            BasePath(),
		"LANG":            platform.Locale(),
		"TZ":              "UTC",
		"JOURNEY_BOX_ID":  p.ID,
		"HOME":            p.Home,
		"TMPDIR":          p.Tmp,
		"XDG_CONFIG_HOME": p.Home + "/.config",
		"XDG_CACHE_HOME":  p.Home + "/.cache",
		"XDG_DATA_HOME":   p.Home + "/.local/share",
		"XDG_STATE_HOME":  p.Home + "/.local/state",
		"XDG_RUNTIME_DIR": p.Runtime,
		// After a commit git may repack in the background, which outlives the step and changes the files under it.
		// This is the variable behind `git -c`, so a file's own GIT_CONFIG_COUNT still applies.
		"GIT_CONFIG_PARAMETERS": "'maintenance.auto=false'",
	}
	if p.Home == p.Project {
		// This is Spec.GuestHome, where programs must find the user's own folders.
		maps.DeleteFunc(env, func(name, _ string) bool { return name == "TMPDIR" || strings.HasSuffix(name, "_HOME") })
	}
	maps.Copy(env, extra)
	if p.Stage != "" {
		env["PATH"] = p.Stage + ":" + env["PATH"]
	}
	return env
}

// withGuestEnv returns spec.Env with the variables of this process that spec.GuestEnv names.
// They replace nothing that isolates the box, so a glob cannot undo that.
func withGuestEnv(p Paths, spec Spec) map[string]string {
	if len(spec.GuestEnv) == 0 {
		return spec.Env
	}
	builtin := environment(p, nil)
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		_, isBuiltin := builtin[name]
		isolates := isBuiltin && name != "LANG" && name != "TZ" || strings.HasPrefix(name, "JOURNEY_")
		for _, pattern := range spec.GuestEnv {
			if matches, _ := path.Match(pattern, name); matches && !isolates { // the catalogue has refused a malformed pattern
				env[name] = value
			}
		}
	}
	maps.Copy(env, spec.Env)
	return env
}

// Environ returns the box's environment, overridden by extra, as sorted name=value pairs.
func (b *Box) Environ(extra map[string]string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(extra) > 0 {
		merged := maps.Clone(b.env)
		maps.Copy(merged, extra)
		return sortedPairs(merged)
	}
	if b.environ == nil {
		b.environ = sortedPairs(b.env)
	}
	return slices.Clone(b.environ)
}

func sortedPairs(env map[string]string) []string {
	list := make([]string, 0, len(env))
	for name, value := range env {
		if value != keys.Unset {
			list = append(list, name+"="+value)
		}
	}
	slices.Sort(list)
	return list
}

// Getenv returns the value of a variable in the box's environment.
func (b *Box) Getenv(name string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.env[name] == keys.Unset {
		return ""
	}
	return b.env[name]
}

// Setenv sets a variable for the steps that follow.
func (b *Box) Setenv(name, value string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.env[name] = value
	b.environ = nil
}

// Configure resets the environment to the built-in one, overridden by Spec.Env and then by env.
// The stage stays first on PATH.
func (b *Box) Configure(env map[string]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	merged := map[string]string{}
	maps.Copy(merged, b.spec.Env)
	maps.Copy(merged, env)
	b.env = environment(b.Paths, merged)
	b.environ = nil
}

// Unsetenv removes a variable for the steps that follow.
func (b *Box) Unsetenv(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.env, name)
	b.environ = nil
}
