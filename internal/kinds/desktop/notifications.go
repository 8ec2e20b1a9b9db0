package desktop

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/godbus/dbus/v5"
)

const (
	notificationsName = "org.freedesktop.Notifications"
	notificationsPath = "/org/freedesktop/Notifications"
	// gtkNotifications is what GLib applications use in place of notificationsName, where GNOME Shell offers it.
	gtkNotifications = "org.gtk.Notifications"
	markInterface    = "journey.Desktop"
)

// Notification is a desktop notification that an application sent.
type Notification struct {
	App     string         `json:"app"`
	Summary string         `json:"summary"`
	Body    string         `json:"body"`
	Icon    string         `json:"icon"`
	Urgency string         `json:"urgency"`
	Actions []string       `json:"actions"` // a key and a label for each
	Hints   map[string]any `json:"hints"`
	ID      uint32         `json:"id"`      // from the server, or 0
	Closed  string         `json:"closed"`  // why it is gone, or empty while it is open
	Invoked string         `json:"invoked"` // the key of the action that was chosen

	call  callID // the call that sent it
	gtkID string // the name that a GNotification has within its application
}

// callID identifies a method call on a bus.
type callID struct {
	sender string
	serial uint32
}

// Lasting returns the notification as if it had not expired, which it does by itself.
func (n Notification) Lasting() any {
	if n.Closed == "expired" {
		n.Closed = ""
	}
	return n
}

func (n Notification) String() string {
	if n.Body == "" {
		return n.Summary
	}
	return n.Summary + ": " + n.Body
}

// notificationLog monitors the session bus, so it sees every notification whichever daemon shows it.
type notificationLog struct {
	mutex    sync.Mutex
	sent     []Notification
	server   string // the connection that owns notificationsName
	lastMark string // the last Mark signal that the monitor received; see Notifications
	marks    int    // how many marks have been used
}

// recordNotifications starts the monitor that fills the notification log.
func (d *Desktop) recordNotifications(ctx context.Context) error {
	if d.config.Kind == Wayland {
		if err := d.session.Export(&nullNotifier{bus: d.session}, notificationsPath, notificationsName); err != nil {
			return err
		}
		if err := d.requestName(ctx, notificationsName); err != nil {
			return err
		}
	}
	monitor, err := d.connect(ctx, d.env["DBUS_SESSION_BUS_ADDRESS"])
	if err != nil {
		return err
	}
	messages := make(chan *dbus.Message, 4096)
	monitor.Eavesdrop(messages) // This comes first, because the bus disconnects a monitor that replies to a call.
	// Closing a connection closes this channel, and godbus panics if one more message arrives for it.
	// So the channel is taken away first.
	d.closers = append(d.closers, func() error { monitor.Eavesdrop(nil); return nil })
	d.notifications = &notificationLog{}
	// dunst starts on demand, so there may be no owner yet.
	err = d.session.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetNameOwner", 0, notificationsName).Store(&d.notifications.server)
	if err != nil && !isErrorReply(err) {
		return err
	}
	go d.notifications.listen(monitor.Context(), messages)
	if err := monitor.BusObject().Go("org.freedesktop.DBus.Monitoring.BecomeMonitor", dbus.FlagNoReplyExpected, nil, notificationRules(), uint32(0)).Err; err != nil {
		return err
	}
	_, err = d.Notifications(ctx)
	return err
}

// notificationRules returns the match rules of the messages that record may believe: the calls that go to a server,
// and what a server says. Any program can send a signal that looks like a server's.
func notificationRules() []string {
	call := func(destination, iface, member string) string {
		return fmt.Sprintf("type='method_call',destination='%s',interface='%s',member='%s'", destination, iface, member)
	}
	signal := func(sender, iface string) string {
		return fmt.Sprintf("type='signal',sender='%s',interface='%s'", sender, iface)
	}
	return []string{
		call(notificationsName, notificationsName, "Notify"),
		call(shellName, notificationsName, "Notify"),
		call(gtkNotifications, gtkNotifications, "AddNotification"),
		call(gtkNotifications, gtkNotifications, "RemoveNotification"),
		"type='method_return',sender='" + notificationsName + "'",
		signal(notificationsName, notificationsName),
		signal(shellName, notificationsName), // GNOME's server passes these on only while the application runs
		signal(shellName, extensionInterface),
		signal("org.freedesktop.DBus", "org.freedesktop.DBus") + ",member='NameOwnerChanged',arg0='" + notificationsName + "'",
		"interface='" + markInterface + "',member='Mark'",
	}
}

func (l *notificationLog) listen(ctx context.Context, messages <-chan *dbus.Message) {
	for {
		select {
		case <-ctx.Done():
			return
		case message, open := <-messages:
			if !open {
				return
			}
			l.mutex.Lock()
			l.record(message)
			l.mutex.Unlock()
		}
	}
}

// record applies one message of the bus to the log. It ignores a malformed one, as the server does.
func (l *notificationLog) record(message *dbus.Message) {
	body := message.Body
	sender, _ := message.Headers[dbus.FieldSender].Value().(string)
	member, _ := message.Headers[dbus.FieldMember].Value().(string)
	// dbus.Store converts between types, where a server refuses the call.
	signature, _ := message.Headers[dbus.FieldSignature].Value().(dbus.Signature)
	var id, reason uint32
	var app, name string
	switch {
	case member == "Mark":
		_ = dbus.Store(body, &l.lastMark)
	case member == "NameOwnerChanged":
		_ = dbus.Store(body, new(string), new(string), &l.server)
	case member == "Notify" && sender == l.server: // GNOME's server passes each call on to the shell
	case member == "Notify" && signature.String() == "susssasa{sv}i":
		if n, err := readNotification(body); err == nil {
			n.call = callID{sender, message.Serial()}
			l.sent = append(l.sent, n)
		}
	case message.Type == dbus.TypeMethodReply && dbus.Store(body, &id) == nil:
		var call callID
		call.sender, _ = message.Headers[dbus.FieldDestination].Value().(string)
		call.serial, _ = message.Headers[dbus.FieldReplySerial].Value().(uint32)
		if i := slices.IndexFunc(l.sent, func(n Notification) bool { return n.call == call }); i >= 0 {
			l.findOpen(id).Closed = "replaced"
			l.sent[i].ID = id
		}
	case member == "NotificationClosed" && dbus.Store(body, &id, &reason) == nil:
		l.findOpen(id).Closed = closeReason(reason)
	case member == "ActionInvoked" && dbus.Store(body, &id, &name) == nil:
		l.findOpen(id).Invoked = name
	case member == "AddNotification" && signature.String() == "ssa{sv}":
		if n, err := readGNotification(body); err == nil {
			l.findOpenGNotification(n.App, n.gtkID).Closed = "replaced"
			l.sent = append(l.sent, n)
		}
	case member == "RemoveNotification" && signature.String() == "ss" && dbus.Store(body, &app, &name) == nil:
		l.findOpenGNotification(app, name).Closed = "withdrawn"
	case member == "Closed" && dbus.Store(body, &app, &name, &reason) == nil: // from our extension
		l.findOpenGNotification(app, name).Closed = closeReason(reason)
	}
}

func closeReason(code uint32) string {
	return cmp.Or(map[uint32]string{1: "expired", 2: "dismissed", 3: "withdrawn"}[code], "other")
}

func (l *notificationLog) findOpen(id uint32) *Notification {
	return l.find(func(n Notification) bool { return n.ID == id && id != 0 })
}

func (l *notificationLog) findOpenGNotification(app, name string) *Notification {
	return l.find(func(n Notification) bool { return n.App == app && n.gtkID == name && name != "" })
}

// find returns the open notification that matches, or else a blank one that is not in the log.
func (l *notificationLog) find(matches func(Notification) bool) *Notification {
	for i, n := range l.sent {
		if n.Closed == "" && matches(n) {
			return &l.sent[i]
		}
	}
	return &Notification{}
}

func readGNotification(body []any) (Notification, error) {
	n := Notification{Urgency: "normal", Actions: []string{}, Hints: map[string]any{}}
	var fields map[string]dbus.Variant
	err := dbus.Store(body, &n.App, &n.gtkID, &fields)
	n.Summary, _ = fields["title"].Value().(string)
	n.Body, _ = fields["body"].Value().(string)
	switch fields["priority"].Value() {
	case "low":
		n.Urgency = "low"
	case "urgent":
		n.Urgency = "critical"
	}
	buttons, _ := fields["buttons"].Value().([]map[string]dbus.Variant)
	for _, button := range buttons {
		action, _ := button["action"].Value().(string)
		label, _ := button["label"].Value().(string)
		n.Actions = append(n.Actions, action, label)
	}
	return n, err
}

func readNotification(body []any) (Notification, error) {
	n := Notification{Urgency: "normal", Actions: []string{}, Hints: map[string]any{}}
	var hints map[string]dbus.Variant
	err := dbus.Store(body, &n.App, new(uint32), &n.Icon, &n.Summary, &n.Body, &n.Actions, &hints, new(int32))
	for name, hint := range hints {
		if hint.Signature().String() != "(iiibiiay)" { // skip image data
			n.Hints[name] = jsonValue(reflect.ValueOf(hint))
		}
	}
	switch n.Hints["urgency"] {
	case byte(0):
		n.Urgency = "low"
	case byte(2):
		n.Urgency = "critical"
	}
	return n, err
}

// Notifications returns all notifications since the desktop started, oldest first.
func (d *Desktop) Notifications(ctx context.Context) (sent []Notification, err error) {
	l := d.notifications
	l.marks++
	mark := strconv.Itoa(l.marks)
	// The bus delivers messages in order, so once the monitor has received our mark, it has also received
	// every earlier notification.
	err = retry(ctx, func() error {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if l.lastMark == mark {
			sent = append([]Notification{}, l.sent...)
			return nil
		}
		if err := d.session.Emit("/", markInterface+".Mark", mark); err != nil {
			return fmt.Errorf("the session bus failed: %w", err)
		}
		return retryf("the session bus does not pass on what it carries")
	})
	return sent, err
}

// nullNotifier is a notification daemon that shows nothing. It is used on bare mutter under Wayland,
// which lacks a protocol that dunst needs.
type nullNotifier struct {
	bus    *dbus.Conn
	lastID atomic.Uint32
}

func (n *nullNotifier) Notify(_ string, replaces uint32, _, _, _ string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	if replaces != 0 {
		return replaces, nil
	}
	return n.lastID.Add(1), nil
}

func (n *nullNotifier) CloseNotification(id uint32) *dbus.Error {
	const byCall = uint32(3)
	if err := n.bus.Emit(notificationsPath, notificationsName+".NotificationClosed", id, byCall); err != nil {
		return dbus.MakeFailedError(err)
	}
	return nil
}

func (*nullNotifier) GetCapabilities() ([]string, *dbus.Error) {
	return []string{"actions", "body"}, nil
}

func (*nullNotifier) GetServerInformation() (name, vendor, version, specification string, err *dbus.Error) {
	return "journey", "journey", "1", "1.2", nil
}
