package desktop

import (
	"fmt"
	"image"

	"github.com/jezek/xgb/xproto"
)

func (x *xConn) area() Rect {
	screen := xproto.Setup(x.Conn).DefaultScreen(x.Conn)
	return Rect{0, 0, int(screen.WidthInPixels), int(screen.HeightInPixels)}
}

func (x *xConn) inputState() (Point, inputMask, error) {
	reply, err := xproto.QueryPointer(x.Conn, x.root).Reply()
	if err != nil {
		return Point{}, 0, err
	}
	return Point{int(reply.RootX), int(reply.RootY)}, inputMask(reply.Mask), nil
}

func (x *xConn) image(r Rect) (image.Image, error) {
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
