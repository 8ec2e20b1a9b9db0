package desktop

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	atspi    = "org.a11y.atspi."
	rootPath = "/org/a11y/atspi/accessible/root"

	// patience is how long an application that a step does not need may take to answer.
	patience = time.Second
)

// accessibility is the connection to the accessibility bus.
type accessibility struct {
	conn    *dbus.Conn
	runtime string                  // the desktop's XDG_RUNTIME_DIR
	apps    map[string]*application // by bus name
}

// reference is how AT-SPI names an object.
type reference struct {
	Bus  string
	Path dbus.ObjectPath
}

// application is a program on the accessibility bus.
type application struct {
	root    reference
	pid     int
	name    string
	toolkit string // such as "gtk 4.8.3", in lower case
	named   bool
	silent  bool // it left the last question unanswered
}

func (app *application) String() string {
	if !app.named {
		return fmt.Sprintf("the application with pid %d", app.pid)
	}
	return app.name
}

func (app *application) isGTK4() bool { return strings.HasPrefix(app.toolkit, "gtk 4") }
func (app *application) isQt() bool   { return strings.HasPrefix(app.toolkit, "qt ") }

// blame words an application's failure to answer, or its refusal, as its fault.
func (app *application) blame(ctx context.Context, doing string, err error) error {
	switch {
	case err == nil || errors.As(err, new(*notYet)) || errors.As(err, new(*Fault)):
		return err
	case refused(err):
		return faultf("%s refused %s: %v", app, doing, err)
	case ctx.Err() != nil:
		app.silent = true
		return faultf("%s does not answer: is it frozen?", app)
	}
	return fmt.Errorf("asking %s: %w", app, err)
}

func (d *Desktop) startAccessibility(ctx context.Context) error {
	var address string
	err := d.session.Object("org.a11y.Bus", "/org/a11y/bus").CallWithContext(ctx, "org.a11y.Bus.GetAddress", 0).Store(&address)
	if err != nil {
		return fmt.Errorf("the accessibility bus (at-spi2-core) did not come up: %w", err)
	}
	conn, err := d.connect(ctx, address)
	if err != nil {
		return err
	}
	d.a11y = &accessibility{conn, d.config.Runtime, map[string]*application{}}
	_, err = d.a11y.registered(ctx)
	return err
}

func (a *accessibility) call(ctx context.Context, to reference, method string, args ...any) *dbus.Call {
	return a.conn.Object(to.Bus, to.Path).CallWithContext(ctx, atspi+method, 0, args...)
}

func (a *accessibility) get(ctx context.Context, of reference, iface, name string, into any) error {
	return getProperty(ctx, a.conn.Object(of.Bus, of.Path), atspi+iface, name, into)
}

// registered lists the applications without asking them anything.
func (a *accessibility) registered(ctx context.Context) ([]*application, error) {
	var roots []reference
	if err := a.call(ctx, reference{atspi + "Registry", rootPath}, "Accessible.GetChildren").Store(&roots); err != nil {
		return nil, fmt.Errorf("asking the accessibility registry for its applications: %w", err)
	}
	var apps []*application
	for _, root := range roots {
		app := a.apps[root.Bus]
		if app == nil {
			var pid uint32
			err := a.conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetConnectionUnixProcessID", 0, root.Bus).Store(&pid)
			if refused(err) {
				continue // it has just left
			} else if err != nil {
				return nil, err
			}
			app = &application{root: root, pid: int(pid)}
			a.apps[root.Bus] = app
		}
		apps = append(apps, app)
	}
	return apps, nil
}

// applications lists them with their names. One that does not give its name in time stays unnamed,
// so that a frozen application holds up no step that is about another.
func (a *accessibility) applications(ctx context.Context) ([]*application, error) {
	apps, err := a.registered(ctx)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var group sync.WaitGroup
	for _, app := range apps {
		if !app.named {
			group.Go(func() { _ = a.identify(ctx, app) })
		}
	}
	group.Wait()
	return apps, err
}

func (a *accessibility) identify(ctx context.Context, app *application) error {
	if app.named {
		return nil
	}
	var name, toolkit, version string
	if err := a.get(ctx, app.root, "Accessible", "Name", &name); err != nil {
		return err
	}
	for property, into := range map[string]*string{"ToolkitName": &toolkit, "Version": &version} {
		if err := a.get(ctx, app.root, "Application", property, into); err != nil && !refused(err) {
			return err
		}
	}
	app.name, app.toolkit, app.named = name, strings.ToLower(toolkit+" "+version), true
	return nil
}

// caughtUp waits until an application has done all that was due when it was called. The first
// answer may come in the same turn of its main loop as that work, so it takes a second.
func (a *accessibility) caughtUp(ctx context.Context, app *application) error {
	for range 2 {
		if err := a.call(ctx, app.root, "Accessible.GetState").Err; err != nil && !refused(err) {
			return app.blame(ctx, "", err)
		}
	}
	return nil // a refusal is an application that has quit, which may be what it was asked to do
}
