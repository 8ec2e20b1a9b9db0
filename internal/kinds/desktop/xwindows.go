package desktop

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/res"
	"github.com/jezek/xgb/xproto"
)

// awaitManager waits until the window manager works: it must add a test window to its client list, and remove
// it again.
func (x *xConn) awaitManager(ctx context.Context) error {
	err := retry(ctx, func() error {
		root, err := xproto.GetWindowAttributes(x.Conn, x.root).Reply()
		if err == nil && root.AllEventMasks&xproto.EventMaskSubstructureRedirect == 0 {
			return retryf("it has not taken over the screen")
		}
		return err
	})
	if err != nil {
		return err
	}
	probe, err := x.newWindow(0)
	if err != nil {
		return err
	}
	listed := func(want bool) error {
		clients, err := x.uint32Property(x.root, "_NET_CLIENT_LIST")
		if err == nil && slices.Contains(clients, uint32(probe)) != want {
			return retryf("it does not keep _NET_CLIENT_LIST up to date")
		}
		return err
	}
	err = retry(ctx, func() error {
		// The request is repeated, because openbox misses one that arrives while it starts.
		xproto.MapWindow(x.Conn, probe)
		return listed(true)
	})
	if err != nil {
		return err
	}
	xproto.DestroyWindow(x.Conn, probe)
	return retry(ctx, func() error { return listed(false) })
}

// windows lists the managed windows, oldest first.
func (x *xConn) windows() ([]Window, error) {
	clients, err := x.uint32Property(x.root, "_NET_CLIENT_LIST")
	if err != nil {
		return nil, err
	}
	active, err := x.activeWindow()
	if err != nil {
		return nil, err
	}
	windows := []Window{}
	for _, id := range clients {
		window, err := x.describe(xproto.Window(id))
		if isWindowGone(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		window.Focused = xproto.Window(id) == active
		windows = append(windows, window)
	}
	return windows, nil
}

func (x *xConn) popups() (popups []Window, err error) {
	tree, err := xproto.QueryTree(x.Conn, x.root).Reply()
	if err != nil {
		return nil, err
	}
	for _, id := range tree.Children {
		attributes, attributesErr := xproto.GetWindowAttributes(x.Conn, id).Reply()
		window, windowErr := x.describe(id)
		err := errors.Join(attributesErr, windowErr)
		if isWindowGone(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if attributes.OverrideRedirect {
			popups = append(popups, window)
		}
	}
	return popups, nil
}

// isWindowGone reports whether a request failed because its window has been closed.
func isWindowGone(err error) bool {
	var answer xgb.Error
	return errors.As(err, &answer)
}

func (x *xConn) activeWindow() (xproto.Window, error) {
	active, err := x.uint32Property(x.root, "_NET_ACTIVE_WINDOW")
	if len(active) == 0 {
		return 0, err
	}
	return xproto.Window(active[0]), nil
}

func (x *xConn) describe(id xproto.Window) (Window, error) {
	title, err := x.property(id, "_NET_WM_NAME")
	if err == nil && len(title) == 0 {
		title, err = x.property(id, "WM_NAME")
	}
	class, classErr := x.property(id, "WM_CLASS")
	states, statesErr := x.uint32Property(id, "_NET_WM_STATE")
	attributes, attributesErr := xproto.GetWindowAttributes(x.Conn, id).Reply()
	bounds, boundsErr := x.bounds(id)
	owner, ownerErr := res.QueryClientIds(x.Conn, 1, []res.ClientIdSpec{{Client: uint32(id), Mask: res.ClientIdMaskLocalClientPID}}).Reply()
	if err := errors.Join(err, classErr, statesErr, attributesErr, boundsErr, ownerErr); err != nil {
		return Window{}, err
	}
	has := func(state string) bool { return slices.Contains(states, uint32(x.atom("_NET_WM_STATE_"+state))) }
	window := Window{
		ID: uint32(id), Title: string(title), Bounds: bounds,
		Showing:   attributes.MapState == xproto.MapStateViewable && !has("HIDDEN"),
		Maximized: has("MAXIMIZED_VERT") && has("MAXIMIZED_HORZ"),
	}
	window.App, _, _ = strings.Cut(string(class), "\x00")
	if len(owner.Ids) > 0 && len(owner.Ids[0].Value) > 0 {
		window.PID = int(owner.Ids[0].Value[0])
	}
	return window, nil
}

// bounds returns a window's rectangle on the screen, without the shadow that GTK draws inside it.
func (x *xConn) bounds(id xproto.Window) (Rect, error) {
	size, sizeErr := xproto.GetGeometry(x.Conn, xproto.Drawable(id)).Reply()
	origin, originErr := xproto.TranslateCoordinates(x.Conn, id, x.root, 0, 0).Reply()
	shadow, shadowErr := x.uint32Property(id, "_GTK_FRAME_EXTENTS")
	if err := errors.Join(sizeErr, originErr, shadowErr); err != nil {
		return Rect{}, err
	}
	r := Rect{int(origin.DstX), int(origin.DstY), int(size.Width), int(size.Height)}
	if len(shadow) == 4 {
		left, right, top, bottom := int(shadow[0]), int(shadow[1]), int(shadow[2]), int(shadow[3])
		r = Rect{r.X + left, r.Y + top, r.Width - left - right, r.Height - top - bottom}
	}
	return r, nil
}

// activate raises and focuses a window, as a task bar would.
func (x *xConn) activate(ctx context.Context, window Window) error {
	const fromPager = 2
	return retry(ctx, func() error {
		active, err := x.activeWindow()
		if err != nil || uint32(active) == window.ID {
			return err
		}
		mask := uint32(xproto.EventMaskSubstructureRedirect | xproto.EventMaskSubstructureNotify)
		if err := x.sendClientMessage(x.root, mask, xproto.Window(window.ID), "_NET_ACTIVE_WINDOW", [5]uint32{fromPager}); err != nil {
			return err
		}
		return errNoFocus(window.Title)
	})
}

// awaitInputRead waits until the focused application has read all input sent so far. It sends a ping, which
// the application handles after that input.
func (x *xConn) awaitInputRead(ctx context.Context) error {
	window, err := x.activeWindow()
	if err != nil || window == 0 {
		return err
	}
	ping := uint32(x.atom("_NET_WM_PING"))
	protocols, err := x.uint32Property(window, "WM_PROTOCOLS")
	if err == nil && slices.Contains(protocols, ping) {
		err = x.ping(window, ping)
	}
	switch {
	case isWindowGone(err):
		return nil
	case err != nil && ctx.Err() != nil:
		return faultf("the application with the focus does not read its input: is it frozen?")
	}
	return err
}

// ping sends _NET_WM_PING to a window, and waits for the reply or for the window to close.
func (x *xConn) ping(window xproto.Window, ping uint32) error {
	// The answer goes to the root window, GTK's under one mask and Qt's under the other.
	const mask = xproto.EventMaskStructureNotify | xproto.EventMaskSubstructureNotify
	for _, id := range []xproto.Window{x.root, window} {
		if err := xproto.ChangeWindowAttributesChecked(x.Conn, id, xproto.CwEventMask, []uint32{mask}).Check(); err != nil {
			return err
		}
	}
	if err := x.sendClientMessage(window, 0, window, "WM_PROTOCOLS", [5]uint32{ping, xproto.TimeCurrentTime, uint32(window)}); err != nil {
		return err
	}
	return x.awaitEvent(func(event xgb.Event) bool {
		switch e := event.(type) {
		case xproto.ClientMessageEvent:
			return e.Data.Data32[0] == ping && e.Data.Data32[1] == xproto.TimeCurrentTime && e.Data.Data32[2] == uint32(window)
		case xproto.UnmapNotifyEvent:
			return e.Window == window
		case xproto.DestroyNotifyEvent:
			return e.Window == window
		}
		return false
	})
}
