package desktop

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"

	"github.com/godbus/dbus/v5"
	"mvdan.cc/sh/v3/syntax"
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

func (d *Desktop) startBus(ctx context.Context) error {
	services := filepath.Join(d.config.Dir, "services")
	if err := d.writeServices(services); err != nil {
		return err
	}
	address := busAddress(filepath.Join(d.config.Dir, "bus"))
	config := filepath.Join(d.config.Dir, "bus.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, busConfig, address, html.EscapeString(services)), 0o600); err != nil {
		return err
	}
	d.env["DBUS_SESSION_BUS_ADDRESS"] = address
	err := d.spawnReady(ctx, "dbus-daemon", "--config-file", config, "--nofork", "--nosyslog", "--print-address=3")
	if err == nil {
		d.session, err = d.connect(ctx, address)
	}
	return err
}

// writeServices fills the folder of what the bus may start on demand.
func (d *Desktop) writeServices(dir string) error {
	err := os.MkdirAll(dir, 0o700)
	for _, need := range d.config.Kind.services() {
		path, _ := need.Find(d.config.Env)
		switch {
		case need.isService():
			err = errors.Join(err, os.Symlink(path, filepath.Join(dir, need.Name)))
		case need.Name == "dunst":
			quoted, quoteErr := syntax.Quote(path, syntax.LangPOSIX)
			service := fmt.Appendf(nil, "[D-BUS Service]\nName=%s\nExec=%s\n", notificationsName, quoted)
			err = errors.Join(err, quoteErr, os.WriteFile(filepath.Join(dir, notificationsName+".service"), service, 0o600))
		}
	}
	return err
}

// connect opens a connection that lasts until the desktop is closed.
func (d *Desktop) connect(ctx context.Context, address string) (*dbus.Conn, error) {
	life, end := context.WithCancel(context.Background())
	d.closers = append(d.closers, func() error { end(); return nil })
	defer context.AfterFunc(ctx, end)()
	conn, err := dbus.Connect(address, dbus.WithContext(life))
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", address, err)
	}
	return conn, nil
}

// owned says whether a name is taken on the session bus.
func (d *Desktop) owned(ctx context.Context, name string) (owned bool, err error) {
	err = d.session.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.NameHasOwner", 0, name).Store(&owned)
	return owned, err
}

// claim takes a name on the session bus if it is free, and yields it to whoever asks later.
func (d *Desktop) claim(name string) error {
	_, err := d.session.RequestName(name, dbus.NameFlagAllowReplacement)
	return err
}

func getProperty(ctx context.Context, object dbus.BusObject, iface, name string, into any) error {
	return object.CallWithContext(ctx, "org.freedesktop.DBus.Properties.Get", 0, iface, name).Store(into)
}

// refused says whether err is a peer's answer, and not the lack of one.
func refused(err error) bool {
	var answer dbus.Error
	return errors.As(err, &answer)
}

func setProperty(ctx context.Context, object dbus.BusObject, iface, name string, value any) error {
	return object.CallWithContext(ctx, "org.freedesktop.DBus.Properties.Set", 0, iface, name, dbus.MakeVariant(value)).Err
}
