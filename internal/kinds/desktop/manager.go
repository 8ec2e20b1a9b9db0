package desktop

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

// managerCommand returns the command line of the desktop's window manager, and prepares what it needs.
func (d *Desktop) managerCommand(ctx context.Context) ([]string, error) {
	kind := d.config.Kind
	if kind.isGNOME() {
		if err := d.installExtension(ctx); err != nil {
			return nil, err
		}
	}
	switch {
	case len(d.config.Manager) > 0:
		return d.config.Manager, nil
	case kind == Openbox:
		return []string{"openbox", "--sm-disable"}, nil
	}
	help, err := d.ask(ctx, kind.managerNeed().Name, "--help-all")
	if err != nil {
		return nil, err
	}
	return kind.mutterArgv(help, d.config.Size)
}

// mutterArgv returns the command line of mutter, or of GNOME Shell, which is built on it. It keeps to the flags
// that help lists, because mutter refuses any other, and has dropped several along with X11.
func (k Kind) mutterArgv(help, size string) ([]string, error) {
	program := k.managerNeed().Name
	listed := strings.Fields(help)
	required, optional := []string{"--x11"}, []string{"--sm-disable"}
	if k.isWayland() {
		required, optional = []string{"--headless", "--virtual-monitor", size}, []string{"--wayland", "--no-x11", "--sm-disable"}
	}
	if !slices.Contains(listed, required[0]) {
		other := map[Kind]Kind{Mutter: Wayland, Wayland: Mutter, GNOMEX11: GNOMEWayland, GNOMEWayland: GNOMEX11}[k]
		return nil, fmt.Errorf("this %s has no %s: use session = %q", program, required[0], other)
	}
	optional = slices.DeleteFunc(optional, func(flag string) bool { return !slices.Contains(listed, flag) })
	return slices.Concat([]string{program}, required, optional), nil
}

// ask runs a program of the desktop to its end, and returns its output.
func (d *Desktop) ask(ctx context.Context, argv ...string) (string, error) {
	p, err := d.spawn(argv)
	if err != nil {
		return "", err
	}
	d.daemons = d.daemons[:len(d.daemons)-1]
	defer p.End()
	select {
	case <-p.Done():
	case <-ctx.Done():
		return "", fmt.Errorf("%s does not end%s", strings.Join(argv, " "), p.logTail())
	}
	if code := p.Exit().Code; code != 0 {
		return "", fmt.Errorf("%s ended with code %d%s", strings.Join(argv, " "), code, p.logTail())
	}
	output, err := os.ReadFile(p.log)
	return string(output), err
}
