package desktop

import (
	"context"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/journey/journey/internal/testkit"
)

func TestOnlyWhatAServerTakesOrSaysChangesTheNotifications(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	d, product := startBareBus(ctx, t)
	must(d.recordNotifications(ctx))

	call := func(destination, method string, args ...any) error {
		return product.Object(destination, notificationsPath).CallWithContext(ctx, notificationsName+"."+method, 0, args...).Err
	}
	notify := func(destination, summary string, replaces any) error {
		return call(destination, "Notify", "app", replaces, "", summary, "", []string{}, map[string]dbus.Variant{}, int32(0))
	}
	must(notify(notificationsName, "open", uint32(0)))
	must(notify(notificationsName, "withdrawn", uint32(0)))
	_ = notify("org.example.Nobody", "sent to no server", uint32(0))
	_ = notify(notificationsName, "with a signed id", int32(0))
	const first, dismissed = uint32(1), uint32(2)
	must(product.Emit(notificationsPath, notificationsName+".ActionInvoked", first, "default"))
	must(product.Emit(notificationsPath, notificationsName+".NotificationClosed", first, dismissed))
	_ = call(notificationsName, "NotificationClosed", first, dismissed)
	must(call(notificationsName, "CloseNotification", uint32(2)))

	got, err := d.Notifications(ctx)
	must(err)
	if len(got) != 2 || got[0].Closed != "" || got[0].Invoked != "" || got[1].Closed != "withdrawn" {
		t.Errorf("want one open and one withdrawn, got %#v", got)
	}
}
