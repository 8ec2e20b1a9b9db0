package desktop

import (
	"context"
	"fmt"
	"io"
	"net"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/res"
	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

// cookieConn replaces the setup request of an X connection with one that carries our cookie. xgb itself can
// only read a cookie through this process's environment.
type cookieConn struct {
	net.Conn
	cookie    []byte
	setupSent bool
}

func (c *cookieConn) Write(request []byte) (int, error) {
	if c.setupSent {
		return c.Conn.Write(request)
	}
	c.setupSent = true
	setup := make([]byte, 12+xgb.Pad(len(cookieScheme)))
	copy(setup, request[:6]) // byte order and protocol version
	xgb.Put16(setup[6:], uint16(len(cookieScheme)))
	xgb.Put16(setup[8:], uint16(len(c.cookie)))
	copy(setup[12:], cookieScheme)
	_, err := c.Conn.Write(append(setup, c.cookie...))
	return len(request), err
}

// xConn is a connection to the X server.
type xConn struct {
	*xgb.Conn
	server *xServer
	root   xproto.Window
	atoms  map[string]xproto.Atom
}

// withConn calls do with a new connection, which is closed when ctx ends. That is the only way to interrupt a
// request while a frozen application has grabbed the server.
func (s *xServer) withConn(ctx context.Context, do func(*xConn) error) error {
	// The abstract socket is there even for a user who may not create /tmp/.X11-unix.
	socket, err := (&net.Dialer{}).DialContext(ctx, "unix", "@"+s.socket)
	if err != nil {
		return fmt.Errorf("connecting to the X server: %w", err)
	}
	defer socket.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { socket.Close() })
	conn, err := xgb.NewConnNet(&cookieConn{Conn: socket, cookie: s.cookie[:]})
	if err != nil {
		return fmt.Errorf("connecting to the X server: %w", err)
	}
	context.AfterFunc(ctx, func() { discardEvents(conn) })
	for _, initialise := range []func(*xgb.Conn) error{xtest.Init, res.Init} {
		if err := initialise(conn); err != nil {
			return fmt.Errorf("asking the X server for its extensions: %w", err)
		}
	}
	root := xproto.Setup(conn).DefaultScreen(conn).Root
	return do(&xConn{Conn: conn, server: s, root: root, atoms: map[string]xproto.Atom{}})
}

// discardEvents reads events until the connection has closed. xgb cannot notice a closed socket while its event queue is full.
func discardEvents(conn *xgb.Conn) {
	for {
		if event, err := conn.WaitForEvent(); event == nil && err == nil {
			return
		}
	}
}

// atom returns the atom with the given name. On a broken connection it returns None, and the request that uses
// the atom reports the error.
func (x *xConn) atom(name string) xproto.Atom {
	if _, known := x.atoms[name]; !known {
		if reply, err := xproto.InternAtom(x.Conn, false, uint16(len(name)), name).Reply(); err == nil {
			x.atoms[name] = reply.Atom
		}
	}
	return x.atoms[name]
}

func (x *xConn) property(window xproto.Window, name string) ([]byte, error) {
	reply, err := xproto.GetProperty(x.Conn, false, window, x.atom(name), xproto.GetPropertyTypeAny, 0, 1<<16).Reply()
	if err != nil {
		return nil, err
	}
	return reply.Value, nil
}

// uint32Property reads a property that is a list of windows, atoms or cardinals.
func (x *xConn) uint32Property(window xproto.Window, name string) ([]uint32, error) {
	value, err := x.property(window, name)
	numbers := make([]uint32, len(value)/4)
	for i := range numbers {
		numbers[i] = xgb.Get32(value[4*i:])
	}
	return numbers, err
}

// newWindow creates a small unmapped window, which the server destroys when the connection closes.
func (x *xConn) newWindow(events uint32) (xproto.Window, error) {
	window, err := xproto.NewWindowId(x.Conn)
	if err != nil {
		return 0, err
	}
	return window, xproto.CreateWindowChecked(x.Conn, 0, window, x.root, 0, 0, 16, 16, 0,
		xproto.WindowClassInputOutput, 0, xproto.CwEventMask, []uint32{events}).Check()
}

// sendClientMessage sends a client message about window to the clients that listen on destination.
func (x *xConn) sendClientMessage(destination xproto.Window, mask uint32, window xproto.Window, kind string, data [5]uint32) error {
	event := xproto.ClientMessageEvent{
		Format: 32, Window: window, Type: x.atom(kind), Data: xproto.ClientMessageDataUnionData32New(data[:]),
	}
	return xproto.SendEventChecked(x.Conn, false, destination, mask, string(event.Bytes())).Check()
}

// awaitEvent reads events until wanted returns true for one.
func (x *xConn) awaitEvent(wanted func(xgb.Event) bool) error {
	for {
		event, err := x.WaitForEvent()
		switch {
		case err != nil:
			return err
		case event == nil:
			return io.ErrUnexpectedEOF
		case wanted(event):
			return nil
		}
	}
}
