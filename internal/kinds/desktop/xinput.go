package desktop

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jezek/xgb"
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

// Every program's XTEST input comes from these two devices, so our release would also end another program's press.
const (
	xtestPointer  = 4
	xtestKeyboard = 5
)

// heldOn returns a function that reports whether a key or button of an XTEST device is down. The core protocol's
// answer would not do: while a window manager handles a shortcut, it still shows keys that we have released.
func (x *xConn) heldOn(device byte) (func(code byte) bool, error) {
	const name, queryDeviceState = "XInputExtension", 30 // xgb has no package for it
	extension, err := xproto.QueryExtension(x.Conn, uint16(len(name)), name).Reply()
	if err != nil {
		return nil, err
	}
	request := []byte{extension.MajorOpcode, queryDeviceState, 0, 0, device, 0, 0, 0}
	xgb.Put16(request[2:], uint16(len(request)/4))
	cookie := x.NewCookie(true, true)
	x.NewRequest(request, cookie)
	reply, err := cookie.Reply()
	const offset, size = 36, 32 // of the bits, one for each code
	if err != nil || len(reply) < offset+size {
		return nil, cmp.Or(err, errors.New("the X server does not tell which keys and buttons are down"))
	}
	return func(code byte) bool { return reply[offset+int(code/8)]>>(code%8)&1 == 1 }, nil
}

// checkNotHeld refuses to press a button that another program holds.
func (x *xConn) checkNotHeld(button Button) error {
	isHeld, err := x.heldOn(xtestPointer)
	if err == nil && button < wheelUp && isHeld(byte(button)) {
		return faultf("the %s button cannot be pressed, because a program holds it down", buttonNames()[button-Left])
	}
	return err
}

func (x *xConn) setButton(button Button, down bool) error {
	kind := byte(xproto.ButtonRelease)
	if down {
		if err := x.checkNotHeld(button); err != nil {
			return err
		}
		kind = xproto.ButtonPress
	}
	x.sendInput(kind, byte(button), Point{})
	return nil
}

func (x *xConn) clickButton(button Button, count int) error {
	if count == 0 {
		return nil
	}
	if err := x.checkNotHeld(button); err != nil {
		return err
	}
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

// pressKeys presses and releases each chord, and waits until the application has read the events. A key that
// another program holds stays down, as it does on Wayland.
func (x *xConn) pressKeys(ctx context.Context, chords []Chord) error {
	k, err := x.readKeymap()
	if err != nil {
		return err
	}
	isHeld, err := x.heldOn(xtestKeyboard)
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
		codes = slices.DeleteFunc(codes, func(code xproto.Keycode) bool { return isHeld(byte(code)) })
		for _, code := range codes {
			x.sendInput(xproto.KeyPress, byte(code), Point{})
		}
		for _, code := range slices.Backward(codes) {
			x.sendInput(xproto.KeyRelease, byte(code), Point{})
		}
	}
	return x.awaitInputRead(ctx)
}
