package desktop

import (
	"context"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/journey/journey/internal/testkit"
)

// startBareBus returns a desktop that has nothing but its session bus, and an application's connection to that bus.
func startBareBus(ctx context.Context, t *testing.T) (d *Desktop, product *dbus.Conn) {
	t.Helper()
	testkit.Need(t, "dbus-daemon")
	d = &Desktop{config: Config{Kind: Wayland, Env: os.Environ(), Dir: t.TempDir()}, env: map[string]string{}}
	t.Cleanup(d.Close)
	address := busAddress(d.config.Dir + "/bus")
	d.env["DBUS_SESSION_BUS_ADDRESS"] = address
	err := d.spawnBus(ctx, "bus")
	if err == nil {
		d.session, err = d.connect(ctx, address)
	}
	if err == nil {
		product, err = dbus.Connect(address, dbus.WithContext(ctx))
	}
	if err != nil {
		t.Fatal(err)
	}
	return d, product
}

func TestADesktopClosesAmidNotifications(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	for range 40 { // A message has to arrive at just the wrong moment.
		d, product := startBareBus(ctx, t)
		if err := d.recordNotifications(ctx); err != nil {
			t.Fatal(err)
		}
		server := product.Object(notificationsName, notificationsPath)
		var sending sync.WaitGroup
		sending.Go(func() {
			for i := 0; product.Connected(); i++ {
				server.Go(notificationsName+".Notify", dbus.FlagNoReplyExpected, nil,
					"app", uint32(0), "", strconv.Itoa(i), "", []string{}, map[string]dbus.Variant{}, int32(0))
			}
		})
		err := retry(ctx, func() error {
			d.notifications.mutex.Lock()
			defer d.notifications.mutex.Unlock()
			if len(d.notifications.sent) == 0 {
				return retryf("no notification was recorded")
			}
			return nil
		})
		d.Close()
		sending.Wait()
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheTrayAnnouncesIconsUntilTheBusCloses(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	d, product := startBareBus(ctx, t)
	watcher, err := newTrayWatcher(d.session)
	if err != nil {
		t.Fatal(err)
	}
	signals := make(chan *dbus.Signal, 8)
	product.Signal(signals)
	if err := product.AddMatchSignalContext(ctx, dbus.WithMatchObjectPath(watcherPath)); err != nil {
		t.Fatal(err)
	}
	if err := watcher.RegisterStatusNotifierItem(":1.9", "/early"); err != nil {
		t.Fatal(err)
	}
	var announced []string
	for signal := range signals { // It closes with the connection.
		var changed map[string]dbus.Variant
		if dbus.Store(signal.Body, new(string), &changed, new([]string)) == nil {
			announced, _ = changed[watcherItems].Value().([]string)
			break
		}
	}
	if want := []string{":1.9/early"}; !slices.Equal(announced, want) {
		t.Errorf("want %q announced, got %q", want, announced)
	}

	d.Close()
	if watcher.RegisterStatusNotifierItem(":1.9", "/late") == nil {
		t.Error("want an error on a closed bus")
	}
}
