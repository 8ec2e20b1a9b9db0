package desktop

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jezek/xgb/xproto"
)

// Button is the X number of a pointer button. X treats the four scroll directions as buttons too.
type Button byte

// Left is the primary button.
const Left Button = 1

func buttonNames() []string { return []string{"left", "middle", "right"} }

// ParseButton reads a button's name or number.
func ParseButton(name string) (Button, error) {
	for i, known := range buttonNames() {
		if name == known || name == strconv.Itoa(i+1) {
			return Left + Button(i), nil
		}
	}
	return 0, fmt.Errorf(`%q is not a button: give "left", "middle" or "right"`, name)
}

// ParseDirection returns the button that scrolls in the named direction.
func ParseDirection(name string) (Button, error) {
	if i := slices.Index([]string{"up", "down", "left", "right"}, name); i >= 0 {
		return Button(4 + i), nil
	}
	return 0, fmt.Errorf(`%q is not a direction: give "up", "down", "left" or "right"`, name)
}

// Place is a position for the pointer. A Target alone means the centre of that element, and At alone a point
// on the screen. With both, At is relative to the element's top left corner. With neither, the pointer stays
// where it is.
type Place struct {
	Target
	At *Point
}

const pointerInput = "real pointer input (hover, scroll, drag and a physical click)"

// Click moves the pointer to a place and clicks count times. With a count of zero it only moves.
func (d *Desktop) Click(ctx context.Context, place Place, button Button, count int) error {
	return d.withX11(ctx, pointerInput, func(x *xConn) error {
		at, n, err := d.locate(ctx, x, place, true)
		if err != nil {
			return err
		}
		x.moveTo(at)
		x.clickButton(button, count)
		return d.awaitPointerInput(ctx, x, n)
	})
}

func (d *Desktop) clickOn(ctx context.Context, n *node) error {
	return d.x.withConn(ctx, func(x *xConn) error {
		bounds, err := d.stableBounds(ctx, n)
		if err != nil {
			return err
		}
		x.moveTo(bounds.centre())
		x.clickButton(Left, 1)
		return d.awaitPointerInput(ctx, x, n)
	})
}

// Drag presses a button at one place, moves to the other, and releases it.
func (d *Desktop) Drag(ctx context.Context, from, to Place, button Button) error {
	return d.withX11(ctx, pointerInput, func(x *xConn) error {
		end, _, err := d.locate(ctx, x, to, false)
		if err != nil {
			return err
		}
		start, n, err := d.locate(ctx, x, from, true)
		if err != nil {
			return err
		}
		x.moveTo(start)
		x.sendInput(xproto.ButtonPress, byte(button), Point{})
		// Toolkits need several motion events over several frames to recognise a drag and accept a drop. The
		// last two events repeat the end point.
		const motions, frame = 12, 20 * time.Millisecond
		for i := 1; i <= motions+2 && err == nil; i++ {
			err = x.awaitInputRead(ctx)
			if err == nil {
				err = sleep(ctx, frame)
			}
			step := min(i, motions)
			x.moveTo(Point{start.X + (end.X-start.X)*step/motions, start.Y + (end.Y-start.Y)*step/motions})
		}
		x.sendInput(xproto.ButtonRelease, byte(button), Point{})
		if err != nil {
			return err
		}
		return d.awaitPointerInput(ctx, x, n)
	})
}

// awaitPointerInput waits until the application has handled the pointer input. n may be nil.
func (d *Desktop) awaitPointerInput(ctx context.Context, x *xConn, n *node) error {
	if err := x.awaitInputRead(ctx); err != nil || n == nil {
		return err
	}
	return d.a11y.awaitIdle(ctx, n.app)
}

// locate returns the screen point of a place, and its element if it has one. With raise, it first focuses the
// element's window.
func (d *Desktop) locate(ctx context.Context, x *xConn, place Place, raise bool) (Point, *node, error) {
	if place.isEmpty() && place.At != nil {
		return *place.At, nil, x.checkOnScreen(*place.At)
	}
	if place.isEmpty() {
		pointer, err := d.Pointer(ctx)
		return pointer.Point, nil, err
	}
	n, err := d.a11y.find(ctx, place.Target, true)
	if err == nil && raise {
		err = d.focusWindow(ctx, n)
	}
	if err != nil {
		return Point{}, nil, err
	}
	bounds, err := d.stableBounds(ctx, n)
	if err != nil {
		return Point{}, nil, err
	}
	if place.At != nil {
		at := Point{bounds.X + place.At.X, bounds.Y + place.At.Y}
		return at, n, x.checkOnScreen(at)
	}
	// An element in a scrolled view can be larger than the view, or outside it.
	for ancestor := n.parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.Role == "scroll pane" {
			view, err := d.bounds(ctx, ancestor)
			if err != nil {
				return Point{}, nil, n.app.wrapError(ctx, "to place "+ancestor.String(), err)
			}
			bounds = bounds.intersect(view)
			if bounds.Width <= 0 || bounds.Height <= 0 {
				return Point{}, nil, faultf("%s of %s is scrolled out of view: scroll to it first", n, n.app)
			}
		}
	}
	return bounds.centre(), n, x.checkOnScreen(bounds.centre())
}

// stableBounds waits until an element has a size and has stopped moving, and returns its bounds.
func (d *Desktop) stableBounds(ctx context.Context, n *node) (bounds Rect, err error) {
	var since time.Time
	err = retry(ctx, func() error {
		now, err := d.bounds(ctx, n)
		if err != nil {
			return n.app.wrapError(ctx, "to place "+n.String(), err)
		}
		if now.Width <= 0 || now.Height <= 0 {
			return retryf("%s of %s has no size on the screen", n, n.app)
		}
		if now != bounds {
			bounds, since = now, time.Now()
		}
		if time.Since(since) < 100*time.Millisecond { // a new window is laid out several times
			return retryf("%s of %s does not stop moving", n, n.app)
		}
		return nil
	})
	return bounds, err
}
