package desktop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// Button is the X number of a pointer button. X treats the four scroll directions as buttons too.
type Button byte

// Left is the primary button.
const Left Button = 1

// wheelUp is followed by down, left and right.
const wheelUp Button = 4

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
		return wheelUp + Button(i), nil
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

// Click moves the pointer to a place and clicks count times. With a count of zero it only moves.
func (d *Desktop) Click(ctx context.Context, place Place, button Button, count int) error {
	return d.withScreen(ctx, func(s screen) error {
		at, n, err := d.locate(ctx, s, place, true)
		if err != nil {
			return err
		}
		return d.clickAt(ctx, s, at, n, button, count)
	})
}

func (d *Desktop) clickOn(ctx context.Context, n *node) error {
	return d.withScreen(ctx, func(s screen) error {
		bounds, err := d.stableBounds(ctx, n)
		if err != nil {
			return err
		}
		return d.clickAt(ctx, s, bounds.centre(), n, Left, 1)
	})
}

// clickAt clicks at a point of the screen, and waits for the application of n, which may be nil.
func (d *Desktop) clickAt(ctx context.Context, s screen, at Point, n *node, button Button, count int) error {
	if err := s.moveTo(at); err != nil {
		return err
	}
	if err := s.clickButton(button, count); err != nil {
		return err
	}
	return d.awaitPointerInput(ctx, s, n)
}

// Drag presses a button at one place, moves to the other, and releases it.
func (d *Desktop) Drag(ctx context.Context, from, to Place, button Button) error {
	return d.withScreen(ctx, func(s screen) error {
		end, _, err := d.locate(ctx, s, to, false)
		if err != nil {
			return err
		}
		start, n, err := d.locate(ctx, s, from, true)
		if err != nil {
			return err
		}
		if err := s.moveTo(start); err != nil {
			return err
		}
		if err := s.setButton(button, true); err != nil {
			if ctx.Err() != nil { // the press may have arrived all the same
				d.release(ctx, button)
			}
			return err
		}
		if err := cmp.Or(glide(ctx, s, start, end), s.setButton(button, false)); err != nil {
			d.release(ctx, button)
			return err
		}
		return d.awaitPointerInput(ctx, s, n)
	})
}

// release lets go of a button even if ctx has ended, so that a drag that timed out does not go on in later steps.
func (d *Desktop) release(ctx context.Context, button Button) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), replyTimeout)
	defer cancel()
	_ = d.withScreen(ctx, func(s screen) error { // The drag has an error of its own.
		return cmp.Or(s.setButton(button, false), s.awaitInputRead(ctx))
	})
}

// glide moves the pointer in steps. Toolkits need several motion events over several frames to recognise a drag
// and accept a drop. The last two events repeat the end point.
func glide(ctx context.Context, s screen, start, end Point) error {
	const motions, frame = 12, 20 * time.Millisecond
	for i := 1; i <= motions+2; i++ {
		if err := s.awaitInputRead(ctx); err != nil {
			return err
		}
		if err := sleep(ctx, frame); err != nil {
			return err
		}
		step := min(i, motions)
		if err := s.moveTo(Point{start.X + (end.X-start.X)*step/motions, start.Y + (end.Y-start.Y)*step/motions}); err != nil {
			return err
		}
	}
	return nil
}

// awaitPointerInput waits until the application has handled the pointer input. n may be nil.
func (d *Desktop) awaitPointerInput(ctx context.Context, s screen, n *node) error {
	if err := s.awaitInputRead(ctx); err != nil || n == nil {
		return err
	}
	return d.a11y.awaitIdle(ctx, n.app)
}

// locate returns the screen point of a place, and its element if it has one. With raise, and always on bare
// mutter, it first focuses the element's window.
func (d *Desktop) locate(ctx context.Context, s screen, place Place, raise bool) (Point, *node, error) {
	if place.isEmpty() && place.At != nil {
		return *place.At, nil, checkOnScreen(s, *place.At)
	}
	if place.isEmpty() {
		pointer, err := d.Pointer(ctx)
		return pointer.Point, nil, err
	}
	n, err := d.a11y.find(ctx, place.Target, true)
	if err == nil && !d.listsWindows() {
		raise, err = true, checkNotInPopup(n)
	}
	if err == nil && raise {
		err = d.focusWindow(ctx, n)
	}
	if err != nil {
		return Point{}, nil, err
	}
	at, err := d.aim(ctx, n, place.At)
	if err != nil {
		return Point{}, nil, err
	}
	if bare, ok := s.(mutterScreen); ok {
		at, err = bare.moveIntoWindow(n, at)
		return at, n, err
	}
	return at, n, checkOnScreen(s, at)
}

// aim returns the point at an offset from an element's corner or, with no offset, the centre of its visible part.
func (d *Desktop) aim(ctx context.Context, n *node, offset *Point) (Point, error) {
	bounds, err := d.stableBounds(ctx, n)
	if err != nil {
		return Point{}, err
	}
	if offset != nil {
		return Point{bounds.X + offset.X, bounds.Y + offset.Y}, nil
	}
	// An element in a scrolled view can be larger than the view, or outside it.
	for ancestor := n.parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.Role == "scroll pane" {
			view, err := d.pointerBounds(ctx, ancestor)
			if err != nil {
				return Point{}, err
			}
			bounds = bounds.intersect(view)
			if bounds.Width <= 0 || bounds.Height <= 0 {
				return Point{}, faultf("%s of %s is scrolled out of view: scroll to it first", n, n.app)
			}
		}
	}
	return bounds.centre(), nil
}

// stableBounds waits until an element has a size and has stopped moving, and returns its bounds.
func (d *Desktop) stableBounds(ctx context.Context, n *node) (bounds Rect, err error) {
	var since time.Time
	err = retry(ctx, func() error {
		now, err := d.pointerBounds(ctx, n)
		if err != nil {
			return err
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
