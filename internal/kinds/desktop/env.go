package desktop

import (
	"maps"
	"slices"
	"strings"
)

// baseEnv returns the variables that programs need to use the desktop. An empty value means that the variable
// must be unset.
func baseEnv(config Config) map[string]string {
	env := map[string]string{
		"XDG_RUNTIME_DIR":       config.Runtime,
		"XDG_SESSION_TYPE":      "x11",
		"GDK_BACKEND":           "x11",
		"QT_QPA_PLATFORM":       "xcb",
		"GSK_RENDERER":          "cairo", // GL in software takes seconds to start
		"LIBGL_ALWAYS_SOFTWARE": "1",
		"GIO_USE_VFS":           "local",

		"GTK_A11Y":                         "atspi",
		"QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
	}
	// If pass_env let one of these in, it would point programs at the user's own desktop.
	for _, name := range []string{
		"DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "DBUS_SESSION_BUS_ADDRESS",
		"AT_SPI_BUS_ADDRESS", "SESSION_MANAGER", "DESKTOP_STARTUP_ID", "NO_AT_BRIDGE",
	} {
		env[name] = ""
	}
	if config.Kind.isGNOME() {
		env["XDG_CURRENT_DESKTOP"] = "GNOME"
	}
	if config.Kind.isWayland() {
		env["XDG_SESSION_TYPE"] = "wayland"
		env["GDK_BACKEND"] = "wayland"
		env["QT_QPA_PLATFORM"] = "wayland"
	}
	return env
}

// daemonVars returns the variables that every desktop's daemons start with, in the form of baseEnv.
func daemonVars() map[string]string {
	// If pass_env let one of these in, mutter would send its screen to the user's own PipeWire.
	return map[string]string{"PIPEWIRE_REMOTE": "", "PIPEWIRE_RUNTIME_DIR": "", "PIPEWIRE_CORE": ""}
}

// Env returns the variables that make a program run on this desktop. An empty value means that the variable
// must be unset.
func (d *Desktop) Env() map[string]string { return maps.Clone(d.env) }

// daemonEnv returns the complete environment of the desktop's daemons.
func (d *Desktop) daemonEnv() []string {
	overrides := d.Env()
	maps.Copy(overrides, d.daemonVars)
	env := slices.DeleteFunc(slices.Clone(d.config.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := overrides[name]
		return replaced
	})
	for name, value := range overrides {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
