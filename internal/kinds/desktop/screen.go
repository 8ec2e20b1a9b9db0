package desktop

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"
)

// screen is the pixels and the pointer of a display server.
type screen interface {
	area() Rect
	// image returns a part of the screen, with its top left corner at 0,0.
	image(Rect) (image.Image, error)

	moveTo(Point) error
	setButton(button Button, down bool) error
	clickButton(button Button, count int) error
	awaitInputRead(context.Context) error
}

// windowList tells where the windows are.
type windowList interface {
	// windows lists the top-level windows, oldest first.
	windows() ([]Window, error)
	// popups lists the menus, popovers and tooltips, bottom first.
	popups() ([]Window, error)
}

// windowSystem is a screen that also shows us its windows and what is held down: X11, or GNOME Shell on Wayland.
type windowSystem interface {
	screen
	windowList
	// activate raises a window, and waits until it has the focus.
	activate(context.Context, Window) error
	inputState() (pointer Point, held inputMask, err error)
}

// listsWindows reports whether this desktop has a windowSystem.
func (d *Desktop) listsWindows() bool { return d.config.Kind != Wayland }

// withWindowSystem calls do with the desktop's window system. It must have one.
func (d *Desktop) withWindowSystem(ctx context.Context, do func(windowSystem) error) error {
	if d.x != nil {
		return d.x.withConn(ctx, func(x *xConn) error { return do(x) })
	}
	return do(d.shell(ctx))
}

// withScreen calls do with the desktop's screen.
func (d *Desktop) withScreen(ctx context.Context, do func(screen) error) error {
	if !d.listsWindows() {
		return do(mutterScreen{ctx, d})
	}
	return d.withWindowSystem(ctx, func(s windowSystem) error { return do(s) })
}

// area returns the screen's rectangle.
func (d *Desktop) area() (r Rect) {
	_, _ = fmt.Sscanf(d.config.Size, "%dx%d", &r.Width, &r.Height) // ParseSize has checked it
	return r
}

func checkOnScreen(s screen, p Point) error {
	if area := s.area(); !area.contains(p) {
		return faultf("%s is off the screen, which is %d by %d", p, area.Width, area.Height)
	}
	return nil
}

// Screenshot returns the whole screen as a PNG.
func (d *Desktop) Screenshot(ctx context.Context) ([]byte, error) {
	var file bytes.Buffer
	err := d.withScreen(ctx, func(s screen) error {
		picture, err := s.image(s.area())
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
	A   uint8  `json:"a"`
}

func newPixel(at Point, colour color.Color) Pixel {
	c, _ := color.NRGBAModel.Convert(colour).(color.NRGBA)
	return Pixel{Point: at, Hex: fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B), R: c.R, G: c.G, B: c.B, A: c.A}
}

func (p Pixel) String() string { return p.Hex }

// Pixel reads the colour at one place of the screen.
func (d *Desktop) Pixel(ctx context.Context, at Point) (pixel Pixel, err error) {
	err = d.withScreen(ctx, func(s screen) error {
		if err := checkOnScreen(s, at); err != nil {
			return err
		}
		picture, err := s.image(Rect{at.X, at.Y, 1, 1})
		if err == nil {
			pixel = newPixel(at, picture.At(0, 0))
		}
		return err
	})
	return pixel, err
}

// inputMask holds the modifiers and buttons that are down, in X11's bits. GNOME Shell uses the same.
type inputMask uint32

// names returns the names of the bits that are set. all names each bit from first up, or skips it with "".
func (m inputMask) names(first int, all ...string) []string {
	names := []string{}
	for i, name := range all {
		if name != "" && m>>(first+i)&1 == 1 {
			names = append(names, name)
		}
	}
	return names
}

// Pointer is where the pointer is, and which of its buttons are down.
type Pointer struct {
	Point
	Buttons []string `json:"buttons,omitzero"` // nil on bare mutter, which does not tell
}

// Pointer reads the pointer's state.
func (d *Desktop) Pointer(ctx context.Context) (pointer Pointer, err error) {
	if !d.listsWindows() {
		pointer.Point, err = mutterScreen{ctx, d}.pointer()
		return pointer, err
	}
	err = d.withWindowSystem(ctx, func(s windowSystem) error {
		at, mask, err := s.inputState()
		pointer = Pointer{at, mask.names(8, buttonNames()...)}
		return err
	})
	return pointer, err
}

// Modifiers are the modifier keys that are held down, and the locks that are on.
type Modifiers struct {
	Held   []string `json:"held"`
	Locked []string `json:"locked"`
}

func (m Modifiers) String() string { return strings.Join(m.Held, "+") }

// Modifiers reads the state of the keyboard's modifiers, whichever program pressed them.
func (d *Desktop) Modifiers(ctx context.Context) (modifiers Modifiers, err error) {
	if !d.listsWindows() {
		return modifiers, fmt.Errorf("the modifiers oracle is %w on the %s desktop, which tells them only to the window with the focus: use %s",
			ErrUnsupported, Wayland, GNOMEWayland)
	}
	err = d.withWindowSystem(ctx, func(s windowSystem) error {
		_, mask, err := s.inputState()
		modifiers = Modifiers{
			Held:   mask.names(0, "shift", "", "ctrl", "alt", "", "", "super", "altgr"),
			Locked: mask.names(0, "", "caps_lock", "", "", "num_lock"),
		}
		return err
	})
	return modifiers, err
}
