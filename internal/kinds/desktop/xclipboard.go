package desktop

import (
	"context"
	"slices"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// xSelection is the clipboard of an X server.
type xSelection struct{ *xConn }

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

func (x xSelection) read(_ context.Context, format string, limit int) ([]byte, error) {
	window, err := x.newWindow(xproto.EventMaskPropertyChange)
	if err != nil {
		return nil, err
	}
	property := x.atom("JOURNEY_CLIPBOARD")
	xproto.ConvertSelection(x.Conn, window, x.atom("CLIPBOARD"), x.atom(format), property, xproto.TimeCurrentTime)
	err = x.awaitEvent(func(event xgb.Event) bool {
		_, ok := event.(xproto.SelectionNotifyEvent)
		return ok
	})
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
			return ok && change.Atom == property && change.State == xproto.PropertyNewValue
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
