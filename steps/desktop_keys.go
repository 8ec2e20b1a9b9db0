package steps

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/kinds/desktop"
	"github.com/journey/journey/internal/lang/keys"
)

const (
	targetKeys = "app window role name index "
	placeKeys  = targetKeys + "x y "
	// maxInputCount bounds a count, since input is sent without waiting for it to be read.
	maxInputCount = 1000
)

// takes gives the keys that the step's action or oracle needs, and the others that it may have.
func (s *desktopStep) takes() (needed, optional string) {
	switch s.Action + " " + s.Oracle {
	case "read element", "read tree":
		return "oracle", targetKeys
	case "read windows":
		return "oracle", "app"
	case "read setting":
		return "oracle schema key", ""
	case "read pixel":
		return "oracle x y", ""
	case "read dbus":
		return "oracle destination path interface property", ""
	}
	switch s.Action {
	case "start":
		return "", "session size argv"
	case "launch":
		if s.Kind == "cli" {
			return "", "argv kind"
		}
		return "argv", "kind"
	case "click":
		return "", placeKeys + "button count physical"
	case "type":
		return "text", targetKeys + "physical"
	case "press":
		return "keys", targetKeys + "count physical"
	case "hover":
		return "", placeKeys + "physical"
	case "scroll":
		return "", placeKeys + "to count physical"
	case "drag":
		return "to", placeKeys + "button physical"
	case "screenshot":
		return "", "path"
	}
	return "oracle", ""
}

func (s *desktopStep) Validate() error {
	var faults []error
	needed, optional := s.takes()
	allowed := strings.Fields(needed + " " + optional)
	what := strings.TrimSpace("desktop " + s.Action + " " + s.Oracle)
	for _, key := range keys.Of(reflect.TypeFor[desktopStep]()) {
		field := reflect.ValueOf(*s).FieldByIndex(key.Index)
		given := !field.IsZero() && (field.Kind() != reflect.Slice || field.Len() > 0)
		switch {
		case len(key.Enum) > 0 && given && !slices.Contains(key.Enum, field.String()), key.Required && !given:
			return nil // the loader has said so, and the rest depends on it
		case !given && slices.Contains(strings.Fields(needed), key.Name):
			faults = append(faults, keys.Invalid("", "%s needs %s", what, key.Name))
		case given && !key.Required && !slices.Contains(allowed, key.Name):
			faults = append(faults, keys.Invalid(key.Name, "%s takes no %s; it takes %s", what, key.Name, strings.Join(allowed, ", ")))
		}
	}
	if faults != nil {
		return errors.Join(faults...)
	}
	_, inputErr := s.input()
	_, sessionErr := desktop.ParseKind(s.Session)
	_, sizeErr := desktop.ParseSize(s.Size)
	return errors.Join(s.validateTarget(), loadable(inputErr),
		loadable(badValue("session", s.Session, sessionErr)), loadable(badValue("size", s.Size, sizeErr)))
}

func (s *desktopStep) validateTarget() error {
	target := s.target()
	pointed := s.X != nil || target != desktop.Target{}
	accessible := s.Action == "click" && !s.Physical && s.X == nil
	switch {
	case (accessible || s.Oracle == "element") && !target.NamesElement():
		return keys.Invalid("", "pick the element with role or name, or both")
	case !pointed && (s.Action == "hover" || s.Action == "drag"):
		return keys.Invalid("", "%s needs a place: an element's role or name, or x and y", s.Action)
	}
	return nil
}

// valueError is a value that could not be read.
type valueError struct {
	error
	value any
}

func (e valueError) Unwrap() error { return e.error }

func badValue(key string, value any, err error) error {
	if err == nil {
		return nil
	}
	return valueError{keys.Invalid(key, "%s: %v", key, err), value}
}

// loadable drops the fault of a value with a placeholder, which is read when the step runs.
func loadable(err error) error {
	if bad, ok := errors.AsType[valueError](err); ok {
		if checkedLater(bad.value) {
			return nil
		}
		return bad.error
	}
	return err
}

func (s *desktopStep) target() desktop.Target {
	return desktop.Target{App: s.App, Window: s.Window, Role: s.Role, Name: s.Name, Index: s.Index}
}

// desktopInput is the keys of an action, read.
type desktopInput struct {
	place, to desktop.Place
	button    desktop.Button
	count     int
	chords    []desktop.Chord
}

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
	if in.place.At, err = readPoint("", s.X, s.Y); err != nil {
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
		in.chords, err = desktop.ParseKeys(text)
		in.chords, err = slices.Repeat(in.chords, in.count), badValue("keys", text, err)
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

// dragEnd reads to. An element is looked for in the step's own application unless it names another.
func (s *desktopStep) dragEnd() (place desktop.Place, err error) {
	table, isTable := s.To.(map[string]any)
	if name, isName := s.To.(string); isName {
		table = map[string]any{"name": name}
	} else if !isTable {
		return place, keys.Invalid("to", `to must be an element's name, or a table such as { role = "…", name = "…" } or { x = 10, y = 20 }`)
	}
	texts := map[string]*string{"app": &place.App, "window": &place.Window, "role": &place.Role, "name": &place.Name}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		switch known := strings.Fields(placeKeys); {
		case texts[key] != nil:
			*texts[key] = fmt.Sprint(table[key])
		case key == "index":
			index, err := readWhole("to.index", table[key])
			if err != nil {
				return place, err
			}
			if place.Index = &index; index < 0 {
				return place, keys.Invalid("to.index", "index counts from 0")
			}
		case !slices.Contains(known, key):
			return place, keys.Invalid("to."+key, "to has no key %q%s", key, suggest.Hint(key, known))
		}
	}
	if place.App == "" && place.NamesElement() {
		place.App = s.App
	}
	if place.At, err = readPoint("to.", table["x"], table["y"]); err == nil && place == (desktop.Place{}) {
		err = keys.Invalid("to", "to needs a place: an element's role or name, or x and y")
	}
	return place, err
}

func readPoint(prefix string, x, y any) (*desktop.Point, error) {
	if x == nil && y == nil {
		return nil, nil
	}
	if x == nil || y == nil {
		return nil, keys.Invalid(strings.TrimSuffix(prefix, "."), "give both x and y")
	}
	left, err := readWhole(prefix+"x", x)
	if err != nil {
		return nil, err
	}
	top, err := readWhole(prefix+"y", y)
	return &desktop.Point{X: left, Y: top}, err
}

// readWhole takes a fraction too, since the middle of an element's bounds may be one.
func readWhole(key string, value any) (int, error) {
	number, err := strconv.ParseFloat(fmt.Sprint(value), 64)
	if err != nil || !(number > -1e9 && number < 1e9) {
		return 0, badValue(key, value, fmt.Errorf("%v is not a number of pixels", value))
	}
	return int(number), nil
}
