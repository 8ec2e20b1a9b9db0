package desktop

import (
	"context"
	"slices"
	"time"
)

// TypeKeys types text with real keys, as Press does.
func (d *Desktop) TypeKeys(ctx context.Context, t Target, text string) error {
	chords, err := chordsForText(text)
	if err != nil {
		return err
	}
	return d.Press(ctx, t, chords)
}

// Press focuses the target and sends real key events. With an empty target, they go to whatever has the focus.
func (d *Desktop) Press(ctx context.Context, t Target, chords []Chord) error {
	if t.isEmpty() {
		return d.sendKeys(ctx, chords)
	}
	n, err := d.a11y.find(ctx, t, true)
	if err != nil {
		return err
	}
	if err := d.focus(ctx, n); err != nil {
		return err
	}
	if err := d.sendKeys(ctx, chords); err != nil {
		return err
	}
	return d.a11y.awaitIdle(ctx, n.app)
}

func (d *Desktop) sendKeys(ctx context.Context, chords []Chord) error {
	if d.x != nil {
		return d.x.withConn(ctx, func(x *xConn) error { return x.pressKeys(ctx, chords) })
	}
	remote, err := d.remoteSession(ctx)
	if err != nil {
		return err
	}
	return remote.pressKeys(ctx, chords)
}

// hasState asks the application whether an element is in the given state now.
func (a *accessibility) hasState(ctx context.Context, n *node, state int) (bool, error) {
	now, err := a.readStates(ctx, n)
	return now.has(state), n.app.wrapError(ctx, "to describe "+n.String(), err)
}

// focusWindow raises and focuses the window that contains n.
func (d *Desktop) focusWindow(ctx context.Context, n *node) error {
	if d.listsWindows() {
		return d.withWindowSystem(ctx, func(s windowSystem) error {
			window, found, err := windowOf(s, n)
			if !found {
				return err
			}
			return s.activate(ctx, window)
		})
	}
	// On bare mutter only user input can move the focus. Shift+Alt+Escape switches to the least recently used
	// window.
	switched := time.Now()
	return retry(ctx, func() error {
		if active, err := d.a11y.hasState(ctx, n.window(), stateActive); active || err != nil {
			return err
		}
		if time.Since(switched) > replyTimeout/2 {
			if err := d.sendKeys(ctx, []Chord{{shiftKey, altKey, escapeKey}}); err != nil {
				return err
			}
			switched = time.Now()
		}
		return errNoFocus(n.window().Name)
	})
}

// focus moves the keyboard focus to n, and waits until it is there.
func (d *Desktop) focus(ctx context.Context, n *node) error {
	if err := d.focusWindow(ctx, n); err != nil {
		return err
	}
	if n.window() == n {
		return nil
	}
	a := d.a11y
	if err := a.awaitIdle(ctx, n.app); err != nil {
		return err
	}
	if focused, err := a.hasState(ctx, n, stateFocused); focused || err != nil {
		return err
	}
	var grabbed bool
	if err := a.call(ctx, n.ref, "Component.GrabFocus").Store(&grabbed); err != nil && !isErrorReply(err) {
		return n.app.wrapError(ctx, "", err)
	}
	// GTK 4 does not implement GrabFocus, so we click or tab to the element as a user would.
	switch {
	case grabbed:
	case !slices.Contains(n.States, "focusable"):
		return faultf("%s of %s cannot take the keyboard focus", n, n.app)
	case d.listsWindows() && n.states.has(stateEditable):
		if err := d.clickOn(ctx, n); err != nil {
			return err
		}
	default:
		return d.tabTo(ctx, n)
	}
	return retry(ctx, func() error {
		if focused, err := a.hasState(ctx, n, stateFocused); focused || err != nil {
			return err
		}
		return retryf("%s of %s does not take the keyboard focus", n, n.app)
	})
}

// tabTo presses Ctrl+Tab until n has the focus. A plain Tab would not leave a text view.
func (d *Desktop) tabTo(ctx context.Context, n *node) error {
	return retry(ctx, func() error {
		if err := d.sendKeys(ctx, []Chord{{controlKey, tabKey}}); err != nil {
			return err
		}
		if err := d.a11y.awaitIdle(ctx, n.app); err != nil {
			return err
		}
		if focused, err := d.a11y.hasState(ctx, n, stateFocused); focused || err != nil {
			return err
		}
		return retryf("Tab does not bring the keyboard focus to %s of %s", n, n.app)
	})
}
