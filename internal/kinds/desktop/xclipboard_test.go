package desktop

import (
	"context"
	"testing"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"github.com/journey/journey/internal/testkit"
)

// ownClipboard takes the clipboard until ctx ends. At each request it passes all so far to choose, and answers
// the one that choose returns, if any, with text.
func ownClipboard(ctx context.Context, server *xServer, text string, choose func([]xproto.SelectionRequestEvent) *xproto.SelectionRequestEvent) error {
	owned := make(chan error, 2)
	go func() {
		owned <- server.withConn(ctx, func(x *xConn) error {
			window, err := x.newWindow(0)
			if err != nil {
				return err
			}
			owned <- xproto.SetSelectionOwnerChecked(x.Conn, window, x.atom("CLIPBOARD"), xproto.TimeCurrentTime).Check()
			var requests []xproto.SelectionRequestEvent
			return x.awaitEvent(func(event xgb.Event) bool {
				request, ok := event.(xproto.SelectionRequestEvent)
				if !ok {
					return false
				}
				requests = append(requests, request)
				if r := choose(requests); r != nil {
					xproto.ChangeProperty(x.Conn, xproto.PropModeReplace, r.Requestor, r.Property, r.Target, 8, uint32(len(text)), []byte(text))
					answer := xproto.SelectionNotifyEvent{Requestor: r.Requestor, Selection: r.Selection, Target: r.Target, Property: r.Property}
					xproto.SendEvent(x.Conn, false, r.Requestor, 0, string(answer.Bytes()))
				}
				return false
			})
		})
	}()
	return <-owned
}

func TestTheClipboardsOwnerIsAskedAgainUntilItAnswers(t *testing.T) {
	d := startBareX(t)
	const never = -1
	// Each owner acts on the third request alone, however long it takes to come.
	for name, answered := range map[string]int{"it drops two requests": 2, "it answers the first one late": 0, "it never answers": never} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
			defer cancel()
			err := ownClipboard(ctx, d.x, name, func(requests []xproto.SelectionRequestEvent) *xproto.SelectionRequestEvent {
				if len(requests) != 3 {
					return nil
				}
				if answered == never {
					cancel()
					return nil
				}
				return &requests[answered]
			})
			if err != nil {
				t.Fatal(err)
			}
			var text []byte
			err = d.x.withConn(ctx, func(x *xConn) (err error) {
				text, err = xSelection{x, 5 * time.Millisecond}.read(ctx, "UTF8_STRING", textLimit)
				return err
			})
			switch {
			case answered == never && (err == nil || ctx.Err() != context.Canceled):
				t.Errorf("want an error once the third request has ended the context, got %q, %v", text, err)
			case answered != never && (err != nil || string(text) != name):
				t.Errorf("got %q, %v", text, err)
			}
		})
	}
}
