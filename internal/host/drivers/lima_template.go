package drivers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/paths"
)

// template returns the URL or the absolute path of the template for image.
func (l *lima) template(image string) string {
	locator := cmp.Or(image, l.config.Template, "template://default")
	if strings.Contains(locator, ":") {
		return locator
	}
	return paths.Resolve(l.repoRoot, locator)
}

// Platform covers all that Lima makes of the template: its bases, its images and the user's defaults.
// A name is not enough, since template://default is another system after an upgrade of Lima.
func (l *lima) Platform(ctx context.Context, image string) (string, error) {
	if image == "" && l.config.Instance != "" {
		return Lima + " " + l.config.Instance, nil
	}
	return l.platforms.Get(ctx, image, func() (string, error) {
		filled, err := limactl.run(ctx, "template", "copy", "--fill", l.template(image), "-")
		if message, ok := errors.AsType[toolError](err); ok && oldLima().MatchString(string(message)) {
			filled, err = l.ownText(image)
		}
		if err != nil {
			return "", fmt.Errorf("reading Lima's template: %w", err)
		}
		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(filled)))
		return strings.Join(slices.Concat([]string{Lima, runtime.GOARCH, digest}, l.config.Options), " "), nil
	})
}

// oldLima matches what a Lima before 1.1 says, which cannot fill in a template.
var oldLima = lazy.Regexp(`unknown (command|flag)`)

// ownText returns the text of a template that is a file, and the URL of any other.
func (l *lima) ownText(image string) (string, error) {
	locator := l.template(image)
	if !filepath.IsAbs(locator) {
		return locator, nil
	}
	text, err := os.ReadFile(locator)
	return string(text), err
}

// settings returns the yq expression for `limactl create --set`. It sets our label,
// and replaces the template's mounts, which would expose the host's home.
func (l *lima) settings(spec Spec) (string, error) {
	type mount struct {
		Location   string `json:"location"`
		MountPoint string `json:"mountPoint"`
		Writable   bool   `json:"writable"`
	}
	mounts := []mount{}
	for _, m := range spec.Mounts {
		mounts = append(mounts, mount{Location: m.From, MountPoint: m.To, Writable: m.Writable})
	}
	var list strings.Builder
	encoder := json.NewEncoder(&list)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(mounts); err != nil {
		return "", err
	}
	settings := fmt.Sprintf(`.message = %q | .mounts = %s`, l.label().withRun(spec.Run), strings.TrimSpace(list.String()))
	if spec.Lab != "" {
		settings += ` | .networks = [{"lima":"user-v2"}]`
	}
	// No template can take away the mounts of the user's own files. Only Lima's plain mode drops them.
	file, err := fileWithMounts()
	switch {
	case file == "":
		return settings, err
	case len(mounts) > 0:
		return "", fmt.Errorf("a lab with mounts would also get those of %s: move them into the templates that need them, or set LIMA_HOME to another folder", file)
	}
	l.toldOfPlain.Do(func() {
		l.notice("to hide the mounts of " + file + ", machines start in Lima's plain mode, which has no containerd and forwards no ports")
	})
	return settings + " | .plain = true", nil
}

// fileWithMounts returns the first of the user's files that add mounts to every machine, or "".
func fileWithMounts() (string, error) {
	home, _ := os.UserHomeDir() // without one, limactl says what is wrong
	dir := cmp.Or(os.Getenv("LIMA_HOME"), filepath.Join(home, ".lima"))
	for _, name := range []string{"default.yaml", "override.yaml"} {
		path := filepath.Join(dir, "_config", name)
		text, _ := os.ReadFile(path) // most users have neither
		var config struct{ Mounts []any }
		if err := yaml.Unmarshal(text, &config); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		if len(config.Mounts) > 0 {
			return path, nil
		}
	}
	return "", nil
}
