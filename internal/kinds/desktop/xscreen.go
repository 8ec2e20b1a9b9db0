package desktop

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// Point is a place on the screen.
type Point struct {
	X int `json:"x"`
	Y int `json:"y"`
}

func (p Point) String() string { return fmt.Sprintf("%d,%d", p.X, p.Y) }

// Rect is an area of the screen.
type Rect struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

func (r Rect) centre() Point { return Point{r.X + r.Width/2, r.Y + r.Height/2} }

func (r Rect) holds(p Point) bool {
	return p.X >= r.X && p.X < r.X+r.Width && p.Y >= r.Y && p.Y < r.Y+r.Height
}

func (r Rect) within(view Rect) Rect {
	x, y := max(r.X, view.X), max(r.Y, view.Y)
	return Rect{x, y, min(r.X+r.Width, view.X+view.Width) - x, min(r.Y+r.Height, view.Y+view.Height) - y}
}

func (x *xConn) screen() Rect {
	screen := xproto.Setup(x.Conn).DefaultScreen(x.Conn)
	return Rect{0, 0, int(screen.WidthInPixels), int(screen.HeightInPixels)}
}

func (x *xConn) onScreen(p Point) error {
	if screen := x.screen(); !screen.holds(p) {
		return faultf("%s is off the screen, which is %d by %d", p, screen.Width, screen.Height)
	}
	return nil
}

func (x *xConn) image(r Rect) (*image.RGBA, error) {
	reply, err := xproto.GetImage(x.Conn, xproto.ImageFormatZPixmap, xproto.Drawable(x.root),
		int16(r.X), int16(r.Y), uint16(r.Width), uint16(r.Height), ^uint32(0)).Reply()
	if err != nil {
		return nil, fmt.Errorf("reading the screen: %w", err)
	}
	pixels := reply.Data // blue, green, red, unused
	for i := 0; i+3 < len(pixels); i += 4 {
		pixels[i], pixels[i+2], pixels[i+3] = pixels[i+2], pixels[i], 0xff
	}
	return &image.RGBA{Pix: pixels, Stride: 4 * r.Width, Rect: image.Rect(0, 0, r.Width, r.Height)}, nil
}

// Screenshot gives the whole screen as a PNG.
func (d *Desktop) Screenshot(ctx context.Context) ([]byte, error) {
	var file bytes.Buffer
	err := d.onX(ctx, "a screenshot", func(x *xConn) error {
		picture, err := x.image(x.screen())
		if err != nil {
			return err
		}
		return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, picture)
	})
	return file.Bytes(), err
}

// Pixel is the colour at one place.
type Pixel struct {
	Point
	Hex string `json:"hex"`
	R   uint8  `json:"r"`
	G   uint8  `json:"g"`
	B   uint8  `json:"b"`
}

func (p Pixel) String() string { return p.Hex }

// Pixel reads the colour at one place of the screen.
func (d *Desktop) Pixel(ctx context.Context, at Point) (pixel Pixel, err error) {
	err = d.onX(ctx, "the pixel oracle", func(x *xConn) error {
		if err := x.onScreen(at); err != nil {
			return err
		}
		picture, err := x.image(Rect{at.X, at.Y, 1, 1})
		if err == nil {
			c := picture.RGBAAt(0, 0)
			pixel = Pixel{at, fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B), c.R, c.G, c.B}
		}
		return err
	})
	return pixel, err
}

// Pointer is where the pointer is, and which of its buttons are down.
type Pointer struct {
	Point
	Buttons []string `json:"buttons"`
}

// Pointer reads the pointer's state.
func (d *Desktop) Pointer(ctx context.Context) (pointer Pointer, err error) {
	err = d.onX(ctx, "the pointer oracle", func(x *xConn) error {
		reply, err := xproto.QueryPointer(x.Conn, x.root).Reply()
		if err != nil {
			return err
		}
		pointer = Pointer{Point{int(reply.RootX), int(reply.RootY)}, []string{}}
		for i, name := range buttonNames() {
			if reply.Mask&(xproto.KeyButMaskButton1<<i) != 0 {
				pointer.Buttons = append(pointer.Buttons, name)
			}
		}
		return nil
	})
	return pointer, err
}

// clipboard asks the clipboard's owner for its text. With no owner, or no text, it is empty.
func (x *xConn) clipboard() ([]byte, error) {
	window, err := x.newWindow(xproto.EventMaskPropertyChange)
	if err != nil {
		return nil, err
	}
	inbox := x.atom("JOURNEY_CLIPBOARD")
	xproto.ConvertSelection(x.Conn, window, x.atom("CLIPBOARD"), x.atom("UTF8_STRING"), inbox, xproto.TimeCurrentTime)
	err = x.awaitEvent(func(event xgb.Event) bool { _, ok := event.(xproto.SelectionNotifyEvent); return ok })
	if err != nil {
		return nil, err
	}
	take := func() (*xproto.GetPropertyReply, error) {
		return xproto.GetProperty(x.Conn, true, window, inbox, xproto.GetPropertyTypeAny, 0, clipboardLimit/4+1).Reply()
	}
	reply, err := take()
	if err != nil {
		return nil, err
	}
	if reply.Type != x.atom("INCR") {
		return reply.Value, nil
	}
	// A long text comes in pieces, each once the last is taken, and ends with an empty one.
	var text []byte
	for len(text) <= clipboardLimit {
		err := x.awaitEvent(func(event xgb.Event) bool {
			change, ok := event.(xproto.PropertyNotifyEvent)
			return ok && change.Atom == inbox && change.State == xproto.PropertyNewValue
		})
		if err == nil {
			reply, err = take()
		}
		if err != nil || len(reply.Value) == 0 {
			return text, err
		}
		text = append(text, reply.Value...)
	}
	return text, nil
}
