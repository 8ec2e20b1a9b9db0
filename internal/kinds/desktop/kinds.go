// Package desktop runs a private Linux desktop, acts on its applications, and
// reads their state from outside them.
//
// A desktop is a display server, a window manager, a session bus and an
// accessibility bus that share nothing with the user's own. Elements are found
// and read through AT-SPI. Real input goes through XTEST on X11, and through
// mutter's remote desktop interface on Wayland.
//
// An error of type *Fault is the doing of an application. Any other is the desktop's.
package desktop

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/journey/journey/internal/host/process"
)

// Kind is a display server with its window manager.
type Kind string

// The kinds of desktop.
const (
	Openbox Kind = "x11-openbox"
	Mutter  Kind = "x11-mutter"
	Wayland Kind = "wayland"
)

// Kinds lists the kinds of desktop, the default first.
func Kinds() []Kind { return []Kind{Openbox, Mutter, Wayland} }

// ParseKind reads a kind's name. None is the default.
func ParseKind(name string) (Kind, error) {
	if kind := cmp.Or(Kind(name), Openbox); slices.Contains(Kinds(), kind) {
		return kind, nil
	}
	return "", fmt.Errorf("%q is not a kind of desktop: give %q, %q or %q", name, Openbox, Mutter, Wayland)
}

// ParseSize checks the size of a screen. None is the default.
func ParseSize(size string) (string, error) {
	size = cmp.Or(size, "1280x800")
	var width, height int
	_, _ = fmt.Sscanf(size, "%dx%d", &width, &height) // what it cannot read fails below
	if size != fmt.Sprintf("%dx%d", width, height) || min(width, height) < 320 || max(width, height) > 8192 {
		return "", fmt.Errorf(`%q is not a size: give one such as "1920x1080", with sides from 320 to 8192`, size)
	}
	return size, nil
}

// Need is something that must be installed for a desktop to start.
type Need struct {
	Name    string // a program on PATH or, ending in .service, a D-Bus service file
	Package string // Debian's
}

// Needs lists what a kind of desktop is made of.
func (k Kind) Needs() []Need { return append(k.services(), k.manager()) }

// services is all that a kind needs but its window manager, which a journey may replace.
func (k Kind) services() []Need {
	needs := []Need{
		{"dbus-daemon", "dbus-daemon"},
		{"org.a11y.Bus.service", "at-spi2-core"},
		{"ca.desrt.dconf.service", "dconf-service"},
		{"gsettings", "libglib2.0-bin"},
	}
	if k != Wayland {
		needs = append(needs, Need{"Xvfb", "xvfb"}, Need{"dunst", "dunst"})
	}
	return needs
}

func (k Kind) manager() Need {
	if k == Openbox {
		return Need{"openbox", "openbox"}
	}
	return Need{"mutter", "mutter"}
}

// managerArgv starts the kind's own window manager.
func (k Kind) managerArgv(size string) []string {
	switch k {
	case Mutter:
		return []string{"mutter", "--x11", "--sm-disable"}
	case Wayland:
		return []string{"mutter", "--headless", "--wayland", "--no-x11", "--sm-disable", "--virtual-monitor", size}
	default:
		return []string{"openbox", "--sm-disable"}
	}
}

func (n Need) isService() bool { return strings.HasSuffix(n.Name, ".service") }

// Find gives the file that meets the need, going by the PATH and XDG_DATA_DIRS of env.
func (n Need) Find(env []string) (path string, found bool) {
	if !n.isService() {
		path, err := process.LookPath(n.Name, env, "/")
		return path, err == nil
	}
	dirs := filepath.SplitList(getenv(env, "XDG_DATA_DIRS"))
	if len(dirs) == 0 {
		dirs = []string{"/usr/local/share", "/usr/share"}
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, "dbus-1", "services", n.Name)
		if _, err := os.Stat(path); err == nil {
			return path, true
		}
	}
	return "", false
}

// Check says why this kind of desktop cannot start with env, naming the packages to install.
func (k Kind) Check(env []string) error { return checkNeeds(k.Needs(), env) }

func checkNeeds(needs []Need, env []string) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("a desktop needs Linux, and this is %s: use the docker, ssh or lima driver", runtime.GOOS)
	}
	var names, packages []string
	for _, need := range needs {
		if _, found := need.Find(env); !found {
			names, packages = append(names, need.Name), append(packages, need.Package)
		}
	}
	if names == nil {
		return nil
	}
	return fmt.Errorf("missing %s: apt-get install %s", strings.Join(names, ", "), strings.Join(packages, " "))
}

func getenv(env []string, name string) (value string) {
	for _, entry := range env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}
