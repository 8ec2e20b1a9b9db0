package assertions

import (
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
)

// Numbers are held as any, because an int64, a uint64 and a float64 must all stay exact.

// parseNumber returns value as a number, and reports whether it is one or is text that spells one.
func parseNumber(value any) (any, bool) {
	if text, ok := value.(string); ok {
		if n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
			return n, true
		}
		value, _ = result.ParseJSON(text) // Text that is not JSON gives nil, which is no number.
	}
	_, isNumber := values.Compare(value, value)
	return value, isNumber
}

// requireNumber is parseNumber with an error that names the key.
func requireNumber(key string, value any) (any, error) {
	n, ok := parseNumber(value)
	if !ok {
		return nil, keys.Invalid(key, "%s must be a number, not %s", key, values.JSON(value))
	}
	return n, nil
}

// validateNumber checks an optional key that takes a number, before placeholders are replaced.
func validateNumber(key string, value any) error {
	if value == nil || mayBePlaceholder(value) {
		return nil
	}
	_, err := requireNumber(key, value)
	return err
}

// mayBePlaceholder reports whether value is text that can only be checked once its placeholders are replaced.
func mayBePlaceholder(value any) bool {
	text, ok := value.(string)
	return ok && strings.Contains(text, "{")
}

// atLeast reports whether a and b are numbers and a >= b.
func atLeast(a, b any) bool {
	order, ok := values.Compare(a, b)
	return ok && order >= 0
}
