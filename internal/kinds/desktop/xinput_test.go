package desktop

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/jezek/xgb/xproto"

	"github.com/journey/journey/internal/testkit"
)

// startBareX returns a desktop that has only an X server.
func startBareX(t *testing.T) *Desktop {
	t.Helper()
	testkit.Need(t, "Xvfb")
	d := &Desktop{config: Config{Size: "320x320", Env: os.Environ(), Dir: t.TempDir()}, env: map[string]string{}}
	t.Cleanup(d.Close)
	if err := d.startX(t.Context()); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestInputLeavesDownWhatAProgramHolds(t *testing.T) {
	d := startBareX(t)
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	err := d.x.withConn(ctx, func(product *xConn) error {
		k, err := product.readKeymap()
		if err != nil {
			return err
		}
		product.sendInput(xproto.KeyPress, byte(k.keys[shiftKey].code), Point{})
		product.sendInput(xproto.KeyPress, byte(k.keys[controlKey].code), Point{})
		product.sendInput(xproto.ButtonPress, byte(Left), Point{})
		product.Sync()

		if err := d.Press(ctx, Target{}, []Chord{{controlKey, altKey, 'a'}, {'B'}}); err != nil {
			return err
		}
		if err := d.Click(ctx, Place{At: &Point{1, 1}}, Left, 0); err != nil {
			return err
		}
		from, to := Place{At: &Point{1, 1}}, Place{At: &Point{9, 9}}
		for _, err := range []error{d.Click(ctx, from, Left, 1), d.Drag(ctx, from, to, Left)} {
			if _, ok := errors.AsType[*AppError](err); !ok {
				t.Errorf("want a fault for a button that is down, got %v", err)
			}
		}
		modifiers, modifiersErr := d.Modifiers(ctx)
		pointer, pointerErr := d.Pointer(ctx)
		if modifiers.String() != "shift+ctrl" || !slices.Equal(pointer.Buttons, []string{"left"}) {
			t.Errorf("want shift+ctrl and the left button, got %q and %q", modifiers, pointer.Buttons)
		}
		return errors.Join(modifiersErr, pointerErr)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAKeyIsNotHeldWhileAShortcutDelaysItsRelease(t *testing.T) {
	d := startBareX(t)
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	err := d.x.withConn(ctx, func(manager *xConn) error {
		k, err := manager.readKeymap()
		if err != nil {
			return err
		}
		// The keyboard freezes at this shortcut until the manager lets it go on, which it never does.
		xproto.GrabKey(manager.Conn, false, manager.root, xproto.ModMaskControl, k.keys['a'].code, xproto.GrabModeAsync, xproto.GrabModeSync)
		manager.Sync()
		if err := d.Press(ctx, Target{}, []Chord{{controlKey, 'a'}}); err != nil {
			return err
		}
		control := byte(k.keys[controlKey].code)
		core, coreErr := xproto.QueryKeymap(manager.Conn).Reply()
		isHeld, err := manager.heldOn(xtestKeyboard)
		if err := errors.Join(coreErr, err); err != nil {
			return err
		}
		if delayed := core.Keys[control/8]>>(control%8)&1 == 1; !delayed || isHeld(control) {
			t.Errorf("want the release delayed and the key not held, got %v and %v", delayed, isHeld(control))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
