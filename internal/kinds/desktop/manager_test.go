package desktop

import (
	"strings"
	"testing"
)

func TestMutterGetsOnlyTheFlagsThatItLists(t *testing.T) {
	const (
		v50 = "--wayland --no-x11 --headless --virtual-monitor"
		v49 = v50 + " --x11"
		v43 = v49 + " --sm-disable"
	)
	for _, c := range []struct {
		kind       Kind
		help, want string
	}{
		{Mutter, v43, "mutter --x11 --sm-disable"},
		{Mutter, v49, "mutter --x11"},
		{Mutter, v50, `this mutter has no --x11: use session = "wayland"`},
		{GNOMEX11, v50, `this gnome-shell has no --x11: use session = "gnome-wayland"`},
		{Wayland, v43, "mutter --headless --virtual-monitor 800x600 --wayland --no-x11 --sm-disable"},
		{GNOMEWayland, v50, "gnome-shell --headless --virtual-monitor 800x600 --wayland --no-x11"},
	} {
		argv, err := c.kind.mutterArgv(c.help, "800x600")
		got := strings.Join(argv, " ")
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s with %s:\n got %s\nwant %s", c.kind, c.help, got, c.want)
		}
	}
}
