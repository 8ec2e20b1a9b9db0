package desktop

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/host/process"
)

// Kind is a display server with its window manager.
type Kind string

// The kinds of desktop.
const (
	Openbox      Kind = "x11-openbox"
	Mutter       Kind = "x11-mutter"
	Wayland      Kind = "wayland"
	GNOMEX11     Kind = "gnome-x11"
	GNOMEWayland Kind = "gnome-wayland"
)

// Kinds lists the kinds of desktop, the default first.
func Kinds() []Kind { return []Kind{Openbox, Mutter, Wayland, GNOMEX11, GNOMEWayland} }

func (k Kind) isWayland() bool { return k == Wayland || k == GNOMEWayland }
func (k Kind) isGNOME() bool   { return k == GNOMEX11 || k == GNOMEWayland }

// ParseKind returns the kind with the given name. An empty name means the default.
func ParseKind(name string) (Kind, error) {
	kind := cmp.Or(Kind(name), Openbox)
	if slices.Contains(Kinds(), kind) {
		return kind, nil
	}
	return "", fmt.Errorf("%q is not a kind of desktop: give %q, %q, %q, %q or %q", name, Openbox, Mutter, Wayland, GNOMEX11, GNOMEWayland)
}

// ParseSize validates a screen size such as "1920x1080" and returns it. An empty size means the default.
func ParseSize(size string) (string, error) {
	size = cmp.Or(size, "1280x800")
	var width, height int
	_, _ = fmt.Sscanf(size, "%dx%d", &width, &height) // malformed input fails the check below
	wellFormed := size == fmt.Sprintf("%dx%d", width, height)
	inRange := min(width, height) >= 320 && max(width, height) <= 8192
	if !wellFormed || !inRange {
		return "", fmt.Errorf(`%q is not a size: give one such as "1920x1080", with sides from 320 to 8192`, size)
	}
	return size, nil
}

// Need is something that must be installed for a desktop to start.
type Need struct {
	Name    string // a program on PATH or, ending in .service, a D-Bus service file
	Package string // the Debian package that provides it
}

// Needs returns everything that must be installed for this kind of desktop.
func (k Kind) Needs() []Need { return append(k.baseNeeds(), k.managerNeed()) }

// baseNeeds returns the kind's needs other than its window manager, which a journey may replace.
func (k Kind) baseNeeds() []Need {
	needs := []Need{
		{"dbus-daemon", "dbus-daemon"},
		{"org.a11y.Bus.service", "at-spi2-core"},
		{"ca.desrt.dconf.service", "dconf-service"},
		{"gsettings", "libglib2.0-bin"},
	}
	if !k.isWayland() {
		needs = append(needs, Need{"Xvfb", "xvfb"})
	}
	switch {
	case k.isGNOME():
		// gjs runs the notification server, and Debian does not install it with the shell.
		needs = append(needs, Need{"gjs", "gjs"}, Need{shellNotifier, "gnome-shell"})
	case !k.isWayland():
		needs = append(needs, Need{"dunst", "dunst"})
	}
	return needs
}

func (k Kind) managerNeed() Need {
	switch {
	case k == Openbox:
		return Need{"openbox", "openbox"}
	case k.isGNOME():
		return Need{"gnome-shell", "gnome-shell"}
	}
	return Need{"mutter", "mutter"}
}

func (n Need) isService() bool { return strings.HasSuffix(n.Name, ".service") }

// Find returns the path of the needed file. It searches the PATH or XDG_DATA_DIRS of env.
func (n Need) Find(env []string) (path string, found bool) {
	if !n.isService() {
		path, err := process.LookPath(n.Name, env, "/")
		return path, err == nil
	}
	for _, dir := range dataDirs(env) {
		path := filepath.Join(dir, "dbus-1", "services", n.Name)
		if _, err := os.Stat(path); err == nil {
			return path, true
		}
	}
	return "", false
}

func dataDirs(env []string) []string {
	return filepath.SplitList(cmp.Or(getenv(env, "XDG_DATA_DIRS"), "/usr/local/share:/usr/share"))
}

// Check returns an error that names the packages to install if this kind of desktop cannot start with env.
func (k Kind) Check(env []string) error { return checkNeeds(k.Needs(), env) }

func checkNeeds(needs []Need, env []string) error {
	if !platform.Current().Desktops {
		return errors.New("a desktop needs Linux: use the docker, ssh or lima driver")
	}
	var names, packages []string
	for _, need := range needs {
		if _, found := need.Find(env); !found {
			names = append(names, need.Name)
			packages = append(packages, need.Package)
		}
	}
	if names == nil {
		return nil
	}
	return fmt.Errorf("missing %s: apt-get install %s", strings.Join(names, ", "), strings.Join(slices.Compact(packages), " "))
}

// getenv returns the last value that env sets for name.
func getenv(env []string, name string) (value string) {
	for _, entry := range env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}
