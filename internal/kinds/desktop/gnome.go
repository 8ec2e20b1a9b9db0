package desktop

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
)

const (
	shellName = "org.gnome.Shell"
	// shellNotifier is the service that owns org.freedesktop.Notifications for GNOME Shell.
	shellNotifier      = "org.gnome.Shell.Notifications.service"
	shellMode          = "journey"
	extensionID        = "desktop@journey"
	extensionInterface = "journey.Shell"
)

//go:embed gnome.js
var extensionSource string

// installExtension writes our GNOME Shell extension, and a session mode that enables it. Unlike the
// enabled-extensions setting, a mode leaves the box's own settings alone.
func (d *Desktop) installExtension(ctx context.Context) error {
	said, err := d.ask(ctx, "gnome-shell", "--version")
	if err != nil {
		return err
	}
	var version int
	_, number, _ := strings.Cut(said, "GNOME Shell ")
	if _, err := fmt.Sscanf(number, "%d", &version); err != nil {
		return fmt.Errorf("gnome-shell --version printed no version, but %q", said)
	}
	source := "const Main = imports.ui.main;\n" + extensionSource + "function init() { return new JourneyExtension(); }\n"
	if version >= 45 { // extensions became ES modules
		source = "import * as Main from 'resource:///org/gnome/shell/ui/main.js';\n" + extensionSource + "export default JourneyExtension;\n"
	}
	extension := filepath.Join("extensions", extensionID)
	files := map[string]string{
		filepath.Join(extension, "extension.js"): source,
		filepath.Join(extension, "metadata.json"): fmt.Sprintf(
			`{"uuid": %q, "name": "journey", "description": "Reads and drives a test desktop.", "shell-version": ["%d"]}`, extensionID, version),
		filepath.Join("modes", shellMode+".json"): fmt.Sprintf(
			`{"parentMode": "user", "showWelcomeDialog": false, "enabledExtensions": [%q]}`, extensionID),
	}
	data := filepath.Join(d.config.Dir, "share")
	for name, text := range files {
		path := filepath.Join(data, "gnome-shell", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	d.daemonVars["XDG_DATA_DIRS"] = strings.Join(append(dataDirs(d.config.Env), data), ":")
	d.daemonVars["GNOME_SHELL_SESSION_MODE"] = shellMode
	return nil
}

// awaitShell waits until GNOME Shell shows an empty desktop, and its notification server is up.
func (d *Desktop) awaitShell(ctx context.Context) error {
	return retry(ctx, func() error {
		var ready bool
		err := d.shell(ctx).call("Prepare").Store(&ready)
		switch {
		case isErrorReply(err):
			return retryf("it has not loaded the extension %s: %v", extensionID, err)
		case err != nil:
			return err
		case !ready:
			return retryf("it is still starting")
		}
		if owned, err := d.nameHasOwner(ctx, notificationsName); owned || err != nil {
			return err
		}
		return retryf("its notification server has not started")
	})
}

// shellScreen is the screen of GNOME Shell on Wayland, reached through our extension. Like an xConn, it serves
// one action, and ends with that action's context.
type shellScreen struct {
	ctx    context.Context
	object dbus.BusObject
	size   Rect
}

func (d *Desktop) shell(ctx context.Context) *shellScreen {
	return &shellScreen{ctx: ctx, object: d.session.Object(shellName, "/journey/Shell"), size: d.area()}
}

func (s *shellScreen) call(method string, args ...any) *dbus.Call {
	call := s.object.CallWithContext(s.ctx, extensionInterface+"."+method, 0, args...)
	if call.Err != nil {
		call.Err = fmt.Errorf("asking GNOME Shell: %w", call.Err)
	}
	return call
}

func (s *shellScreen) area() Rect { return s.size }

func (s *shellScreen) image(r Rect) (image.Image, error) {
	area := struct{ X, Y, Width, Height int32 }{int32(r.X), int32(r.Y), int32(r.Width), int32(r.Height)}
	var file []byte
	if err := s.call("Picture", area).Store(&file); err != nil {
		return nil, err
	}
	return png.Decode(bytes.NewReader(file))
}

func (s *shellScreen) inputState() (at Point, held inputMask, err error) {
	var x, y int32
	var mask uint32
	err = s.call("Input").Store(&x, &y, &mask)
	// On Wayland, mutter sets the middle button's bit for the right button, and the other way round.
	const middle, right = 1 << 9, 1 << 10
	mask = mask&^(middle|right) | (mask&middle)<<1 | (mask&right)>>1
	return Point{int(x), int(y)}, inputMask(mask), err
}

func (s *shellScreen) moveTo(at Point) error {
	if err := s.call("Move", int32(at.X), int32(at.Y)).Err; err != nil {
		return err
	}
	// Another thread of the shell moves the pointer.
	return retry(s.ctx, func() error {
		now, _, err := s.inputState()
		if err == nil && now != at {
			return retryf("the pointer stays at %s on its way to %s: has an application confined it?", now, at)
		}
		return err
	})
}

func (s *shellScreen) setButton(button Button, down bool) error {
	return s.call("Button", uint32(button), down).Err
}

func (s *shellScreen) clickButton(button Button, count int) error {
	return s.call("Click", uint32(button), uint32(count)).Err
}

// awaitInputRead waits until the shell has passed on all input. Wayland does not tell when it has been read.
func (s *shellScreen) awaitInputRead(context.Context) error { return s.call("AwaitFrame").Err }

// shellWindow is a window or a popup as the extension describes it.
type shellWindow struct {
	Window
	Surface Rect `json:"surface"`
	Popup   bool `json:"popup"`
	Drawn   bool `json:"drawn"`
}

// stack lists the windows and the popups, bottom first.
func (s *shellScreen) stack() (stack []shellWindow, err error) {
	var text string
	if err := s.call("Windows").Store(&text); err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(text), &stack)
	return stack, err
}

// list returns either the popups or the other windows, bottom first.
func (s *shellScreen) list(popups bool) ([]Window, error) {
	stack, err := s.stack()
	windows := []Window{}
	for _, w := range stack {
		if w.Popup == popups {
			w.surface = w.Surface
			windows = append(windows, w.Window)
		}
	}
	return windows, err
}

func (s *shellScreen) windows() ([]Window, error) {
	windows, err := s.list(false)
	slices.SortFunc(windows, func(a, b Window) int { return cmp.Compare(a.ID, b.ID) })
	return windows, err
}

func (s *shellScreen) popups() ([]Window, error) { return s.list(true) }

// hasDrawn reports whether the screen has the pixels of a window that matches. It serves X11 too, where a window
// is mapped well before that.
func (s *shellScreen) hasDrawn(matches func(Window) bool) (bool, error) {
	stack, err := s.stack()
	if !slices.ContainsFunc(stack, func(w shellWindow) bool { return w.Drawn && !w.Popup && matches(w.Window) }) {
		return false, err
	}
	err = s.call("AwaitFrame").Err
	return err == nil, err
}

func (s *shellScreen) activate(ctx context.Context, window Window) error {
	return retry(ctx, func() error {
		windows, err := s.windows()
		if err != nil || slices.ContainsFunc(windows, func(w Window) bool { return w.ID == window.ID && w.Focused }) {
			return err
		}
		if err := s.call("Activate", window.ID).Err; err != nil {
			return err
		}
		return errNoFocus(window.Title)
	})
}
