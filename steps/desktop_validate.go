package steps

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/journey/journey/internal/kinds/desktop"
	"github.com/journey/journey/internal/lang/keys"
)

const (
	// targetKeys select an element. The trailing space lets more keys be appended.
	targetKeys = "app window role name index "
	// placeKeys select an element, a point, or a point within an element.
	placeKeys = targetKeys + "x y "
)

// acceptedKeys returns the required and the optional keys of the step's action and oracle,
// each separated by spaces.
func (s *desktopStep) acceptedKeys() (required, optional string) {
	switch s.Action + " " + s.Oracle {
	case "read element", "read tree":
		return "oracle", targetKeys
	case "read windows":
		return "oracle", "app"
	case "read setting":
		return "oracle schema key", ""
	case "read pixel":
		return "oracle x y", ""
	case "read clipboard-image":
		return "oracle", "x y"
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
	var errs []error
	required, optional := s.acceptedKeys()
	allowed := strings.Fields(required + " " + optional)
	action := strings.TrimSpace("desktop " + s.Action + " " + s.Oracle)
	for _, key := range keys.Of(reflect.TypeFor[desktopStep]()) {
		field := reflect.ValueOf(*s).FieldByIndex(key.Index)
		emptyList := field.Kind() == reflect.Slice && field.Len() == 0
		given := !field.IsZero() && !emptyList
		unknownChoice := given && len(key.Enum) > 0 && !slices.Contains(key.Enum, field.String())
		switch {
		case unknownChoice, key.Required && !given:
			// The loader reports these, and the other rules depend on them.
			return nil
		case !given && slices.Contains(strings.Fields(required), key.Name):
			errs = append(errs, keys.Invalid("", "%s needs %s", action, key.Name))
		case given && !key.Required && !slices.Contains(allowed, key.Name):
			errs = append(errs, keys.Invalid(key.Name, "%s takes no %s; it takes %s", action, key.Name, strings.Join(allowed, ", ")))
		}
	}
	if errs != nil {
		return errors.Join(errs...)
	}
	_, inputErr := s.input()
	_, sessionErr := desktop.ParseKind(s.Session)
	_, sizeErr := desktop.ParseSize(s.Size)
	return errors.Join(
		s.validateTarget(),
		loadError(inputErr),
		loadError(badValue("session", s.Session, sessionErr)),
		loadError(badValue("size", s.Size, sizeErr)),
	)
}

// validateTarget checks that the step names an element or a point, if its action needs one.
func (s *desktopStep) validateTarget() error {
	target := s.target()
	hasPlace := s.X != nil || target != desktop.Target{}
	accessibleClick := s.Action == "click" && !s.Physical && s.X == nil
	switch {
	case (accessibleClick || s.Oracle == "element") && !target.NamesElement():
		return keys.Invalid("", "pick the element with role or name, or both")
	case !hasPlace && (s.Action == "hover" || s.Action == "drag"):
		return keys.Invalid("", "%s needs a place: an element's role or name, or x and y", s.Action)
	}
	return nil
}

// valueError is a parse error together with the value that caused it.
type valueError struct {
	error
	value any
}

func (e valueError) Unwrap() error { return e.error }

// badValue wraps a parse error as a valueError for key. It returns nil if err is nil.
func badValue(key string, value any, err error) error {
	if err == nil {
		return nil
	}
	return valueError{keys.Invalid(key, "%s: %v", key, err), value}
}

// loadError returns the error to report when the file is loaded. That is nil for a value
// with a placeholder, which is parsed again when the step runs.
func loadError(err error) error {
	if bad, ok := errors.AsType[valueError](err); ok {
		if isPlaceholderText(bad.value) {
			return nil
		}
		return bad.error
	}
	return err
}
