package desktop

import (
	"context"
	"errors"
	"slices"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

// sendInput sends one input event. It does not wait for a reply, so that a busy machine cannot hold a key down
// until it repeats.
func (x *xConn) sendInput(kind, detail byte, at Point) {
	xtest.FakeInput(x.Conn, kind, detail, xproto.TimeCurrentTime, x.root, int16(at.X), int16(at.Y), 0)
}

func (x *xConn) moveTo(at Point) error {
	x.sendInput(xproto.MotionNotify, 0, at)
	return nil
}

func (x *xConn) setButton(button Button, down bool) error {
	kind := byte(xproto.ButtonRelease)
	if down {
		kind = xproto.ButtonPress
	}
	x.sendInput(kind, byte(button), Point{})
	return nil
}

func (x *xConn) clickButton(button Button, count int) error {
	for range count {
		x.sendInput(xproto.ButtonPress, byte(button), Point{})
		x.sendInput(xproto.ButtonRelease, byte(button), Point{})
	}
	return nil
}

// keymap is the X server's keyboard layout.
type keymap struct {
	*xConn
	keys    map[keysym]key
	unused  []xproto.Keycode
	pending int // keys remapped since the application last read all its input
}

type key struct {
	code    xproto.Keycode
	shifted bool
}

func (x *xConn) readKeymap() (*keymap, error) {
	setup := xproto.Setup(x.Conn)
	mapping, err := xproto.GetKeyboardMapping(x.Conn, setup.MinKeycode, byte(setup.MaxKeycode-setup.MinKeycode+1)).Reply()
	if err != nil {
		return nil, err
	}
	k := &keymap{xConn: x, keys: map[keysym]key{}}
	code := setup.MinKeycode
	for symbols := range slices.Chunk(mapping.Keysyms, int(mapping.KeysymsPerKeycode)) {
		if slices.Max(symbols) == 0 && code > setup.MinKeycode {
			k.unused = append(k.unused, code)
		}
		for level, symbol := range symbols[:min(2, len(symbols))] {
			if _, known := k.keys[keysym(symbol)]; !known && !slices.Contains(x.server.remapped, code) {
				k.keys[keysym(symbol)] = key{code, level == 1}
			}
		}
		code++
	}
	return k, nil
}

// remap assigns a symbol that the layout lacks to a spare key, and returns that key. An application looks a
// key up only when it reads the event, so a key is reused only after the application has read its input.
func (k *keymap) remap(ctx context.Context, symbol keysym) (key, error) {
	var code xproto.Keycode
	remapped := &k.server.remapped
	switch {
	case len(k.unused) > 0:
		code, k.unused = k.unused[0], k.unused[1:]
	case len(*remapped) == 0:
		return key{}, errors.New("the keyboard layout has no unused key to type a character that it lacks")
	default:
		if k.pending == len(*remapped) {
			if err := k.awaitInputRead(ctx); err != nil {
				return key{}, err
			}
			k.pending = 0
		}
		code, *remapped = (*remapped)[0], (*remapped)[1:]
	}
	*remapped = append(*remapped, code)
	k.pending++
	both := []xproto.Keysym{xproto.Keysym(symbol), xproto.Keysym(symbol)}
	return key{code: code}, xproto.ChangeKeyboardMappingChecked(k.Conn, 1, code, 2, both).Check()
}

// pressKeys presses and releases each chord, and waits until the application has read the events.
func (x *xConn) pressKeys(ctx context.Context, chords []Chord) error {
	k, err := x.readKeymap()
	if err != nil {
		return err
	}
	for _, chord := range chords {
		var codes []xproto.Keycode
		for _, symbol := range chord {
			found, ok := k.keys[symbol]
			if !ok {
				found, err = k.remap(ctx, symbol)
				if err != nil {
					return err
				}
			}
			if found.shifted && !slices.Contains(chord, shiftKey) {
				codes = append(codes, k.keys[shiftKey].code)
			}
			codes = append(codes, found.code)
		}
		for _, code := range codes {
			x.sendInput(xproto.KeyPress, byte(code), Point{})
		}
		for _, code := range slices.Backward(codes) {
			x.sendInput(xproto.KeyRelease, byte(code), Point{})
		}
	}
	return x.awaitInputRead(ctx)
}
