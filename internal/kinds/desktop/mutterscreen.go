package desktop

import (
	"context"
	"fmt"
	"image"
)

// mutterScreen is the screen of bare mutter on Wayland, reached through its screen cast and remote desktop
// interfaces. Like an xConn, it serves one action, and ends with that action's context.
//
// mutter does not tell where a window is, but it takes a position within the one that has the focus. So an
// element's bounds are measured within that window, and moveIntoWindow turns a point into one of the screen.
type mutterScreen struct {
	ctx     context.Context
	desktop *Desktop
}

func (s mutterScreen) area() Rect { return s.desktop.area() }

func (s mutterScreen) image(r Rect) (image.Image, error) {
	whole, err := s.desktop.picture(s.ctx, wholeScreen)
	if err != nil {
		return nil, err
	}
	return &image.RGBA{Pix: whole.Pix[whole.PixOffset(r.X, r.Y):], Stride: whole.Stride, Rect: image.Rect(0, 0, r.Width, r.Height)}, nil
}

func (s mutterScreen) pointer() (Point, error) {
	at, found, err := s.desktop.pointerIn(s.ctx, wholeScreen)
	if err == nil && !found {
		err = faultf("the pointer is hidden, and mutter then does not tell where it is")
	}
	return at, err
}

func (s mutterScreen) moveTo(at Point) error { return s.desktop.movePointerIn(s.ctx, wholeScreen, at) }

// moveIntoWindow moves the pointer to a point of the window with the focus, and returns its place on the screen.
func (s mutterScreen) moveIntoWindow(n *node, at Point) (Point, error) {
	err := retry(s.ctx, func() error {
		if err := s.desktop.movePointerIn(s.ctx, focusedWindow, at); err != nil {
			return err
		}
		now, found, err := s.desktop.pointerIn(s.ctx, focusedWindow)
		if err == nil && (!found || now != at) {
			return retryf("the pointer does not reach %s of %s: is that place covered, or outside the window or the screen?", n, n.app)
		}
		return err
	})
	if err != nil {
		return Point{}, err
	}
	return s.pointer()
}

func (s mutterScreen) notify(method string, args ...any) error {
	remote, err := s.desktop.remoteSession(s.ctx)
	if err != nil {
		return err
	}
	return remote.call(s.ctx, method, args...).Err
}

func (s mutterScreen) setButton(button Button, down bool) error {
	codes := []int32{0x110, 0x112, 0x111} // Linux's for left, middle and right
	return s.notify("NotifyPointerButton", codes[button-Left], down)
}

func (s mutterScreen) clickButton(button Button, count int) error {
	for range count {
		if err := s.clickOnce(button); err != nil {
			return err
		}
	}
	return nil
}

func (s mutterScreen) clickOnce(button Button) error {
	if button >= wheelUp {
		axis, forward := (button-wheelUp)/2, (button-wheelUp)%2
		return s.notify("NotifyPointerAxisDiscrete", uint32(axis), 2*int32(forward)-1)
	}
	if err := s.setButton(button, true); err != nil {
		return err
	}
	return s.setButton(button, false)
}

// awaitInputRead has nothing to wait for: mutter keeps all input in order, and does not tell when it has been read.
func (mutterScreen) awaitInputRead(context.Context) error { return nil }

// windowAlone is a windowList of one window.
type windowAlone Window

func (w windowAlone) windows() ([]Window, error) { return []Window{Window(w)}, nil }
func (windowAlone) popups() ([]Window, error)    { return nil, nil }

// measureWindow describes the window of n, which has the focus, as if its shadow began at 0,0. Its picture shows where
// the shadow ends, because only the window is opaque.
func (s mutterScreen) measureWindow(n *node) (windowAlone, error) {
	picture, err := s.desktop.picture(s.ctx, focusedWindow)
	if err != nil {
		return windowAlone{}, err
	}
	var opaque image.Rectangle
	size := picture.Rect.Size()
	for y := range size.Y {
		for x := range size.X {
			if picture.RGBAAt(x, y).A == 0xff {
				opaque = opaque.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	if opaque.Empty() {
		return windowAlone{}, retryf("the window %q of %s is transparent", n.window().Name, n.app)
	}
	return windowAlone{
		PID: n.app.pid, Title: n.window().Name,
		Bounds: Rect{opaque.Min.X, opaque.Min.Y, opaque.Dx(), opaque.Dy()}, surface: Rect{Width: size.X, Height: size.Y},
	}, nil
}

// checkNotInPopup refuses an element of a menu or a popover. These never have the focus, so mutter takes no
// position within them.
func checkNotInPopup(n *node) error {
	inPopup := n.popoverContent() != nil || n.menuDepth() > 0 || n.window().Role == "window" && !n.app.isGTK4()
	for ancestor := n; ancestor != nil; ancestor = ancestor.parent {
		inPopup = inPopup || ancestor.Role == "popup menu"
	}
	if inPopup {
		return fmt.Errorf("moving the pointer to %s, which is in a menu or a popover, is %w on the %s desktop: click it without physical, or use %s",
			n, ErrUnsupported, Wayland, GNOMEWayland)
	}
	return nil
}
