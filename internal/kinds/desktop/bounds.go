package desktop

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jezek/xgb/xproto"
)

// What extents are measured from.
const onScreen, inWindow = uint32(0), uint32(1)

func (a *accessibility) extents(ctx context.Context, n *node, coordinates uint32) (Rect, error) {
	var r struct{ X, Y, Width, Height int32 }
	err := a.call(ctx, n.ref, "Component.GetExtents", coordinates).Store(&r)
	return Rect{int(r.X), int(r.Y), int(r.Width), int(r.Height)}, err
}

// errResizing comes with bounds that are about to change, since the window has another size than its layout.
var errResizing error = &notYet{"the window does not stop changing its size"}

// bounds gives an element's place on the screen or, on Wayland, in its window.
func (d *Desktop) bounds(ctx context.Context, n *node) (Rect, error) {
	if d.x == nil {
		return d.a11y.extents(ctx, n, inWindow)
	}
	if !n.app.isGTK4() {
		return d.a11y.extents(ctx, n, onScreen)
	}
	// GTK 4 does not know where its windows are. It measures from inside their border,
	// and takes a popover to begin where the widget that opened it does.
	r, err := d.a11y.extents(ctx, n, inWindow)
	content := n.popoverContent()
	inner, innerErr := d.a11y.extents(ctx, cmp.Or(content, n.window()), inWindow)
	if err := errors.Join(err, innerErr); err != nil {
		return r, err
	}
	err = d.x.with(ctx, func(x *xConn) error {
		if content != nil {
			anchor, anchorErr := d.a11y.extents(ctx, content.parent.parent, inWindow)
			popup, err := x.topPopup(n.app, inner)
			r.X, r.Y = r.X-anchor.X+popup.X, r.Y-anchor.Y+popup.Y
			return cmp.Or(anchorErr, err)
		}
		window, found, err := x.windowOf(n)
		if err == nil && !found {
			return notYetf("the window %q of %s is not on the screen", n.window().Name, n.app)
		}
		outer := window.Bounds
		border := (outer.Width - inner.Width) / 2
		r.X, r.Y = r.X+outer.X+border, r.Y+outer.Y+border
		if err == nil && (outer.Height-inner.Height)/2 != border {
			return errResizing
		}
		return err
	})
	return r, err
}

// popoverContent gives the inside of the GTK 4 popover that n is in, or nil.
func (n *node) popoverContent() *node {
	for ; n.parent != nil && n.window() != n; n = n.parent {
		if n.Name == "GtkPopoverContent" {
			return n
		}
	}
	return nil
}

// topPopup gives the place of the application's uppermost popup with room for content, which a tooltip has not.
func (x *xConn) topPopup(app *application, content Rect) (Rect, error) {
	tree, err := xproto.QueryTree(x.Conn, x.root).Reply()
	if err != nil {
		return Rect{}, err
	}
	for _, id := range slices.Backward(tree.Children) {
		attributes, attributesErr := xproto.GetWindowAttributes(x.Conn, id).Reply()
		window, windowErr := x.describe(id)
		if err := errors.Join(attributesErr, windowErr); gone(err) {
			continue
		} else if err != nil {
			return Rect{}, err
		}
		roomy := window.Bounds.Width >= content.Width && window.Bounds.Height >= content.Height
		if attributes.OverrideRedirect && window.Showing && window.PID == app.pid && roomy {
			return window.Bounds, nil
		}
	}
	return Rect{}, notYetf("the popover of %s is not on the screen", app)
}
