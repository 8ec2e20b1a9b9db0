package desktop

import (
	"context"
	"fmt"
	"reflect"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/godbus/dbus/v5"
)

const (
	notificationsName = "org.freedesktop.Notifications"
	notificationsPath = "/org/freedesktop/Notifications"
	markInterface     = "journey.Desktop"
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
	lastMark string // the last Mark signal that the monitor received; see Notifications
	marks    int    // how many marks have been used
}

// recordNotifications starts the monitor that fills the notification log.
func (d *Desktop) recordNotifications(ctx context.Context) error {
	if d.config.Kind == Wayland {
		if err := d.session.Export(&nullNotifier{}, notificationsPath, notificationsName); err != nil {
			return err
		}
		if err := d.requestName(notificationsName); err != nil {
			return err
		}
	}
	monitor, err := d.connect(ctx, d.env["DBUS_SESSION_BUS_ADDRESS"])
	if err != nil {
		return err
	}
	messages := make(chan *dbus.Message, 4096)
	monitor.Eavesdrop(messages) // This comes first, because the bus disconnects a monitor that replies to a call.
	d.notifications = &notificationLog{}
	go d.notifications.listen(messages)
	rules := []string{"type='method_call',interface='" + notificationsName + "',member='Notify'", "interface='" + markInterface + "'"}
	if err := monitor.BusObject().Go("org.freedesktop.DBus.Monitoring.BecomeMonitor", dbus.FlagNoReplyExpected, nil, rules, uint32(0)).Err; err != nil {
		return err
	}
	_, err = d.Notifications(ctx)
	return err
}

func (l *notificationLog) listen(messages <-chan *dbus.Message) {
	for message := range messages {
		l.mutex.Lock()
		switch message.Headers[dbus.FieldMember].Value() {
		case "Mark":
			_ = dbus.Store(message.Body, &l.lastMark) // a signal with another body is not ours
		case "Notify":
			if n, err := readNotification(message.Body); err == nil { // the daemon rejects a malformed one too
				l.sent = append(l.sent, n)
			}
		}
		l.mutex.Unlock()
	}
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

// nullNotifier is a notification daemon that shows nothing. It is used on Wayland, where dunst needs a
// protocol that mutter lacks.
type nullNotifier struct{ lastID atomic.Uint32 }

func (n *nullNotifier) Notify(_ string, replaces uint32, _, _, _ string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	if replaces != 0 {
		return replaces, nil
	}
	return n.lastID.Add(1), nil
}

func (*nullNotifier) CloseNotification(uint32) *dbus.Error { return nil }

func (*nullNotifier) GetCapabilities() ([]string, *dbus.Error) {
	return []string{"actions", "body"}, nil
}

func (*nullNotifier) GetServerInformation() (name, vendor, version, specification string, err *dbus.Error) {
	return "journey", "journey", "1", "1.2", nil
}
