package desktop

import (
	"context"
	"errors"
	"slices"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

// fake sends one input event without waiting, so that a busy machine cannot hold a key down until it repeats.
func (x *xConn) fake(kind, detail byte, at Point) {
	xtest.FakeInput(x.Conn, kind, detail, xproto.TimeCurrentTime, x.root, int16(at.X), int16(at.Y), 0)
}

func (x *xConn) moveTo(at Point) { x.fake(xproto.MotionNotify, 0, at) }

func (x *xConn) clickButton(button Button, count int) {
	for range count {
		x.fake(xproto.ButtonPress, byte(button), Point{})
		x.fake(xproto.ButtonRelease, byte(button), Point{})
	}
}

// keyboard is the X server's layout.
type keyboard struct {
	*xConn
	keys    map[keysym]key
	unused  []xproto.Keycode
	pending int // keys lent since the application last caught up
}

type key struct {
	code    xproto.Keycode
	shifted bool
}

func (x *xConn) keyboard() (*keyboard, error) {
	setup := xproto.Setup(x.Conn)
	mapping, err := xproto.GetKeyboardMapping(x.Conn, setup.MinKeycode, byte(setup.MaxKeycode-setup.MinKeycode+1)).Reply()
	if err != nil {
		return nil, err
	}
	k := &keyboard{xConn: x, keys: map[keysym]key{}}
	code := setup.MinKeycode
	for symbols := range slices.Chunk(mapping.Keysyms, int(mapping.KeysymsPerKeycode)) {
		if slices.Max(symbols) == 0 && code > setup.MinKeycode {
			k.unused = append(k.unused, code)
		}
		for level, symbol := range symbols[:min(2, len(symbols))] {
			if _, known := k.keys[keysym(symbol)]; !known && !slices.Contains(x.server.lent, code) {
				k.keys[keysym(symbol)] = key{code, level == 1}
			}
		}
		code++
	}
	return k, nil
}

// lend puts a symbol that the layout lacks on an unused key. An application looks a key up when it
// reads the event, so the key keeps the symbol, and is lent again only once that has happened.
func (k *keyboard) lend(ctx context.Context, symbol keysym) (key, error) {
	var code xproto.Keycode
	lent := &k.server.lent
	switch {
	case len(k.unused) > 0:
		code, k.unused = k.unused[0], k.unused[1:]
	case len(*lent) == 0:
		return key{}, errors.New("the keyboard layout has no unused key to type a character that it lacks")
	default:
		if k.pending == len(*lent) {
			if err := k.delivered(ctx); err != nil {
				return key{}, err
			}
			k.pending = 0
		}
		code, *lent = (*lent)[0], (*lent)[1:]
	}
	*lent = append(*lent, code)
	k.pending++
	both := []xproto.Keysym{xproto.Keysym(symbol), xproto.Keysym(symbol)}
	return key{code: code}, xproto.ChangeKeyboardMappingChecked(k.Conn, 1, code, 2, both).Check()
}

func (x *xConn) pressKeys(ctx context.Context, chords []Chord) error {
	k, err := x.keyboard()
	if err != nil {
		return err
	}
	for _, chord := range chords {
		var codes []xproto.Keycode
		for _, symbol := range chord {
			found, ok := k.keys[symbol]
			if !ok {
				if found, err = k.lend(ctx, symbol); err != nil {
					return err
				}
			}
			if found.shifted && !slices.Contains(chord, shiftKey) {
				codes = append(codes, k.keys[shiftKey].code)
			}
			codes = append(codes, found.code)
		}
		for _, code := range codes {
			x.fake(xproto.KeyPress, byte(code), Point{})
		}
		for _, code := range slices.Backward(codes) {
			x.fake(xproto.KeyRelease, byte(code), Point{})
		}
	}
	return x.delivered(ctx)
}
