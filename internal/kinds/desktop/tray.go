package desktop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/godbus/dbus/v5"
	"github.com/godbus/dbus/v5/introspect"
	"github.com/godbus/dbus/v5/prop"
)

const (
	watcherName  = "org.kde.StatusNotifierWatcher"
	watcherPath  = "/StatusNotifierWatcher"
	watcherItems = "RegisteredStatusNotifierItems"
)

// TrayItem is an icon in the tray.
type TrayItem struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	Status      string `json:"status"`
	Icon        string `json:"icon"`
	Tooltip     string `json:"tooltip"`
	Destination string `json:"destination"`
	Path        string `json:"path"`
}

func (t TrayItem) String() string { return cmp.Or(t.Title, t.ID) }

// trayWatcher is the D-Bus service with which applications register their tray icons. Neither openbox nor
// mutter provides one.
type trayWatcher struct {
	bus        *dbus.Conn
	mutex      sync.Mutex
	items      []string
	properties *prop.Properties
}

func newTrayWatcher(bus *dbus.Conn) (*trayWatcher, error) {
	properties, err := prop.Export(bus, watcherPath, prop.Map{watcherName: {
		watcherItems:                     {Value: []string{}},
		"IsStatusNotifierHostRegistered": {Value: true},
		"ProtocolVersion":                {Value: int32(0)},
	}})
	return &trayWatcher{bus: bus, properties: properties}, err
}

func (d *Desktop) serveTray(ctx context.Context) error {
	watcher, err := newTrayWatcher(d.session)
	if err != nil {
		return err
	}
	properties := watcher.properties.Introspection(watcherName)
	for i := range properties {
		properties[i].Annotations = nil // They would say that no change is announced, but RegisterStatusNotifierItem does that.
	}
	// Qt only reads properties that it has found by introspection.
	description := introspect.NewIntrospectable(&introspect.Node{Interfaces: []introspect.Interface{
		{Name: watcherName, Methods: introspect.Methods(watcher), Properties: properties},
	}})
	err = errors.Join(
		d.session.Export(watcher, watcherPath, watcherName),
		d.session.Export(description, watcherPath, "org.freedesktop.DBus.Introspectable"),
	)
	if err != nil {
		return err
	}
	return d.requestName(ctx, watcherName)
}

// RegisterStatusNotifierItem adds an icon. The service is a bus name or, from libappindicator, an object path
// of the sender.
func (w *trayWatcher) RegisterStatusNotifierItem(sender dbus.Sender, service string) *dbus.Error {
	item := service
	if strings.HasPrefix(service, "/") {
		item = string(sender) + service
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if slices.Contains(w.items, item) {
		return nil
	}
	w.items = append(w.items, item)
	w.properties.SetMust(watcherName, watcherItems, slices.Clone(w.items))
	// SetMust could announce the change too, but would panic if the bus has closed.
	changed := map[string]dbus.Variant{watcherItems: dbus.MakeVariant(w.items)}
	if err := w.bus.Emit(watcherPath, "org.freedesktop.DBus.Properties.PropertiesChanged", watcherName, changed, []string{}); err != nil {
		return dbus.MakeFailedError(err)
	}
	return nil
}

func (*trayWatcher) RegisterStatusNotifierHost(string) *dbus.Error { return nil }

// Tray lists the tray's items, asking each for its state.
func (d *Desktop) Tray(ctx context.Context) ([]TrayItem, error) {
	var registered []string
	if err := getProperty(ctx, d.session.Object(watcherName, watcherPath), watcherName, watcherItems, &registered); err != nil {
		return nil, err
	}
	items := []TrayItem{}
	for _, entry := range registered {
		item := TrayItem{Destination: entry, Path: "/StatusNotifierItem"}
		if destination, path, found := strings.Cut(entry, "/"); found {
			item.Destination, item.Path = strings.TrimSuffix(destination, "@"), "/"+path
		}
		var all map[string]dbus.Variant
		err := d.session.Object(item.Destination, dbus.ObjectPath(item.Path)).
			CallWithContext(ctx, "org.freedesktop.DBus.Properties.GetAll", 0, "org.kde.StatusNotifierItem").Store(&all)
		switch {
		case isErrorReply(err):
			continue // the application has removed the icon, or quit
		case err != nil && ctx.Err() != nil:
			return nil, faultf("the tray item %s does not answer: is it frozen?", entry)
		case err != nil:
			return nil, err
		}
		item.ID, _ = all["Id"].Value().(string)
		item.Title, _ = all["Title"].Value().(string)
		item.Status, _ = all["Status"].Value().(string)
		item.Icon, _ = all["IconName"].Value().(string)
		// A tooltip holds an icon name, icon data, a title and a description.
		tooltip, _ := all["ToolTip"].Value().([]any)
		if len(tooltip) == 4 {
			item.Tooltip, _ = tooltip[2].(string)
		}
		items = append(items, item)
	}
	return items, nil
}
