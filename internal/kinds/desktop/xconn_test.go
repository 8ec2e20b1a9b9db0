package desktop

import (
	"context"
	"testing"
	"time"

	"github.com/jezek/xgb/xproto"

	"github.com/journey/journey/internal/testkit"
)

// floodWithEvents makes the server send x more events than xgb can queue.
func floodWithEvents(ctx context.Context, x *xConn) error {
	window, err := x.newWindow(xproto.EventMaskPropertyChange)
	if err != nil {
		return err
	}
	return x.server.withConn(ctx, func(other *xConn) error {
		for range 20000 {
			xproto.ChangeProperty(other.Conn, xproto.PropModeReplace, window, xproto.AtomWmName, xproto.AtomString, 8, 0, nil)
		}
		other.Sync()
		return nil
	})
}

func TestARequestEndsWithItsContextWhileEventsLieUnread(t *testing.T) {
	d := startBareX(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		ended <- d.x.withConn(ctx, func(x *xConn) error {
			if err := floodWithEvents(ctx, x); err != nil {
				return err
			}
			request := xproto.GetInputFocus(x.Conn) // Its reply comes behind the events.
			cancel()
			_, _ = request.Reply()
			return nil
		})
	}()
	select {
	case err := <-ended:
		if err != nil {
			t.Fatal(err)
		}
	case <-time.After(testkit.Patience):
		t.Fatal("the request outlived its context")
	}
}
