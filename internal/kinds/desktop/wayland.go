package desktop

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/godbus/dbus/v5"
)

const (
	remoteDesktop = "org.gnome.Mutter.RemoteDesktop"
	ownerChanged  = "SelectionOwnerChanged"
)

// remoteSession is a session of mutter's remote desktop interface, which lets us send input and read the
// clipboard.
type remoteSession struct {
	object  dbus.BusObject
	changes chan *dbus.Signal // the clipboard's changes of owner that types has not read yet
	offered []string          // the formats of the last one that it has read
}

// awaitCompositor waits for the compositor's socket, and opens the remote session. A custom compositor need
// not offer one.
func (d *Desktop) awaitCompositor(ctx context.Context) error {
	return retry(ctx, func() error {
		entries, err := os.ReadDir(d.config.Runtime)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(entries, func(e fs.DirEntry) bool {
			return e.Type() == fs.ModeSocket && strings.HasPrefix(e.Name(), "wayland-")
		})
		if i < 0 {
			return retryf("it has made no wayland-* socket in XDG_RUNTIME_DIR")
		}
		d.env["WAYLAND_DISPLAY"] = entries[i].Name()
		owned, err := d.nameHasOwner(ctx, remoteDesktop)
		switch {
		case err != nil:
			return err
		case owned:
			_, err = d.remoteSession(ctx)
			return err
		case len(d.config.Manager) == 0:
			return retryf("it does not offer %s", remoteDesktop)
		}
		return nil
	})
}

// remoteSession returns the desktop's remote session, and creates it on first use.
func (d *Desktop) remoteSession(ctx context.Context) (*remoteSession, error) {
	if d.remote != nil {
		return d.remote, nil
	}
	remote, err := newRemoteSession(ctx, d.session)
	if err != nil {
		return nil, err
	}
	remote.changes = make(chan *dbus.Signal, 4096)
	d.session.Signal(remote.changes)
	if err := d.session.AddMatchSignalContext(ctx, dbus.WithMatchObjectPath(remote.object.Path()), dbus.WithMatchMember(ownerChanged)); err != nil {
		return nil, err
	}
	if err := remote.call(ctx, "Start").Err; err != nil {
		return nil, err
	}
	if err := remote.call(ctx, "EnableClipboard", map[string]dbus.Variant{}).Err; err != nil {
		return nil, err
	}
	// The first motion creates the pointer, which GTK 3 grabs to open a menu. The far corner keeps it out of the way.
	if err := remote.call(ctx, "NotifyPointerMotionRelative", 1e4, 1e4).Err; err != nil {
		return nil, err
	}
	// The first key creates the keyboard, and no window has the focus until there is one.
	if err := remote.pressKeys(ctx, []Chord{{shiftKey}}); err != nil {
		return nil, err
	}
	d.remote = remote
	return remote, nil
}

// newRemoteSession creates a session that has yet to be started.
func newRemoteSession(ctx context.Context, conn *dbus.Conn) (*remoteSession, error) {
	var path dbus.ObjectPath
	err := conn.Object(remoteDesktop, "/org/gnome/Mutter/RemoteDesktop").CallWithContext(ctx, remoteDesktop+".CreateSession", 0).Store(&path)
	if isErrorReply(err) {
		return nil, fmt.Errorf("real input and the clipboard are %w on a Wayland compositor without %s: %w", ErrUnsupported, remoteDesktop, err)
	}
	return &remoteSession{object: conn.Object(remoteDesktop, path)}, err
}

func (r *remoteSession) id(ctx context.Context) (id string, err error) {
	err = getProperty(ctx, r.object, remoteDesktop+".Session", "SessionId", &id)
	return id, err
}

func (r *remoteSession) call(ctx context.Context, method string, args ...any) *dbus.Call {
	return r.object.CallWithContext(ctx, remoteDesktop+".Session."+method, 0, args...)
}

func (r *remoteSession) pressKeys(ctx context.Context, chords []Chord) error {
	for _, symbol := range slices.Concat(chords...) {
		isFunctionKey := symbol>>8 == 0xff
		if symbol > unicode.MaxASCII && !isFunctionKey {
			character := rune(symbol &^ unicodeKeysym)
			return fmt.Errorf("a real key for %q is %w on the wayland desktops, whose layout lacks it: type it into an element without physical",
				character, ErrUnsupported)
		}
	}
	for _, chord := range chords {
		// mutter only lets a menu open if the key released last is the key pressed last. So keys are released
		// in the order in which they were pressed. That includes Shift, which mutter would otherwise release
		// last.
		chord = withShift(chord)
		// All events are sent before any reply is awaited, so that a busy machine cannot hold a key down until
		// it repeats.
		replies := make(chan *dbus.Call, 2*len(chord))
		const notify = remoteDesktop + ".Session.NotifyKeyboardKeysym"
		for _, down := range []bool{true, false} {
			for _, symbol := range chord {
				r.object.GoWithContext(ctx, notify, 0, replies, uint32(symbol), down)
			}
		}
		for range cap(replies) {
			if err := (<-replies).Err; err != nil {
				return fmt.Errorf("sending a key to the compositor: %w", err)
			}
		}
	}
	return nil
}

// withShift returns chord with an explicit Shift if its last key needs one in mutter's default layout.
func withShift(chord Chord) Chord {
	const (
		shifted = `ABCDEFGHIJKLMNOPQRSTUVWXYZ!@#$%^&*()_+{}|:"<>?~`
		plain   = `abcdefghijklmnopqrstuvwxyz1234567890-=[]\;',./` + "`"
	)
	held := slices.Clone(chord[:len(chord)-1])
	last := chord[len(chord)-1]
	at := strings.IndexRune(shifted, rune(last))
	if at < 0 {
		return chord
	}
	if !slices.Contains(held, shiftKey) {
		held = append(held, shiftKey)
	}
	return append(held, keysym(plain[at]))
}

func (r *remoteSession) types(ctx context.Context) ([]string, error) {
	// mutter only announces the formats. Its reply to any call follows the announcements that it has made so far.
	if _, err := r.id(ctx); err != nil {
		return nil, err
	}
	for len(r.changes) > 0 {
		signal := <-r.changes
		var options map[string]dbus.Variant
		if signal.Name != remoteDesktop+".Session."+ownerChanged || dbus.Store(signal.Body, &options) != nil {
			continue
		}
		types := options["mime-types"].Value()
		if tuple, ok := types.([]any); ok && len(tuple) == 1 { // as mutter sends it, against its documentation
			types = tuple[0]
		}
		r.offered, _ = types.([]string)
	}
	return r.offered, nil
}

func (r *remoteSession) read(ctx context.Context, format string, limit int) ([]byte, error) {
	var fd dbus.UnixFD
	if err := r.call(ctx, "SelectionRead", format).Store(&fd); err != nil {
		if isErrorReply(err) && strings.Contains(err.Error(), "No selection owner") {
			return nil, nil
		}
		return nil, err
	}
	pipe := os.NewFile(uintptr(fd), "clipboard") // mutter has made it non-blocking, so closing it ends a read
	defer pipe.Close()
	defer context.AfterFunc(ctx, func() { pipe.Close() })()
	return io.ReadAll(io.LimitReader(pipe, int64(limit)+1))
}
