package desktop

import (
	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// clipboard asks the clipboard's owner for its text. The result is empty if there is no owner or no text.
func (x *xConn) clipboard() ([]byte, error) {
	window, err := x.newWindow(xproto.EventMaskPropertyChange)
	if err != nil {
		return nil, err
	}
	property := x.atom("JOURNEY_CLIPBOARD")
	xproto.ConvertSelection(x.Conn, window, x.atom("CLIPBOARD"), x.atom("UTF8_STRING"), property, xproto.TimeCurrentTime)
	err = x.awaitEvent(func(event xgb.Event) bool {
		_, ok := event.(xproto.SelectionNotifyEvent)
		return ok
	})
	if err != nil {
		return nil, err
	}
	readAndDelete := func() (*xproto.GetPropertyReply, error) {
		return xproto.GetProperty(x.Conn, true, window, property, xproto.GetPropertyTypeAny, 0, clipboardLimit/4+1).Reply()
	}
	reply, err := readAndDelete()
	if err != nil {
		return nil, err
	}
	if reply.Type != x.atom("INCR") {
		return reply.Value, nil
	}
	// A long text arrives in chunks. The owner sends the next once we have deleted the previous one, and ends
	// with an empty chunk.
	var text []byte
	for len(text) <= clipboardLimit {
		err := x.awaitEvent(func(event xgb.Event) bool {
			change, ok := event.(xproto.PropertyNotifyEvent)
			return ok && change.Atom == property && change.State == xproto.PropertyNewValue
		})
		if err == nil {
			reply, err = readAndDelete()
		}
		if err != nil || len(reply.Value) == 0 {
			return text, err
		}
		text = append(text, reply.Value...)
	}
	return text, nil
}
