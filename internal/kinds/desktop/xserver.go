package desktop

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/res"
	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

const cookieScheme = "MIT-MAGIC-COOKIE-1"

// xServer is a running Xvfb.
type xServer struct {
	socket string
	file   os.FileInfo // of the socket, as our server made it
	cookie [16]byte
	// lent are the unused keys that were given a symbol that the layout lacks, oldest first.
	lent []xproto.Keycode
}

func (d *Desktop) startX(ctx context.Context) error {
	xgb.Logger.SetOutput(io.Discard) // it reports every closed connection on standard error
	server := &xServer{}
	rand.Read(server.cookie[:])
	authority := filepath.Join(d.config.Dir, "Xauthority")
	if err := os.WriteFile(authority, server.authority(), 0o600); err != nil {
		return err
	}
	var err error
	// Left to choose, Xvfb counts up from :0 and replaces the socket of a server that it cannot see,
	// such as the host's from inside a container. Two of ours that draw one number are told apart by bind.
	for range 3 {
		number := freeDisplay()
		server.socket = "/tmp/.X11-unix/X" + number
		// With -displayfd it makes no lock file.
		err = d.spawnReady(ctx, "Xvfb", ":"+number, "-displayfd", "3", "-auth", authority, "-nolisten", "tcp",
			"-noreset", "-s", "0", "-dpi", "96", "-screen", "0", d.config.Size+"x24")
		if err == nil {
			server.file, _ = os.Stat(server.socket)
			d.x, d.env["DISPLAY"], d.env["XAUTHORITY"] = server, ":"+number, authority
			return nil
		}
		if ctx.Err() != nil {
			break
		}
	}
	return err
}

func freeDisplay() string {
	for {
		number := strconv.Itoa(1000 + mathrand.IntN(50000))
		_, socketErr := os.Lstat("/tmp/.X11-unix/X" + number)
		_, lockErr := os.Lstat("/tmp/.X" + number + "-lock")
		if socketErr != nil && lockErr != nil {
			return number
		}
	}
}

// removeSocket does what a server that was killed could not.
func (s *xServer) removeSocket() {
	if now, err := os.Stat(s.socket); err == nil && s.file != nil && os.SameFile(now, s.file) {
		os.Remove(s.socket)
	}
}

// authority is an Xauthority file with one entry, for any host and display.
func (s *xServer) authority() []byte {
	entry := []byte{0xff, 0xff}
	for _, field := range []string{"", "", cookieScheme, string(s.cookie[:])} {
		entry = append(binary.BigEndian.AppendUint16(entry, uint16(len(field))), field...)
	}
	return entry
}

// greeter opens an X connection with our cookie. xgb can only take one from this process's environment.
type greeter struct {
	net.Conn
	cookie  []byte
	greeted bool
}

func (g *greeter) Write(request []byte) (int, error) {
	if g.greeted {
		return g.Conn.Write(request)
	}
	g.greeted = true
	greeting := make([]byte, 12+xgb.Pad(len(cookieScheme)))
	copy(greeting, request[:6]) // byte order and protocol version
	xgb.Put16(greeting[6:], uint16(len(cookieScheme)))
	xgb.Put16(greeting[8:], uint16(len(g.cookie)))
	copy(greeting[12:], cookieScheme)
	_, err := g.Conn.Write(append(greeting, g.cookie...))
	return len(request), err
}

// xConn is a connection to the X server.
type xConn struct {
	*xgb.Conn
	server *xServer
	root   xproto.Window
	atoms  map[string]xproto.Atom
}

// with runs do on a connection of its own. Closing that is the only way to
// end a request to a server that a frozen application has grabbed.
func (s *xServer) with(ctx context.Context, do func(*xConn) error) error {
	// The abstract socket is there even for a user who may not create /tmp/.X11-unix.
	socket, err := (&net.Dialer{}).DialContext(ctx, "unix", "@"+s.socket)
	if err != nil {
		return fmt.Errorf("connecting to the X server: %w", err)
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	conn, err := xgb.NewConnNet(&greeter{Conn: socket, cookie: s.cookie[:]})
	if err != nil {
		return fmt.Errorf("connecting to the X server: %w", err)
	}
	for _, initialise := range []func(*xgb.Conn) error{xtest.Init, res.Init} {
		if err := initialise(conn); err != nil {
			return fmt.Errorf("asking the X server for its extensions: %w", err)
		}
	}
	return do(&xConn{conn, s, xproto.Setup(conn).DefaultScreen(conn).Root, map[string]xproto.Atom{}})
}

// atom gives None on a broken connection, which the request that uses it then reports.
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

// numbers reads a property that is a list of windows, atoms or cardinals.
func (x *xConn) numbers(window xproto.Window, name string) ([]uint32, error) {
	value, err := x.property(window, name)
	numbers := make([]uint32, len(value)/4)
	for i := range numbers {
		numbers[i] = xgb.Get32(value[4*i:])
	}
	return numbers, err
}

// newWindow makes a small window that is not shown. It goes with the connection.
func (x *xConn) newWindow(events uint32) (xproto.Window, error) {
	window, err := xproto.NewWindowId(x.Conn)
	if err != nil {
		return 0, err
	}
	return window, xproto.CreateWindowChecked(x.Conn, 0, window, x.root, 0, 0, 16, 16, 0,
		xproto.WindowClassInputOutput, 0, xproto.CwEventMask, []uint32{events}).Check()
}

// send delivers a client message about window to those who listen on destination.
func (x *xConn) send(destination xproto.Window, mask uint32, window xproto.Window, kind string, data [5]uint32) error {
	event := xproto.ClientMessageEvent{
		Format: 32, Window: window, Type: x.atom(kind), Data: xproto.ClientMessageDataUnionData32New(data[:]),
	}
	return xproto.SendEventChecked(x.Conn, false, destination, mask, string(event.Bytes())).Check()
}

// awaitEvent reads events until wanted takes one.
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
