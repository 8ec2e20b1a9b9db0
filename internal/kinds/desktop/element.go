package desktop

import (
	"context"
	"errors"
	"slices"
	"strconv"
)

// Element holds the properties of one element, as AT-SPI reports them.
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
	Bounds      Rect     `json:"bounds"`    // within its window on bare mutter
}

// Lasting returns the element without its focus and bounds, which change on a click elsewhere or when its window moves.
func (e Element) Lasting() any {
	e.States = slices.DeleteFunc(slices.Clone(e.States), func(state string) bool { return state == "focused" || state == "active" })
	e.Bounds = Rect{}
	return e
}

// String returns the element's value, else its text, else its name.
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
	err = retry(ctx, func() error {
		n, err := d.a11y.find(ctx, t, false)
		if err != nil {
			return err
		}
		e, err = d.describe(ctx, n)
		if isErrorReply(err) {
			return retryf("%s refused to describe %s: %v", n.app, n, err) // it may have just been replaced
		}
		return n.app.wrapError(ctx, "", err)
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
	err = a.getProperty(ctx, n.ref, "Accessible", "Description", &e.Description)
	if err == nil && has("Text") {
		e.Text = new(string)
		*e.Text, e.Selection, err = a.text(ctx, n)
	}
	if err == nil && has("Value") {
		e.Value = new(float64)
		err = a.getProperty(ctx, n.ref, "Value", "CurrentValue", e.Value)
	}
	if err == nil && has("Component") {
		e.Bounds, err = d.bounds(ctx, n)
		if errors.Is(err, errResizing) {
			err = nil
		}
	}
	for _, child := range n.Children {
		if slices.Contains(child.States, "selected") {
			e.Selected = append(e.Selected, child.Name)
		}
	}
	return e, err
}

// interfaces returns a function that reports whether n implements an AT-SPI interface, such as "Text".
func (a *accessibility) interfaces(ctx context.Context, n *node) (has func(name string) bool, err error) {
	var names []string
	err = a.call(ctx, n.ref, "Accessible.GetInterfaces").Store(&names)
	return func(name string) bool { return slices.Contains(names, atspiPrefix+name) }, err
}

func (a *accessibility) text(ctx context.Context, n *node) (whole, selected string, err error) {
	var length int32
	if err := a.getProperty(ctx, n.ref, "Text", "CharacterCount", &length); err != nil {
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

// selection returns the offsets of the selected text, which are equal when there is none.
func (a *accessibility) selection(ctx context.Context, n *node) (start, end int32, err error) {
	var count int32
	err = a.call(ctx, n.ref, "Text.GetNSelections").Store(&count)
	if err == nil && count > 0 {
		err = a.call(ctx, n.ref, "Text.GetSelection", int32(0)).Store(&start, &end)
	}
	return min(start, end), max(start, end), err
}
