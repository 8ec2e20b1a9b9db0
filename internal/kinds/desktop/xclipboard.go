package desktop

import (
	"context"
	"slices"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// xSelection is the clipboard of an X server.
type xSelection struct {
	*xConn
	askAgainAfter time.Duration
}

func (x xSelection) types(ctx context.Context) (names []string, err error) {
	atoms, err := x.read(ctx, "TARGETS", textLimit)
	for i := 0; i+4 <= len(atoms); i += 4 {
		reply, err := xproto.GetAtomName(x.Conn, xproto.Atom(xgb.Get32(atoms[i:]))).Reply()
		if err != nil {
			return nil, err
		}
		// These are requests that every owner answers, and not formats.
		if !slices.Contains([]string{"TARGETS", "TIMESTAMP", "MULTIPLE", "SAVE_TARGETS"}, reply.Name) {
			names = append(names, reply.Name)
		}
	}
	return names, err
}

// ownerPatience is how long an owner may be silent. One that is sending long content to someone else, as xclip
// does to a desktop's clipboard manager, drops the requests that come meanwhile.
const ownerPatience = 2 * time.Second

// ask asks the owner to put the content in a property of a new window, until it answers. It returns that window.
func (x xSelection) ask(ctx context.Context, format, property xproto.Atom) (window xproto.Window, err error) {
	clipboard := x.atom("CLIPBOARD")
	answered := make(chan error, 1)
	go func() {
		answered <- x.awaitEvent(func(event xgb.Event) bool {
			answer, ok := event.(xproto.SelectionNotifyEvent)
			window = answer.Requestor
			return ok && answer.Target == format
		})
	}()
	for ctx.Err() == nil {
		requestor, err := x.newWindow(xproto.EventMaskPropertyChange)
		if err != nil {
			break
		}
		xproto.ConvertSelection(x.Conn, requestor, clipboard, format, property, xproto.TimeCurrentTime)
		select {
		case err := <-answered:
			return window, err
		case <-time.After(x.askAgainAfter):
		}
	}
	err = <-answered // The connection has ended, or is about to.
	return window, err
}

func (x xSelection) read(ctx context.Context, format string, limit int) ([]byte, error) {
	property := x.atom("JOURNEY_CLIPBOARD")
	window, err := x.ask(ctx, x.atom(format), property)
	if err != nil {
		return nil, err
	}
	readAndDelete := func() (*xproto.GetPropertyReply, error) {
		return xproto.GetProperty(x.Conn, true, window, property, xproto.GetPropertyTypeAny, 0, uint32(limit/4+1)).Reply()
	}
	reply, err := readAndDelete()
	if err != nil {
		return nil, err
	}
	if reply.Type != x.atom("INCR") {
		return reply.Value, nil
	}
	// Long content arrives in chunks. The owner sends the next once we have deleted the previous one, and ends
	// with an empty chunk.
	var data []byte
	for len(data) <= limit {
		err := x.awaitEvent(func(event xgb.Event) bool {
			change, ok := event.(xproto.PropertyNotifyEvent)
			return ok && change.Window == window && change.Atom == property && change.State == xproto.PropertyNewValue
		})
		if err == nil {
			reply, err = readAndDelete()
		}
		if err != nil || len(reply.Value) == 0 {
			return data, err
		}
		data = append(data, reply.Value...)
	}
	return data, nil
}
