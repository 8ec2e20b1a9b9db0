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

// awaitManager waits until the window manager has taken on a window, and let go of it again.
func (x *xConn) awaitManager(ctx context.Context) error {
	err := until(ctx, func() error {
		root, err := xproto.GetWindowAttributes(x.Conn, x.root).Reply()
		if err == nil && root.AllEventMasks&xproto.EventMaskSubstructureRedirect == 0 {
			return notYetf("it has not taken over the screen")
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
		clients, err := x.numbers(x.root, "_NET_CLIENT_LIST")
		if err == nil && slices.Contains(clients, uint32(probe)) != want {
			return notYetf("it does not keep _NET_CLIENT_LIST up to date")
		}
		return err
	}
	// Asked again each time, because openbox overlooks a request that comes while it starts.
	if err := until(ctx, func() error { xproto.MapWindow(x.Conn, probe); return listed(true) }); err != nil {
		return err
	}
	xproto.DestroyWindow(x.Conn, probe)
	return until(ctx, func() error { return listed(false) })
}

// windows lists the managed windows, oldest first.
func (x *xConn) windows() ([]Window, error) {
	clients, err := x.numbers(x.root, "_NET_CLIENT_LIST")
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
		if gone(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		window.Focused = xproto.Window(id) == active
		windows = append(windows, window)
	}
	return windows, nil
}

// gone says whether a request failed because its window has been closed.
func gone(err error) bool {
	var answer xgb.Error
	return errors.As(err, &answer)
}

func (x *xConn) activeWindow() (xproto.Window, error) {
	active, err := x.numbers(x.root, "_NET_ACTIVE_WINDOW")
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
	states, statesErr := x.numbers(id, "_NET_WM_STATE")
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

// bounds gives a window's place on the screen, less the shadow that GTK draws inside it.
func (x *xConn) bounds(id xproto.Window) (Rect, error) {
	size, sizeErr := xproto.GetGeometry(x.Conn, xproto.Drawable(id)).Reply()
	origin, originErr := xproto.TranslateCoordinates(x.Conn, id, x.root, 0, 0).Reply()
	shadow, shadowErr := x.numbers(id, "_GTK_FRAME_EXTENTS")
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

// windowOf gives the managed window that an element is in. A popup is in none.
func (x *xConn) windowOf(n *node) (window Window, found bool, err error) {
	windows, err := x.windows()
	windows = slices.DeleteFunc(windows, func(w Window) bool { return w.PID != n.app.pid })
	top := n.window()
	titled := slices.DeleteFunc(slices.Clone(windows), func(w Window) bool { return strings.TrimSpace(w.Title) != top.Name })
	if len(titled) > 0 {
		windows = titled
	} else if !n.app.isGTK4() && top.Role != "frame" && top.Role != "dialog" {
		return Window{}, false, err
	}
	// Between windows of one title, the focus is all that both sides know.
	for _, w := range windows {
		if len(windows) == 1 || w.Focused == top.states.has(stateActive) {
			return w, true, err
		}
	}
	return Window{}, false, err
}

// activate raises a window and gives it the keyboard, as a task bar would.
func (x *xConn) activate(ctx context.Context, window Window) error {
	const fromPager = 2
	return until(ctx, func() error {
		active, err := x.activeWindow()
		if err != nil || uint32(active) == window.ID {
			return err
		}
		mask := uint32(xproto.EventMaskSubstructureRedirect | xproto.EventMaskSubstructureNotify)
		if err := x.send(x.root, mask, xproto.Window(window.ID), "_NET_ACTIVE_WINDOW", [5]uint32{fromPager}); err != nil {
			return err
		}
		return notYetf("the window %q does not take the focus: is a dialog in front of it?", window.Title)
	})
}

// delivered waits until the application with the focus has read all the input sent so far.
// It answers a ping in turn, so after that input.
func (x *xConn) delivered(ctx context.Context) error {
	window, err := x.activeWindow()
	if err != nil || window == 0 {
		return err
	}
	ping := uint32(x.atom("_NET_WM_PING"))
	protocols, err := x.numbers(window, "WM_PROTOCOLS")
	if err == nil && slices.Contains(protocols, ping) {
		err = x.ping(window, ping)
	}
	switch {
	case gone(err):
		return nil
	case err != nil && ctx.Err() != nil:
		return faultf("the application with the focus does not read its input: is it frozen?")
	}
	return err
}

func (x *xConn) ping(window xproto.Window, ping uint32) error {
	// The answer goes to the root window, GTK's under one mask and Qt's under the other.
	const mask = xproto.EventMaskStructureNotify | xproto.EventMaskSubstructureNotify
	for _, id := range []xproto.Window{x.root, window} {
		if err := xproto.ChangeWindowAttributesChecked(x.Conn, id, xproto.CwEventMask, []uint32{mask}).Check(); err != nil {
			return err
		}
	}
	if err := x.send(window, 0, window, "WM_PROTOCOLS", [5]uint32{ping, xproto.TimeCurrentTime, uint32(window)}); err != nil {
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
