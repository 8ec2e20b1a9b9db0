package desktop

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"

	"github.com/jezek/xgb/xproto"
)

func (x *xConn) screen() Rect {
	screen := xproto.Setup(x.Conn).DefaultScreen(x.Conn)
	return Rect{0, 0, int(screen.WidthInPixels), int(screen.HeightInPixels)}
}

func (x *xConn) checkOnScreen(p Point) error {
	screen := x.screen()
	if !screen.contains(p) {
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

// Screenshot returns the whole screen as a PNG.
func (d *Desktop) Screenshot(ctx context.Context) ([]byte, error) {
	var file bytes.Buffer
	err := d.withX11(ctx, "a screenshot", func(x *xConn) error {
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
	err = d.withX11(ctx, "the pixel oracle", func(x *xConn) error {
		if err := x.checkOnScreen(at); err != nil {
			return err
		}
		picture, err := x.image(Rect{at.X, at.Y, 1, 1})
		if err != nil {
			return err
		}
		c := picture.RGBAAt(0, 0)
		pixel = Pixel{Point: at, Hex: fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B), R: c.R, G: c.G, B: c.B}
		return nil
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
	err = d.withX11(ctx, "the pointer oracle", func(x *xConn) error {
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
