package desktop

import (
	"context"
	"errors"
	"slices"
	"strconv"
)

// Element is all that AT-SPI tells of one element.
type Element struct {
	App         string   `json:"app"`
	PID         int      `json:"pid"`
	Window      string   `json:"window"`
	Role        string   `json:"role"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Text        *string  `json:"text"`
	Value       *float64 `json:"value"`
	States      []string `json:"states"`
	Selection   string   `json:"selection"` // the selected part of Text
	Selected    []string `json:"selected"`  // the names of the selected children
	Bounds      Rect     `json:"bounds"`    // on Wayland, within its window
}

// String gives the element's value, else its text, else its name.
func (e Element) String() string {
	switch {
	case e.Value != nil:
		return strconv.FormatFloat(*e.Value, 'f', -1, 64)
	case e.Text != nil:
		return *e.Text
	}
	return e.Name
}

// Element waits for the target and reads it.
func (d *Desktop) Element(ctx context.Context, t Target) (e Element, err error) {
	err = until(ctx, func() error {
		n, err := d.a11y.find(ctx, t, false)
		if err != nil {
			return err
		}
		if e, err = d.describe(ctx, n); refused(err) {
			return notYetf("%s refused to describe %s: %v", n.app, n, err) // it may have just been replaced
		}
		return n.app.blame(ctx, "", err)
	})
	return e, err
}

func (d *Desktop) describe(ctx context.Context, n *node) (Element, error) {
	a := d.a11y
	e := Element{
		App: n.app.name, PID: n.app.pid, Window: n.window().Name,
		Role: n.Role, Name: n.Name, States: n.States, Selected: []string{},
	}
	has, err := a.interfaces(ctx, n)
	if err != nil {
		return e, err
	}
	err = a.get(ctx, n.ref, "Accessible", "Description", &e.Description)
	if err == nil && has("Text") {
		e.Text = new(string)
		*e.Text, e.Selection, err = a.text(ctx, n)
	}
	if err == nil && has("Value") {
		e.Value = new(float64)
		err = a.get(ctx, n.ref, "Value", "CurrentValue", e.Value)
	}
	if err == nil && has("Component") {
		e.Bounds, err = d.bounds(ctx, n)
	}
	for _, child := range n.Children {
		if slices.Contains(child.States, "selected") {
			e.Selected = append(e.Selected, child.Name)
		}
	}
	return e, err
}

func (a *accessibility) interfaces(ctx context.Context, n *node) (has func(name string) bool, err error) {
	var names []string
	err = a.call(ctx, n.ref, "Accessible.GetInterfaces").Store(&names)
	return func(name string) bool { return slices.Contains(names, atspi+name) }, err
}

func (a *accessibility) text(ctx context.Context, n *node) (whole, selected string, err error) {
	var length int32
	if err := a.get(ctx, n.ref, "Text", "CharacterCount", &length); err != nil {
		return "", "", err
	}
	if err := a.call(ctx, n.ref, "Text.GetText", int32(0), length).Store(&whole); err != nil {
		return "", "", err
	}
	start, end, err := a.selection(ctx, n)
	if err == nil && start < end {
		err = a.call(ctx, n.ref, "Text.GetText", start, end).Store(&selected)
	}
	return whole, selected, err
}

// selection gives the offsets of the selected text, which are equal when there is none.
func (a *accessibility) selection(ctx context.Context, n *node) (start, end int32, err error) {
	var count int32
	if err = a.call(ctx, n.ref, "Text.GetNSelections").Store(&count); err == nil && count > 0 {
		err = a.call(ctx, n.ref, "Text.GetSelection", int32(0)).Store(&start, &end)
	}
	return min(start, end), max(start, end), err
}

// What extents are measured from.
const onScreen, inWindow = uint32(0), uint32(1)

// bounds gives an element's place on the screen or, on Wayland, in its window.
func (d *Desktop) bounds(ctx context.Context, n *node) (Rect, error) {
	if d.x == nil {
		return d.a11y.extents(ctx, n, inWindow)
	}
	if !n.app.isGTK4() {
		return d.a11y.extents(ctx, n, onScreen)
	}
	// GTK 4 does not know where its windows are, and measures from inside their border.
	r, err := d.a11y.extents(ctx, n, inWindow)
	inner, innerErr := d.a11y.extents(ctx, n.window(), inWindow)
	if err := errors.Join(err, innerErr); err != nil {
		return r, err
	}
	err = d.x.with(ctx, func(x *xConn) error {
		window, found, err := x.windowOf(n)
		if err == nil && !found {
			return notYetf("the window %q of %s is not on the screen", n.window().Name, n.app)
		}
		outer := window.Bounds
		r.X, r.Y = r.X+outer.X+(outer.Width-inner.Width)/2, r.Y+outer.Y+(outer.Height-inner.Height)/2
		return err
	})
	return r, err
}

func (a *accessibility) extents(ctx context.Context, n *node, coordinates uint32) (Rect, error) {
	var r struct{ X, Y, Width, Height int32 }
	err := a.call(ctx, n.ref, "Component.GetExtents", coordinates).Store(&r)
	return Rect{int(r.X), int(r.Y), int(r.Width), int(r.Height)}, err
}
