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
	atspiPrefix = "org.a11y.atspi."
	rootPath    = "/org/a11y/atspi/accessible/root"

	// replyTimeout is how long we wait for a reply from an application that the step may not need.
	replyTimeout = time.Second
)

// accessibility is the connection to the accessibility bus.
type accessibility struct {
	conn    *dbus.Conn
	runtime string                  // the desktop's XDG_RUNTIME_DIR
	apps    map[string]*application // by bus name
}

// objectRef is the address of an AT-SPI object.
type objectRef struct {
	Bus  string
	Path dbus.ObjectPath
}

// application is a program on the accessibility bus.
type application struct {
	root         objectRef
	pid          int
	name         string
	toolkit      string // such as "gtk 4.8.3", in lower case
	identified   bool   // name and toolkit have been read
	unresponsive bool   // the last request to it timed out
}

func (app *application) String() string {
	if !app.identified {
		return fmt.Sprintf("the application with pid %d", app.pid)
	}
	return app.name
}

func (app *application) isGTK3() bool  { return strings.HasPrefix(app.toolkit, "gtk 3") }
func (app *application) isGTK4() bool  { return strings.HasPrefix(app.toolkit, "gtk 4") }
func (app *application) isQt() bool    { return strings.HasPrefix(app.toolkit, "qt ") }
func (app *application) isShell() bool { return app.name == "gnome-shell" }

// wrapError turns an error reply or a timeout from the application into an *AppError. The text in doing completes
// "refused ...". It returns nil and errors that are already classified unchanged.
func (app *application) wrapError(ctx context.Context, doing string, err error) error {
	switch {
	case err == nil || errors.As(err, new(*retryError)) || errors.As(err, new(*AppError)):
		return err
	case isErrorReply(err):
		return faultf("%s refused %s: %v", app, doing, err)
	case ctx.Err() != nil:
		app.unresponsive = true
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
	_, err = d.a11y.registeredApps(ctx)
	return err
}

func (a *accessibility) call(ctx context.Context, to objectRef, method string, args ...any) *dbus.Call {
	return a.conn.Object(to.Bus, to.Path).CallWithContext(ctx, atspiPrefix+method, 0, args...)
}

func (a *accessibility) getProperty(ctx context.Context, of objectRef, iface, name string, into any) error {
	return getProperty(ctx, a.conn.Object(of.Bus, of.Path), atspiPrefix+iface, name, into)
}

// registeredApps returns the applications in the registry. It sends them no request, so a frozen one cannot
// block it.
func (a *accessibility) registeredApps(ctx context.Context) ([]*application, error) {
	var roots []objectRef
	if err := a.call(ctx, objectRef{atspiPrefix + "Registry", rootPath}, "Accessible.GetChildren").Store(&roots); err != nil {
		return nil, fmt.Errorf("asking the accessibility registry for its applications: %w", err)
	}
	var apps []*application
	for _, root := range roots {
		app := a.apps[root.Bus]
		if app == nil {
			var pid uint32
			err := a.conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetConnectionUnixProcessID", 0, root.Bus).Store(&pid)
			if isErrorReply(err) {
				continue // it has just left
			}
			if err != nil {
				return nil, err
			}
			app = &application{root: root, pid: int(pid)}
			a.apps[root.Bus] = app
		}
		apps = append(apps, app)
	}
	return apps, nil
}

// identifiedApps returns the applications with their names filled in. One that does not reply in time stays
// unnamed, so that a frozen application does not block steps on other applications.
func (a *accessibility) identifiedApps(ctx context.Context) ([]*application, error) {
	apps, err := a.registeredApps(ctx)
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	var group sync.WaitGroup
	for _, app := range apps {
		if !app.identified {
			group.Go(func() { _ = a.identify(ctx, app) })
		}
	}
	group.Wait()
	return apps, err
}

// identify reads the application's name and toolkit, unless they are known.
func (a *accessibility) identify(ctx context.Context, app *application) error {
	if app.identified {
		return nil
	}
	var name, toolkit, version string
	if err := a.getProperty(ctx, app.root, "Accessible", "Name", &name); err != nil {
		return err
	}
	for property, into := range map[string]*string{"ToolkitName": &toolkit, "Version": &version} {
		if err := a.getProperty(ctx, app.root, "Application", property, into); err != nil && !isErrorReply(err) {
			return err
		}
	}
	app.name = name
	app.toolkit = strings.ToLower(toolkit + " " + version)
	app.identified = true
	return nil
}

// awaitIdle waits until an application has finished the work that was pending at the call. It takes two round
// trips, because the first reply may come from the same main loop iteration as that work.
func (a *accessibility) awaitIdle(ctx context.Context, app *application) error {
	for range 2 {
		if err := a.call(ctx, app.root, "Accessible.GetState").Err; err != nil && !isErrorReply(err) {
			return app.wrapError(ctx, "", err)
		}
	}
	return nil // An error reply means that the application has quit, which may be what the action asked for.
}
