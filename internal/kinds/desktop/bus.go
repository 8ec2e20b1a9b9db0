package desktop

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"

	"github.com/godbus/dbus/v5"

	"github.com/journey/journey/internal/base/shellword"
)

// busConfig names no standard service folder, so the bus starts nothing of the
// host's session: no portal, keyring or file system daemon.
const busConfig = `<busconfig>
  <type>session</type>
  <listen>%s</listen>
  <auth>EXTERNAL</auth>
  <servicedir>%s</servicedir>
  <policy context="default">
    <allow send_destination="*" eavesdrop="true"/>
    <allow eavesdrop="true"/>
    <allow own="*"/>
  </policy>
  <limit name="service_start_timeout">120000</limit>
  <limit name="max_replies_per_connection">50000</limit>
  <limit name="max_match_rules_per_connection">50000</limit>
</busconfig>
`

func busAddress(socket string) string { return "unix:path=" + dbus.EscapeBusAddressValue(socket) }

// startBus starts the private session bus and connects to it.
func (d *Desktop) startBus(ctx context.Context) error {
	address := busAddress(filepath.Join(d.config.Dir, "bus"))
	d.env["DBUS_SESSION_BUS_ADDRESS"] = address
	if err := d.writeServices(filepath.Join(d.config.Dir, "bus-services")); err != nil {
		return err
	}
	err := d.spawnBus(ctx, "bus")
	if err == nil {
		d.session, err = d.connect(ctx, address)
	}
	return err
}

// startSystemBus keeps the desktop from the host's login, power and colour managers, unless the box names a
// system bus of its own. A shell ends if it cannot connect, so it gets a bus with nothing on it.
func (d *Desktop) startSystemBus(ctx context.Context) error {
	const variable, name = "DBUS_SYSTEM_BUS_ADDRESS", "system"
	if getenv(d.config.Env, variable) != "" {
		return nil
	}
	d.daemonVars[variable] = busAddress(filepath.Join(d.config.Dir, name))
	if !d.config.Kind.isGNOME() && len(d.config.Manager) == 0 {
		return nil
	}
	return d.spawnBus(ctx, name)
}

// spawnBus starts a bus on the socket name in the desktop's folder. It may start the services in name-services.
func (d *Desktop) spawnBus(ctx context.Context, name string) error {
	socket := filepath.Join(d.config.Dir, name)
	config := fmt.Appendf(nil, busConfig, busAddress(socket), html.EscapeString(socket+"-services"))
	if err := os.WriteFile(socket+".conf", config, 0o600); err != nil {
		return err
	}
	return d.spawnReady(ctx, "dbus-daemon", "--config-file", socket+".conf", "--nofork", "--nosyslog", "--print-address=3")
}

// writeServices fills dir with the service files of the programs that the bus may start on demand.
func (d *Desktop) writeServices(dir string) error {
	err := os.MkdirAll(dir, 0o700)
	for _, need := range d.config.Kind.baseNeeds() {
		path, _ := need.Find(d.config.Env)
		switch {
		case need.isService():
			err = errors.Join(err, os.Symlink(path, filepath.Join(dir, need.Name)))
		case need.Name == "dunst":
			service := serviceFile(notificationsName, path)
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, notificationsName+".service"), service, 0o600))
		}
	}
	return err
}

// serviceFile returns the text of a file that makes the bus start program when name is asked for.
func serviceFile(name, program string) []byte {
	// The bus decodes backslash escapes before it splits the command as a shell would. It ignores a file with
	// an escape that it does not know.
	command := strings.ReplaceAll(shellword.Quote(program), `\`, `\\`)
	return fmt.Appendf(nil, "[D-BUS Service]\nName=%s\nExec=%s\n", name, command)
}

// connect opens a bus connection that lasts until the desktop is closed. ctx only bounds the connecting.
func (d *Desktop) connect(ctx context.Context, address string) (*dbus.Conn, error) {
	connCtx, cancel := context.WithCancel(context.Background())
	d.closers = append(d.closers, func() error { cancel(); return nil })
	stop := context.AfterFunc(ctx, cancel)
	conn, err := dbus.Connect(address, dbus.WithContext(connCtx))
	if !stop() && err == nil { // The connection is already closing.
		err = ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", address, err)
	}
	return conn, nil
}

// nameHasOwner reports whether a name is taken on the session bus.
func (d *Desktop) nameHasOwner(ctx context.Context, name string) (owned bool, err error) {
	err = d.session.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.NameHasOwner", 0, name).Store(&owned)
	return owned, err
}

// requestName takes a name on the session bus if it is free. Another program may take it over later.
func (d *Desktop) requestName(ctx context.Context, name string) error {
	return d.session.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.RequestName", 0, name, dbus.NameFlagAllowReplacement).Err
}

func getProperty(ctx context.Context, object dbus.BusObject, iface, name string, into any) error {
	return object.CallWithContext(ctx, "org.freedesktop.DBus.Properties.Get", 0, iface, name).Store(into)
}

// isErrorReply reports whether err is an error that a D-Bus peer sent, as opposed to a timeout or a lost
// connection.
func isErrorReply(err error) bool {
	var answer dbus.Error
	return errors.As(err, &answer)
}

func setProperty(ctx context.Context, object dbus.BusObject, iface, name string, value any) error {
	return object.CallWithContext(ctx, "org.freedesktop.DBus.Properties.Set", 0, iface, name, dbus.MakeVariant(value)).Err
}
