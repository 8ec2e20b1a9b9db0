package desktop

import (
	"cmp"
	"context"
	"errors"
	"slices"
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

// bounds returns an element's rectangle on the screen or, on bare mutter, within its window.
func (d *Desktop) bounds(ctx context.Context, n *node) (r Rect, err error) {
	switch {
	case !d.listsWindows() && n.app.isQt(): // Qt 5 garbles window coordinates, and takes its window to be at 0,0
		return d.a11y.extents(ctx, n, screenCoordinates)
	case !d.listsWindows():
		return d.a11y.extents(ctx, n, windowCoordinates)
	case n.app.isShell(), d.x != nil && !n.app.isGTK4():
		return d.a11y.extents(ctx, n, screenCoordinates)
	}
	err = d.withWindowSystem(ctx, func(s windowSystem) error {
		r, err = d.boundsAmong(ctx, s, n)
		return err
	})
	return r, err
}

// pointerBounds returns an element's rectangle as the pointer is aimed at it. On bare mutter that is within the
// picture of its window, which must have the focus.
func (d *Desktop) pointerBounds(ctx context.Context, n *node) (r Rect, err error) {
	if d.listsWindows() {
		r, err = d.bounds(ctx, n)
	} else {
		var window windowAlone
		if window, err = (mutterScreen{ctx, d}).measureWindow(n); err != nil {
			return r, err
		}
		r, err = d.boundsAmong(ctx, window, n)
	}
	return r, n.app.wrapError(ctx, "to place "+n.String(), err)
}

// boundsAmong places an element whose application does not know where its windows are.
func (d *Desktop) boundsAmong(ctx context.Context, s windowList, n *node) (Rect, error) {
	switch {
	case n.app.isGTK4():
		return d.gtk4Bounds(ctx, s, n)
	case n.menuDepth() > 0:
		return d.gtk3MenuBounds(ctx, s, n)
	}
	return d.waylandBounds(ctx, s, n)
}

// menuDepth returns the number of GTK 3 menus that contain n. Each is a popup of its own.
func (n *node) menuDepth() (depth int) {
	for ancestor := n.parent; ancestor != nil && n.app.isGTK3(); ancestor = ancestor.parent {
		if ancestor.Role == "menu" {
			depth++
		}
	}
	return depth
}

// gtk3MenuBounds places an item within its own menu. The tree lists it under the window of the menu bar, or of the
// first menu.
func (d *Desktop) gtk3MenuBounds(ctx context.Context, s windowList, n *node) (Rect, error) {
	r, err := d.a11y.extents(ctx, n, windowCoordinates)
	popups, popupsErr := s.popups()
	if err := errors.Join(err, popupsErr); err != nil {
		return r, err
	}
	popups = slices.DeleteFunc(popups, func(w Window) bool { return !w.Showing || w.PID != n.app.pid })
	if len(popups) < n.menuDepth() {
		return r, retryf("the menu of %s is not on the screen", n.app)
	}
	menu := popups[n.menuDepth()-1].surface
	return r.moved(menu.X, menu.Y), nil
}

// gtk4Bounds adds the position that the screen reports, because GTK 4 does not know where its windows are. GTK
// measures from inside the window's border, and places a popover at the widget that opened it.
func (d *Desktop) gtk4Bounds(ctx context.Context, s windowList, n *node) (Rect, error) {
	r, err := d.a11y.extents(ctx, n, windowCoordinates)
	content := n.popoverContent()
	inner, innerErr := d.a11y.extents(ctx, cmp.Or(content, n.window()), windowCoordinates)
	if err := errors.Join(err, innerErr); err != nil {
		return r, err
	}
	if content != nil {
		anchor, anchorErr := d.a11y.extents(ctx, content.parent.parent, windowCoordinates)
		popup, err := topPopup(s, n.app, inner)
		origin := cmp.Or(popup.surface, popup.Bounds) // a popover measures from outside its shadow
		return r.moved(origin.X-anchor.X, origin.Y-anchor.Y), cmp.Or(anchorErr, err)
	}
	window, found, err := windowOf(s, n)
	if !found {
		return r, cmp.Or(err, errNotOnScreen(n))
	}
	outer := window.Bounds
	border := (outer.Width - inner.Width) / 2
	if (outer.Height-inner.Height)/2 != border {
		err = errResizing
	}
	return r.moved(outer.X+border, outer.Y+border), err
}

// waylandBounds adds the position that the screen reports to an element's place in its window or popup, which is
// all that a Wayland application knows.
func (d *Desktop) waylandBounds(ctx context.Context, s windowList, n *node) (Rect, error) {
	r, err := d.a11y.extents(ctx, n, screenCoordinates)
	inner, innerErr := d.a11y.extents(ctx, n.window(), screenCoordinates)
	if err := errors.Join(err, innerErr); err != nil {
		return r, err
	}
	window, found, err := windowOf(s, n)
	if err == nil && !found {
		window, err = topPopup(s, n.app, Rect{})
	}
	if err != nil {
		return r, err
	}
	// GTK 3 and Chromium count the shadow as a part of the window. Qt leaves out the border and the title bar.
	origin := Point{window.surface.X, window.surface.Y}
	if outer := window.Bounds; inner.Width <= outer.Width && inner.Height < window.surface.Height {
		border := (outer.Width - inner.Width) / 2
		origin = Point{outer.X + border, outer.Y + outer.Height - inner.Height - border}
	}
	return r.moved(origin.X-inner.X, origin.Y-inner.Y), nil
}

func errNotOnScreen(n *node) error {
	return retryf("the window %q of %s is not on the screen", n.window().Name, n.app)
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

// topPopup returns the application's topmost popup that is large enough for content. The size test skips
// tooltips.
func topPopup(s windowList, app *application, content Rect) (Window, error) {
	popups, err := s.popups()
	if err != nil {
		return Window{}, err
	}
	for _, popup := range slices.Backward(popups) {
		largeEnough := popup.Bounds.Width >= content.Width && popup.Bounds.Height >= content.Height
		if popup.Showing && popup.PID == app.pid && largeEnough {
			return popup, nil
		}
	}
	return Window{}, retryf("the popup of %s is not on the screen", app)
}
