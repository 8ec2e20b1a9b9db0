package desktop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"

	"github.com/journey/journey/internal/base/result"
)

// Config describes the desktop to start.
type Config struct {
	Kind    Kind
	Size    string   // of the screen, from ParseSize
	Manager []string // a window manager or shell in place of the kind's own
	Env     []string // the box's environment
	Cwd     string
	Runtime string // XDG_RUNTIME_DIR
	Dir     string // an empty folder for sockets and logs
}

// Desktop is a running desktop. It serves one call at a time.
type Desktop struct {
	config     Config
	env        map[string]string // see Env
	daemonVars map[string]string // further variables, for the daemons alone
	daemons    []daemon          // in the order in which they started

	x             *xServer       // nil on Wayland
	remote        *remoteSession // nil on X11
	session       *dbus.Conn     // the session bus
	a11y          *accessibility
	inaccessible  []int // the pids that Tree has waited for in vain
	notifications *notificationLog
	closers       []func() error // undo what was set up; Close runs them in reverse order
}

// Start starts a desktop and waits until it is ready. Every error wraps result.ErrUnavailable.
func Start(ctx context.Context, config Config) (*Desktop, error) {
	d := &Desktop{config: config, env: baseEnv(config), daemonVars: daemonVars()}
	if err := d.start(ctx); err != nil {
		// A daemon that has exited is the likelier cause.
		if ended := d.Health(); ended != nil {
			err = ended
		}
		d.Close()
		return nil, result.Unavailable(fmt.Errorf("the %s desktop cannot start: %w", config.Kind, err))
	}
	return d, nil
}

func (d *Desktop) start(ctx context.Context) error {
	kind := d.config.Kind
	needs := kind.Needs()
	if len(d.config.Manager) > 0 {
		needs = kind.baseNeeds()
	}
	if err := checkNeeds(needs, d.config.Env); err != nil {
		return err
	}
	if err := d.startSystemBus(ctx); err != nil {
		return err
	}
	manager, err := d.managerCommand(ctx)
	if err != nil {
		return err
	}
	if !kind.isWayland() {
		if err := d.startX(ctx); err != nil {
			return err
		}
	}
	if err := d.startBus(ctx); err != nil {
		return err
	}
	wm, err := d.spawn(manager)
	if err != nil {
		return err
	}
	// Stop waiting as soon as the window manager exits.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-wm.Done():
			cancel()
		case <-ctx.Done():
		}
	}()
	if err := d.startAccessibility(ctx); err != nil {
		return err
	}
	if err := d.awaitManager(ctx); err != nil {
		return fmt.Errorf("%s is not ready: %w%s", wm.name, err, wm.logTail())
	}
	// These start after the window manager, so that a shell with its own tray or notification daemon gets the
	// bus names first.
	if err := d.serveTray(ctx); err != nil {
		return err
	}
	return d.recordNotifications(ctx)
}

func (d *Desktop) awaitManager(ctx context.Context) error {
	if d.config.Kind.isGNOME() {
		if err := d.awaitShell(ctx); err != nil {
			return err
		}
	}
	if d.x == nil {
		return d.awaitCompositor(ctx)
	}
	return d.x.withConn(ctx, func(x *xConn) error { return x.awaitManager(ctx) })
}

// Close ends every process of the desktop and removes its sockets.
func (d *Desktop) Close() {
	for _, closer := range slices.Backward(d.closers) {
		_ = closer() // the server is about to end anyway
	}
	for _, p := range slices.Backward(d.daemons) {
		p.End()
	}
	if d.x != nil {
		d.x.removeSocket()
	}
	// Killed servers and GTK 3 applications leave these sockets behind.
	entries, _ := os.ReadDir(d.config.Runtime)
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, "at-spi") || strings.HasPrefix(name, "wayland-") || strings.HasPrefix(name, "gnome-shell") {
			os.RemoveAll(filepath.Join(d.config.Runtime, name))
		}
	}
	os.RemoveAll(d.config.Dir)
	d.closers, d.daemons, d.x = nil, nil, nil
}

// ErrUnsupported marks an action or query that this kind of desktop does not support.
var ErrUnsupported = errors.New("not supported")
