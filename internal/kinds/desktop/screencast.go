package desktop

import (
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/godbus/dbus/v5"
)

const screenCast = "org.gnome.Mutter.ScreenCast"

// errCastEnded follows when the window of a cast closes.
var errCastEnded error = &retryError{"mutter has ended the screen cast"}

// castSource is what a screen cast shows. mutter can also cast an area, but version 43 crashes when asked for the
// pointer's position in one.
type castSource int

const (
	wholeScreen castSource = iota
	focusedWindow
)

// cast is a session of mutter's screen cast interface, with one stream. It has a bus connection of its own,
// because mutter ends a session whose connection has closed.
type cast struct {
	conn    *dbus.Conn
	session dbus.BusObject
	stream  dbus.ObjectPath
}

// newCast connects to the bus. The connection ends with ctx.
func (d *Desktop) newCast(ctx context.Context) (*cast, error) {
	conn, err := dbus.Connect(d.env["DBUS_SESSION_BUS_ADDRESS"], dbus.WithContext(ctx))
	return &cast{conn: conn}, err
}

func (c *cast) createSession(ctx context.Context, options map[string]any) error {
	var path dbus.ObjectPath
	err := c.conn.Object(screenCast, "/org/gnome/Mutter/ScreenCast").CallWithContext(ctx, screenCast+".CreateSession", 0, options).Store(&path)
	if isErrorReply(err) {
		return fmt.Errorf("the screen and the pointer are %w on a Wayland compositor without %s: %w", ErrUnsupported, screenCast, err)
	}
	c.session = c.conn.Object(screenCast, path)
	return err
}

func (c *cast) call(ctx context.Context, method string, args ...any) *dbus.Call {
	return c.session.CallWithContext(ctx, screenCast+".Session."+method, 0, args...)
}

func (c *cast) createStream(ctx context.Context, source castSource, options map[string]any) error {
	if source == wholeScreen {
		const primary = ""
		return c.call(ctx, "RecordMonitor", primary, options).Store(&c.stream)
	}
	err := c.call(ctx, "RecordWindow", options).Store(&c.stream)
	if isErrorReply(err) {
		return retryf("no window has the focus: %v", err)
	}
	return err
}

// start starts the stream, and returns its PipeWire node.
func (c *cast) start(ctx context.Context) (node uint32, err error) {
	signals := make(chan *dbus.Signal, 16)
	c.conn.Signal(signals)
	if err := c.conn.AddMatchSignalContext(ctx, dbus.WithMatchSender(screenCast)); err != nil {
		return 0, err
	}
	if err := c.call(ctx, "Start").Err; err != nil {
		return 0, err
	}
	for signal := range signals { // It closes with the connection.
		switch {
		case signal.Path == c.stream && signal.Name == screenCast+".Stream.PipeWireStreamAdded":
			err := dbus.Store(signal.Body, &node)
			return node, err
		case signal.Path == c.session.Path() && signal.Name == screenCast+".Session.Closed":
			return 0, errCastEnded
		}
	}
	return 0, errors.New("mutter has announced no stream")
}

// How a stream shows the pointer.
const (
	pointerHidden     uint32 = 0
	pointerAsMetadata uint32 = 2
)

// capture casts a source until it has sent one frame, and passes that to read.
func (d *Desktop) capture(ctx context.Context, source castSource, pointerMode uint32, read func(frameBuffer) error) error {
	pipewire, err := d.dialPipeWire(ctx)
	if err != nil {
		return err
	}
	defer pipewire.close()
	c, err := d.newCast(ctx)
	if err != nil {
		return err
	}
	defer c.conn.Close()
	if err := c.createSession(ctx, nil); err != nil {
		return err
	}
	if err := c.createStream(ctx, source, map[string]any{"cursor-mode": pointerMode}); err != nil {
		return err
	}
	node, err := c.start(ctx)
	if err != nil {
		return fmt.Errorf("starting a screen cast: %w", err)
	}
	frame, err := pipewire.awaitFrame(ctx, node)
	if err != nil {
		return fmt.Errorf("waiting for a frame from PipeWire: %w", err)
	}
	// Once it has stopped, mutter cannot draw into the frame while we read it.
	if err := c.call(ctx, "Stop").Err; err != nil && !isErrorReply(err) {
		return err
	}
	return read(frame)
}

// picture returns a picture of a source, without the pointer. That of a window includes its shadow.
func (d *Desktop) picture(ctx context.Context, source castSource) (picture *image.RGBA, err error) {
	err = d.capture(ctx, source, pointerHidden, func(frame frameBuffer) error {
		size := image.Rect(0, 0, d.area().Width, d.area().Height)
		if source == focusedWindow {
			crop := readSection(frame.meta[metaCrop]) // x, y, width and height
			size = image.Rect(0, 0, int(word(crop, 2)), int(word(crop, 3)))
		}
		chunk, pixels := readSection(frame.chunk), readSection(frame.pixels)
		filled, stride := int(word(chunk, 1)), int(word(chunk, 2))
		if stride < 4*size.Dx() || min(filled, len(pixels)) < stride*size.Dy() {
			return fmt.Errorf("mutter sent %d bytes for a picture of %d by %d", filled, size.Dx(), size.Dy())
		}
		for i := 0; i+3 < len(pixels); i += 4 { // blue, green, red, alpha
			pixels[i], pixels[i+2] = pixels[i+2], pixels[i]
		}
		picture = &image.RGBA{Pix: pixels, Stride: stride, Rect: size}
		return nil
	})
	return picture, err
}

// pointerIn returns the pointer's position within a source, and whether it is there at all.
func (d *Desktop) pointerIn(ctx context.Context, source castSource) (at Point, found bool, err error) {
	err = d.capture(ctx, source, pointerAsMetadata, func(frame frameBuffer) error {
		cursor := readSection(frame.meta[metaCursor]) // id, flags, x and y
		at, found = Point{int(int32(word(cursor, 2))), int(int32(word(cursor, 3)))}, word(cursor, 0) != 0
		return nil
	})
	return at, found, err
}

// movePointerIn moves the pointer to a point within a source. mutter takes such a position only from a remote
// session that has a stream of the source. The stream need not run, so this works without PipeWire.
func (d *Desktop) movePointerIn(ctx context.Context, source castSource, at Point) error {
	c, err := d.newCast(ctx)
	if err != nil {
		return err
	}
	defer c.conn.Close()
	remote, err := newRemoteSession(ctx, c.conn)
	if err != nil {
		return err
	}
	id, err := remote.id(ctx)
	if err != nil {
		return err
	}
	if err := c.createSession(ctx, map[string]any{"remote-desktop-session-id": id}); err != nil {
		return err
	}
	if err := remote.call(ctx, "Start").Err; err != nil {
		return err
	}
	defer remote.call(ctx, "Stop") // mutter logs a warning if only the connection closes
	if err := c.createStream(ctx, source, nil); err != nil {
		return err
	}
	return remote.call(ctx, "NotifyPointerMotionAbsolute", string(c.stream), float64(at.X), float64(at.Y)).Err
}
