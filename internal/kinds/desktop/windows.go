package desktop

import (
	"context"
	"slices"
	"strings"

	"github.com/journey/journey/internal/host/process"
)

// Window is a top-level window.
type Window struct {
	ID        uint32 `json:"id"` // the X window id, GNOME Shell's number on Wayland, or 0
	Title     string `json:"title"`
	App       string `json:"app"`
	PID       int    `json:"pid"`
	Focused   bool   `json:"focused"`
	Showing   bool   `json:"showing"`
	Maximized bool   `json:"maximized"`
	Bounds    Rect   `json:"bounds"`

	surface Rect // on Wayland, Bounds and the shadow around them
}

func (w Window) String() string { return w.Title }

// Windows returns the top-level windows. It asks the window manager or, on bare mutter, the applications.
func (d *Desktop) Windows(ctx context.Context) (windows []Window, err error) {
	if d.listsWindows() {
		err = d.withWindowSystem(ctx, func(s windowSystem) error {
			windows, err = s.windows()
			return err
		})
		return windows, err
	}
	apps, err := d.a11y.registeredApps(ctx)
	if err != nil {
		return nil, err
	}
	return d.accessibleWindows(ctx, apps)
}

func (d *Desktop) accessibleWindows(ctx context.Context, apps []*application) ([]Window, error) {
	windows := []Window{}
	for _, app := range apps {
		root, err := d.a11y.readTree(ctx, app, 1)
		if err != nil {
			return nil, err
		}
		if root == nil {
			continue
		}
		for _, n := range root.Children {
			size, err := d.bounds(ctx, n)
			if isErrorReply(err) {
				continue // it has just closed
			}
			if err != nil {
				return nil, app.wrapError(ctx, "", err)
			}
			windows = append(windows, Window{
				Title: n.Name, App: app.name, PID: app.pid, Focused: n.states.has(stateActive), Showing: true,
				Bounds: Rect{Width: size.Width, Height: size.Height},
			})
		}
	}
	return windows, nil
}

// WatchNewWindow returns a function that reports whether a process started after this call shows a window. Any new
// process counts, because a launcher may hand over to another program.
func (d *Desktop) WatchNewWindow() func(context.Context) (bool, error) {
	earlier := map[int]bool{}
	for _, p := range process.Descendants() {
		earlier[p.PID] = true
	}
	return func(ctx context.Context) (bool, error) {
		apps, err := d.a11y.registeredApps(ctx)
		if err != nil {
			return false, err
		}
		apps = slices.DeleteFunc(apps, func(app *application) bool { return earlier[app.pid] })
		var windows []Window
		if d.listsWindows() {
			windows, err = d.Windows(ctx)
		} else {
			windows, err = d.accessibleWindows(ctx, apps)
		}
		// A Wayland application reports its window as showing before the compositor has it, so we also wait for
		// the focus. Without a remote session there is no keyboard, and no window ever gets the focus.
		needsFocus := !d.listsWindows() && d.remote != nil
		isNew := func(w Window) bool { return !earlier[w.PID] && w.Showing && (w.Focused || !needsFocus) }
		shown := slices.ContainsFunc(windows, isNew)
		if shown && d.config.Kind.isGNOME() {
			shown, err = d.shell(ctx).hasDrawn(isNew)
		}
		if shown {
			_, err = d.a11y.identifiedApps(ctx) // learn its name while it still answers
		}
		return shown, err
	}
}

// windowOf returns the managed window that contains n. It finds none for an element of a popup.
func windowOf(s windowList, n *node) (window Window, found bool, err error) {
	windows, err := s.windows()
	windows = slices.DeleteFunc(windows, func(w Window) bool { return w.PID != n.app.pid })
	top := n.window()
	titled := slices.DeleteFunc(slices.Clone(windows), func(w Window) bool { return strings.TrimSpace(w.Title) != top.Name })
	if len(titled) > 0 {
		windows = titled
	} else if !n.app.isGTK4() && top.Role != "frame" && top.Role != "dialog" {
		return Window{}, false, err
	}
	// If several windows have the same title, only the focus can match a managed window to an accessible one.
	for _, w := range windows {
		if len(windows) == 1 || w.Focused == top.states.has(stateActive) {
			return w, true, err
		}
	}
	return Window{}, false, err
}

func errNoFocus(title string) error {
	return retryf("the window %q does not take the focus: is a dialog in front of it?", title)
}
