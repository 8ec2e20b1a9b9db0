package desktop

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jezek/xgb/xproto"
)

// Button is a pointer button as X numbers them. The wheel's directions are buttons too.
type Button byte

// Left is the button that clicks.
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

// ParseDirection reads a way to turn the wheel.
func ParseDirection(name string) (Button, error) {
	if i := slices.Index([]string{"up", "down", "left", "right"}, name); i >= 0 {
		return Button(4 + i), nil
	}
	return 0, fmt.Errorf(`%q is not a direction: give "up", "down", "left" or "right"`, name)
}

// Place is where the pointer goes: the middle of an element, a point of the screen, or with
// both a point measured from the element's top left corner. With neither it stays where it is.
type Place struct {
	Target
	At *Point
}

const pointerInput = "real pointer input (hover, scroll, drag and a physical click)"

// Click moves the pointer to a place and clicks there count times, which may be none.
func (d *Desktop) Click(ctx context.Context, place Place, button Button, count int) error {
	return d.onX(ctx, pointerInput, func(x *xConn) error {
		at, n, err := d.locate(ctx, x, place, true)
		if err != nil {
			return err
		}
		x.moveTo(at)
		x.clickButton(button, count)
		return d.pointed(ctx, x, n)
	})
}

func (d *Desktop) clickOn(ctx context.Context, n *node) error {
	return d.x.with(ctx, func(x *xConn) error {
		bounds, err := d.restingBounds(ctx, n)
		if err != nil {
			return err
		}
		x.moveTo(bounds.centre())
		x.clickButton(Left, 1)
		return d.pointed(ctx, x, n)
	})
}

// Drag holds a button down from one place to another.
func (d *Desktop) Drag(ctx context.Context, from, to Place, button Button) error {
	return d.onX(ctx, pointerInput, func(x *xConn) error {
		end, _, err := d.locate(ctx, x, to, false)
		if err != nil {
			return err
		}
		start, n, err := d.locate(ctx, x, from, true)
		if err != nil {
			return err
		}
		x.moveTo(start)
		x.fake(xproto.ButtonPress, byte(button), Point{})
		// Toolkits tell a drag from a click, and agree on a drop, over several motions in several frames.
		const motions, frame = 12, 20 * time.Millisecond
		for i := 1; i <= motions+2 && err == nil; i++ {
			if err = x.delivered(ctx); err == nil {
				err = pause(ctx, frame)
			}
			part := min(i, motions)
			x.moveTo(Point{start.X + (end.X-start.X)*part/motions, start.Y + (end.Y-start.Y)*part/motions})
		}
		x.fake(xproto.ButtonRelease, byte(button), Point{})
		if err != nil {
			return err
		}
		return d.pointed(ctx, x, n)
	})
}

// pointed waits until pointer input has reached its application.
func (d *Desktop) pointed(ctx context.Context, x *xConn, n *node) error {
	if err := x.delivered(ctx); err != nil || n == nil {
		return err
	}
	return d.a11y.caughtUp(ctx, n.app)
}

// locate gives a place's point, and its element where it has one.
func (d *Desktop) locate(ctx context.Context, x *xConn, place Place, raise bool) (Point, *node, error) {
	if place.isEmpty() && place.At != nil {
		return *place.At, nil, x.onScreen(*place.At)
	}
	if place.isEmpty() {
		pointer, err := d.Pointer(ctx)
		return pointer.Point, nil, err
	}
	n, err := d.a11y.find(ctx, place.Target, true)
	if err == nil && raise {
		err = d.bringForward(ctx, n)
	}
	if err != nil {
		return Point{}, nil, err
	}
	bounds, err := d.restingBounds(ctx, n)
	if err != nil {
		return Point{}, nil, err
	}
	if place.At != nil {
		at := Point{bounds.X + place.At.X, bounds.Y + place.At.Y}
		return at, n, x.onScreen(at)
	}
	// An element in a scrolled view can be larger than the view, or outside it.
	for up := n.parent; up != nil; up = up.parent {
		if up.Role == "scroll pane" {
			view, err := d.bounds(ctx, up)
			if err != nil {
				return Point{}, nil, n.app.blame(ctx, "to place "+up.String(), err)
			}
			if bounds = bounds.within(view); bounds.Width <= 0 || bounds.Height <= 0 {
				return Point{}, nil, faultf("%s of %s is scrolled out of view: scroll to it first", n, n.app)
			}
		}
	}
	return bounds.centre(), n, x.onScreen(bounds.centre())
}

// restingBounds waits until an element has been laid out and has stopped moving.
func (d *Desktop) restingBounds(ctx context.Context, n *node) (bounds Rect, err error) {
	var since time.Time
	err = until(ctx, func() error {
		now, err := d.bounds(ctx, n)
		if err != nil {
			return n.app.blame(ctx, "to place "+n.String(), err)
		}
		if now.Width <= 0 || now.Height <= 0 {
			return notYetf("%s of %s has no size on the screen", n, n.app)
		}
		if now != bounds {
			bounds, since = now, time.Now()
		}
		if time.Since(since) < 100*time.Millisecond { // a new window is laid out several times
			return notYetf("%s of %s does not stop moving", n, n.app)
		}
		return nil
	})
	return bounds, err
}
