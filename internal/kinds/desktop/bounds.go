package desktop

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jezek/xgb/xproto"
)

// AT-SPI's coordinate systems.
const (
	screenCoordinates uint32 = 0
	windowCoordinates uint32 = 1
)

func (a *accessibility) extents(ctx context.Context, n *node, coordinates uint32) (Rect, error) {
	var r struct{ X, Y, Width, Height int32 }
	err := a.call(ctx, n.ref, "Component.GetExtents", coordinates).Store(&r)
	return Rect{int(r.X), int(r.Y), int(r.Width), int(r.Height)}, err
}

// errResizing accompanies bounds that are about to change, because the window's size does not match its layout
// yet.
var errResizing error = &retryError{"the window does not stop changing its size"}

// bounds returns an element's rectangle, relative to the screen on X11 and to its window on Wayland.
func (d *Desktop) bounds(ctx context.Context, n *node) (Rect, error) {
	if d.x == nil {
		return d.a11y.extents(ctx, n, windowCoordinates)
	}
	if !n.app.isGTK4() {
		return d.a11y.extents(ctx, n, screenCoordinates)
	}
	// GTK 4 does not know where its windows are, so we add the position that X reports. GTK measures from
	// inside the window's border, and places a popover at the widget that opened it.
	r, err := d.a11y.extents(ctx, n, windowCoordinates)
	content := n.popoverContent()
	inner, innerErr := d.a11y.extents(ctx, cmp.Or(content, n.window()), windowCoordinates)
	if err := errors.Join(err, innerErr); err != nil {
		return r, err
	}
	err = d.x.withConn(ctx, func(x *xConn) error {
		if content != nil {
			anchor, anchorErr := d.a11y.extents(ctx, content.parent.parent, windowCoordinates)
			popup, err := x.topPopup(n.app, inner)
			r.X, r.Y = r.X-anchor.X+popup.X, r.Y-anchor.Y+popup.Y
			return cmp.Or(anchorErr, err)
		}
		window, found, err := x.windowOf(n)
		if err != nil {
			return err
		}
		if !found {
			return retryf("the window %q of %s is not on the screen", n.window().Name, n.app)
		}
		outer := window.Bounds
		border := (outer.Width - inner.Width) / 2
		r.X, r.Y = r.X+outer.X+border, r.Y+outer.Y+border
		if (outer.Height-inner.Height)/2 != border {
			return errResizing
		}
		return nil
	})
	return r, err
}

// popoverContent returns the content element of the GTK 4 popover that contains n, or nil.
func (n *node) popoverContent() *node {
	for ; n.parent != nil && n.window() != n; n = n.parent {
		if n.Name == "GtkPopoverContent" {
			return n
		}
	}
	return nil
}

// topPopup returns the bounds of the application's topmost popup that is large enough for content. The size
// test skips tooltips.
func (x *xConn) topPopup(app *application, content Rect) (Rect, error) {
	tree, err := xproto.QueryTree(x.Conn, x.root).Reply()
	if err != nil {
		return Rect{}, err
	}
	for _, id := range slices.Backward(tree.Children) {
		attributes, attributesErr := xproto.GetWindowAttributes(x.Conn, id).Reply()
		window, windowErr := x.describe(id)
		err := errors.Join(attributesErr, windowErr)
		if isWindowGone(err) {
			continue
		}
		if err != nil {
			return Rect{}, err
		}
		largeEnough := window.Bounds.Width >= content.Width && window.Bounds.Height >= content.Height
		if attributes.OverrideRedirect && window.Showing && window.PID == app.pid && largeEnough {
			return window.Bounds, nil
		}
	}
	return Rect{}, retryf("the popover of %s is not on the screen", app)
}
