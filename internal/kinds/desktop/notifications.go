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

// Notification is one that an application sent.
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

// notificationLog overhears the bus, so it knows of every notification whichever daemon shows it.
type notificationLog struct {
	mutex sync.Mutex
	sent  []Notification
	heard string // the last of our own marks to come round
	marks int
}

func (d *Desktop) recordNotifications(ctx context.Context) error {
	if d.config.Kind == Wayland {
		if err := d.session.Export(&blindDaemon{}, notificationsPath, notificationsName); err != nil {
			return err
		}
		if err := d.claim(notificationsName); err != nil {
			return err
		}
	}
	monitor, err := d.connect(ctx, d.env["DBUS_SESSION_BUS_ADDRESS"])
	if err != nil {
		return err
	}
	messages := make(chan *dbus.Message, 4096)
	monitor.Eavesdrop(messages) // first, because a monitor that answers a call is thrown off the bus
	d.notified = &notificationLog{}
	go d.notified.listen(messages)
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
			_ = dbus.Store(message.Body, &l.heard) // not ours, if it is not one text
		case "Notify":
			if n, err := readNotification(message.Body); err == nil { // else the daemon refuses it too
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
		if hint.Signature().String() != "(iiibiiay)" { // a picture
			n.Hints[name] = plain(reflect.ValueOf(hint))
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

// Notifications lists all that were sent since the desktop started, oldest first.
func (d *Desktop) Notifications(ctx context.Context) (sent []Notification, err error) {
	l := d.notified
	l.marks++
	mark := strconv.Itoa(l.marks)
	// The bus keeps order, so once a mark of ours comes round, all that was sent before it has too.
	err = until(ctx, func() error {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if l.heard == mark {
			sent = append([]Notification{}, l.sent...)
			return nil
		}
		if err := d.session.Emit("/", markInterface+".Mark", mark); err != nil {
			return fmt.Errorf("the session bus failed: %w", err)
		}
		return notYetf("the session bus does not pass on what it carries")
	})
	return sent, err
}

// blindDaemon accepts notifications and shows none. It stands in on Wayland, where dunst
// needs a protocol that mutter lacks.
type blindDaemon struct{ last atomic.Uint32 }

func (b *blindDaemon) Notify(_ string, replaces uint32, _, _, _ string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	if replaces != 0 {
		return replaces, nil
	}
	return b.last.Add(1), nil
}

func (*blindDaemon) CloseNotification(uint32) *dbus.Error { return nil }

func (*blindDaemon) GetCapabilities() ([]string, *dbus.Error) {
	return []string{"actions", "body"}, nil
}

func (*blindDaemon) GetServerInformation() (name, vendor, version, specification string, err *dbus.Error) {
	return "journey", "journey", "1", "1.2", nil
}
