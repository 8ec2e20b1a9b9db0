package desktop

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/process"
)

// Config says what to start, and where.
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
	config Config
	env    map[string]string
	parts  []part

	x        *xServer // nil on Wayland
	remote   *remoteSession
	session  *dbus.Conn
	a11y     *accessibility
	notified *notificationLog
	closers  []func() error
}

// part is one of the processes that the desktop is made of.
type part struct {
	name, log string
	*process.Process
}

// Start brings a desktop up and waits until it is healthy. Every error is result.ErrUnavailable.
func Start(ctx context.Context, config Config) (*Desktop, error) {
	d := &Desktop{config: config, env: environment(config)}
	if err := d.start(ctx); err != nil {
		if ended := d.Health(); ended != nil {
			err = ended
		}
		d.Close()
		return nil, result.Unavailable(fmt.Errorf("the %s desktop cannot start: %w", config.Kind, err))
	}
	return d, nil
}

func (d *Desktop) start(ctx context.Context) error {
	kind, manager := d.config.Kind, d.config.Manager
	needs := kind.services()
	if len(manager) == 0 {
		needs, manager = kind.Needs(), kind.managerArgv(d.config.Size)
	}
	if err := checkNeeds(needs, d.config.Env); err != nil {
		return err
	}
	if kind != Wayland {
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
	if kind == Wayland {
		err = d.awaitCompositor(ctx)
	} else {
		err = d.x.with(ctx, func(x *xConn) error { return x.awaitManager(ctx) })
	}
	if err != nil {
		return fmt.Errorf("%s is not ready: %w%s", wm.name, err, wm.lastWords())
	}
	// After the window manager, so that a shell with a tray or notifications of its own keeps them.
	if err := d.serveTray(); err != nil {
		return err
	}
	return d.recordNotifications(ctx)
}

// environment is what a program needs to find the desktop. An empty value is a variable to remove.
func environment(config Config) map[string]string {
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
	// Each of these leads to the user's own desktop, where pass_env has let it in.
	for _, name := range []string{
		"DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "DBUS_SESSION_BUS_ADDRESS",
		"AT_SPI_BUS_ADDRESS", "SESSION_MANAGER", "DESKTOP_STARTUP_ID", "NO_AT_BRIDGE",
	} {
		env[name] = ""
	}
	if config.Kind == Wayland {
		env["XDG_SESSION_TYPE"], env["GDK_BACKEND"], env["QT_QPA_PLATFORM"] = "wayland", "wayland", "wayland"
	}
	return env
}

// Env gives the variables that put a program inside the desktop. An empty value is one to remove.
func (d *Desktop) Env() map[string]string { return maps.Clone(d.env) }

// environ is the whole environment of the desktop's own processes.
func (d *Desktop) environ() []string {
	own := d.Env()
	// mutter would otherwise talk to the host's login and colour managers.
	own["DBUS_SYSTEM_BUS_ADDRESS"] = busAddress(filepath.Join(d.config.Dir, "no-system-bus"))
	env := slices.DeleteFunc(slices.Clone(d.config.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := own[name]
		return replaced
	})
	for name, value := range own {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (d *Desktop) spawn(argv []string, extra ...*os.File) (part, error) {
	name := filepath.Base(argv[0])
	log, err := os.CreateTemp(d.config.Dir, name+"-*.log")
	if err != nil {
		return part{}, err
	}
	defer log.Close()
	started, err := process.Start(process.Spec{
		Argv: argv, Env: d.environ(), Dir: d.config.Cwd, Stdout: log, Stderr: log, ExtraFiles: extra,
	})
	if err != nil {
		return part{}, err
	}
	p := part{name, log.Name(), started}
	d.parts = append(d.parts, p)
	return p, nil
}

// spawnReady starts a server that writes a line to descriptor 3 once it listens.
func (d *Desktop) spawnReady(ctx context.Context, argv ...string) error {
	ready, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	p, err := d.spawn(argv, theirs)
	theirs.Close()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { ready.Close() })()
	var line string
	if _, err := fmt.Fscanln(ready, &line); err != nil {
		p.End()
		d.parts = d.parts[:len(d.parts)-1]
		return fmt.Errorf("%s did not come up%s", p.name, p.lastWords())
	}
	return nil
}

// lastWords gives the end of the part's log, set off to follow a message.
func (p part) lastWords() string {
	log, _ := os.ReadFile(p.log)
	lines := strings.FieldsFunc(string(log), func(r rune) bool { return r == '\n' })
	if len(lines) == 0 {
		return ""
	}
	return "; it said:\n  " + strings.Join(lines[max(0, len(lines)-8):], "\n  ")
}

// Health names the first part of the desktop that has ended, if one has.
func (d *Desktop) Health() error {
	for _, p := range d.parts {
		select {
		case <-p.Done():
			return fmt.Errorf("%s ended with code %d%s", p.name, p.Exit().Code, p.lastWords())
		default:
		}
	}
	return nil
}

// Close ends every process of the desktop and removes its sockets.
func (d *Desktop) Close() {
	for _, closer := range d.closers {
		_ = closer() // a connection to a server that is about to end
	}
	for _, p := range slices.Backward(d.parts) {
		p.End()
	}
	if d.x != nil {
		d.x.removeSocket()
	}
	// A server that had to be killed leaves these, and so does any GTK 3 application.
	entries, _ := os.ReadDir(d.config.Runtime)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "at-spi") || strings.HasPrefix(name, "wayland-") {
			os.RemoveAll(filepath.Join(d.config.Runtime, name))
		}
	}
	os.RemoveAll(d.config.Dir)
	d.closers, d.parts, d.x = nil, nil, nil
}

// ErrUnsupported marks an action or oracle that this kind of desktop cannot give.
var ErrUnsupported = errors.New("not supported")

// onX runs do on a connection to the X server, or says that what needs one.
func (d *Desktop) onX(ctx context.Context, what string, do func(*xConn) error) error {
	if d.x == nil {
		return fmt.Errorf("%s is %w on the %s desktop, which shows no client the screen or where things are on it: use %s or %s",
			what, ErrUnsupported, Wayland, Openbox, Mutter)
	}
	return d.x.with(ctx, do)
}
