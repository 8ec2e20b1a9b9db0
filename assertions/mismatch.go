package assertions

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
)

// maxListed is how many files, calls or requests a failure lists.
const maxListed = 20

func mismatch(expected, actual, format string, args ...any) *result.Mismatch {
	return &result.Mismatch{Message: fmt.Sprintf(format, args...), Expected: expected, Actual: actual}
}

// show gives a value for a failure: masked, and only then shortened.
func show(s Subject, value any) string { return values.Mask(s.Mask).Show(value) }

func showOutput(s Subject, o result.Output) string {
	if o.Spill == "" {
		return show(s, string(o.Data))
	}
	return values.Mask(s.Mask).ShowEnds(string(o.Data), string(o.Tail), o.Size)
}

func list(items []string, separator string) string {
	switch {
	case len(items) == 0:
		return "none"
	case len(items) > maxListed:
		return fmt.Sprintf("%s%s… and %d more", strings.Join(items[:maxListed], separator), separator, len(items)-maxListed)
	}
	return strings.Join(items, separator)
}

// number reads a number, or a text that spells one.
func number(value any) (any, bool) {
	if text, ok := value.(string); ok {
		if n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
			return n, true
		}
		value, _ = result.ParseJSON(text)
	}
	_, ok := values.Compare(value, value)
	return value, ok
}

// numberKey reads a key that takes a number.
func numberKey(key string, value any) (any, error) {
	n, ok := number(value)
	if !ok {
		return nil, keys.Invalid(key, "%s must be a number, not %s", key, values.JSON(value))
	}
	return n, nil
}

// validNumber checks, before placeholders are replaced, a key that takes a number.
func validNumber(key string, value any) error {
	if value == nil || mayBePlaceholder(value) {
		return nil
	}
	_, err := numberKey(key, value)
	return err
}

func mayBePlaceholder(value any) bool {
	text, ok := value.(string)
	return ok && strings.Contains(text, "{")
}

// atLeast says whether the number a is not below the number b.
func atLeast(a, b any) bool {
	order, ok := values.Compare(a, b)
	return ok && order >= 0
}
