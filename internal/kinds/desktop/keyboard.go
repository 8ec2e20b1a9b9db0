package desktop

import (
	"context"
	"slices"
	"time"
)

// TypeKeys types text with real keys, as Press does.
func (d *Desktop) TypeKeys(ctx context.Context, t Target, text string) error {
	chords, err := typing(text)
	if err != nil {
		return err
	}
	return d.Press(ctx, t, chords)
}

// Press gives the target the focus and sends real keys. With an empty target they go where the focus is.
func (d *Desktop) Press(ctx context.Context, t Target, chords []Chord) error {
	var n *node
	if !t.isEmpty() {
		var err error
		if n, err = d.a11y.find(ctx, t, true); err != nil {
			return err
		}
		if err := d.focus(ctx, n); err != nil {
			return err
		}
	}
	if err := d.sendKeys(ctx, chords); err != nil || n == nil {
		return err
	}
	return d.a11y.caughtUp(ctx, n.app)
}

func (d *Desktop) sendKeys(ctx context.Context, chords []Chord) error {
	if d.x != nil {
		return d.x.with(ctx, func(x *xConn) error { return x.pressKeys(ctx, chords) })
	}
	remote, err := d.remoteSession(ctx)
	if err != nil {
		return err
	}
	return remote.pressKeys(ctx, chords)
}

// holds reads one state of an element afresh.
func (a *accessibility) holds(ctx context.Context, n *node, state int) (bool, error) {
	now, err := a.statesOf(ctx, n)
	return now.has(state), n.app.blame(ctx, "to describe "+n.String(), err)
}

// bringForward gives the keyboard to the window that an element is in.
func (d *Desktop) bringForward(ctx context.Context, n *node) error {
	if d.x != nil {
		return d.x.with(ctx, func(x *xConn) error {
			window, found, err := x.windowOf(n)
			if !found {
				return err
			}
			return x.activate(ctx, window)
		})
	}
	// On Wayland only the user moves the focus. Shift+Alt+Escape goes to the window that had it longest ago.
	switched := time.Now()
	return until(ctx, func() error {
		if active, err := d.a11y.holds(ctx, n.window(), stateActive); active || err != nil {
			return err
		}
		if time.Since(switched) > patience/2 {
			if err := d.sendKeys(ctx, []Chord{{shiftKey, altKey, escapeKey}}); err != nil {
				return err
			}
			switched = time.Now()
		}
		return notYetf("the window %q does not take the focus: is a dialog in front of it?", n.window().Name)
	})
}

func (d *Desktop) focus(ctx context.Context, n *node) error {
	if err := d.bringForward(ctx, n); err != nil || n.window() == n {
		return err
	}
	a := d.a11y
	if err := a.caughtUp(ctx, n.app); err != nil {
		return err
	}
	if focused, err := a.holds(ctx, n, stateFocused); focused || err != nil {
		return err
	}
	var grabbed bool
	if err := a.call(ctx, n.ref, "Component.GrabFocus").Store(&grabbed); err != nil && !refused(err) {
		return n.app.blame(ctx, "", err)
	}
	// GTK 4 lets no other program move its focus, so there it takes what a user would do.
	switch {
	case grabbed:
	case !slices.Contains(n.States, "focusable"):
		return faultf("%s of %s cannot take the keyboard focus", n, n.app)
	case d.x != nil && n.states.has(stateEditable):
		if err := d.clickOn(ctx, n); err != nil {
			return err
		}
	default:
		return d.tabTo(ctx, n)
	}
	return until(ctx, func() error {
		if focused, err := a.holds(ctx, n, stateFocused); focused || err != nil {
			return err
		}
		return notYetf("%s of %s does not take the keyboard focus", n, n.app)
	})
}

// tabTo moves the focus on until an element has it. With Ctrl, Tab also leaves a text view.
func (d *Desktop) tabTo(ctx context.Context, n *node) error {
	return until(ctx, func() error {
		if err := d.sendKeys(ctx, []Chord{{controlKey, tabKey}}); err != nil {
			return err
		}
		if err := d.a11y.caughtUp(ctx, n.app); err != nil {
			return err
		}
		if focused, err := d.a11y.holds(ctx, n, stateFocused); focused || err != nil {
			return err
		}
		return notYetf("Tab does not bring the keyboard focus to %s of %s", n, n.app)
	})
}
