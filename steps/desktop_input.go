package steps

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/kinds/desktop"
	"github.com/journey/journey/internal/lang/keys"
)

// maxInputCount limits the count key, because input is sent without waiting for it to be read.
const maxInputCount = 1000

// target returns the element that the step selects.
func (s *desktopStep) target() desktop.Target {
	return desktop.Target{App: s.App, Window: s.Window, Role: s.Role, Name: s.Name, Index: s.Index}
}

// desktopInput holds the parsed keys of a pointer or keyboard action.
type desktopInput struct {
	place, to desktop.Place
	button    desktop.Button
	count     int
	chords    []desktop.Chord
}

// input parses the keys of a pointer or keyboard action.
func (s *desktopStep) input() (in desktopInput, err error) {
	in = desktopInput{place: desktop.Place{Target: s.target()}, button: desktop.Left, count: 1}
	if s.Count != nil {
		in.count = *s.Count
	}
	switch {
	case in.count < 1 || in.count > maxInputCount:
		return in, keys.Invalid("count", "count must be from 1 to %d", maxInputCount)
	case s.Index != nil && *s.Index < 0:
		return in, keys.Invalid("index", "index counts from 0")
	}
	if in.place.At, err = parsePoint("", s.X, s.Y); err != nil {
		return in, err
	}
	if s.Button != nil {
		if in.button, err = desktop.ParseButton(fmt.Sprint(s.Button)); err != nil {
			return in, badValue("button", s.Button, err)
		}
	}
	switch s.Action {
	case "press":
		text := strings.Join(s.Keys, " ")
		chords, err := desktop.ParseKeys(text)
		if err != nil {
			return in, badValue("keys", text, err)
		}
		in.chords = slices.Repeat(chords, in.count)
	case "scroll":
		direction := "down"
		if s.To != nil {
			direction = fmt.Sprint(s.To)
		}
		in.button, err = desktop.ParseDirection(direction)
		err = badValue("to", direction, err)
	case "drag":
		in.to, err = s.dragEnd()
	}
	return in, err
}

// dragEnd parses the to key of a drag. An element is looked up in the step's own
// application, unless to names another one.
func (s *desktopStep) dragEnd() (place desktop.Place, err error) {
	var table map[string]any
	switch to := s.To.(type) {
	case map[string]any:
		table = to
	case string:
		table = map[string]any{"name": to}
	default:
		return place, keys.Invalid("to", `to must be an element's name, or a table such as { role = "…", name = "…" } or { x = 10, y = 20 }`)
	}
	known := strings.Fields(placeKeys)
	textFields := map[string]*string{"app": &place.App, "window": &place.Window, "role": &place.Role, "name": &place.Name}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		switch {
		case textFields[key] != nil:
			*textFields[key] = fmt.Sprint(table[key])
		case key == "index":
			index, err := parseInt("to.index", table[key])
			if err != nil {
				return place, err
			}
			if index < 0 {
				return place, keys.Invalid("to.index", "index counts from 0")
			}
			place.Index = &index
		case !slices.Contains(known, key):
			return place, keys.Invalid("to."+key, "to has no key %q%s", key, suggest.Hint(key, known))
		}
	}
	if place.App == "" && place.NamesElement() {
		place.App = s.App
	}
	place.At, err = parsePoint("to.", table["x"], table["y"])
	if err != nil {
		return place, err
	}
	if place == (desktop.Place{}) {
		return place, keys.Invalid("to", "to needs a place: an element's role or name, or x and y")
	}
	return place, nil
}

// parsePoint parses the keys x and y, and returns nil if neither is given.
// In an error, prefix comes before the key's name.
func parsePoint(prefix string, x, y any) (*desktop.Point, error) {
	if x == nil && y == nil {
		return nil, nil
	}
	if x == nil || y == nil {
		return nil, keys.Invalid(strings.TrimSuffix(prefix, "."), "give both x and y")
	}
	left, err := parseInt(prefix+"x", x)
	if err != nil {
		return nil, err
	}
	top, err := parseInt(prefix+"y", y)
	return &desktop.Point{X: left, Y: top}, err
}

// parseInt parses a number and drops its fraction. The middle of an element's bounds may have one.
func parseInt(key string, value any) (int, error) {
	number, err := strconv.ParseFloat(fmt.Sprint(value), 64)
	inRange := number > -1e9 && number < 1e9 // false for NaN
	if err != nil || !inRange {
		return 0, badValue(key, value, fmt.Errorf("%v is not a number of pixels", value))
	}
	return int(number), nil
}
