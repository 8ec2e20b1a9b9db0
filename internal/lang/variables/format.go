package variables

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/values"
)

// Format returns a value as a placeholder writes it: text as it is, and anything else as JSON.
func Format(value any) string {
	if normal, err := values.Normalize(value); err == nil {
		value = normal
	}
	if text, ok := value.(string); ok {
		return text
	}
	return values.JSON(value)
}

// ParseAs reads text as a value of the same type as like. If like is nil, the result is a string.
func ParseAs(text string, like any) (any, error) {
	like, _ = values.Normalize(like) // An unsupported type becomes nil.
	parsed, _ := result.ParseJSON(text)
	want := values.Kind(like)
	switch like.(type) {
	case nil, string:
		return text, nil
	case int64, uint64, json.Number:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n, nil
		}
		if n, ok := parsed.(uint64); ok {
			return n, nil
		}
		if n, ok := parsed.(json.Number); ok && !strings.ContainsAny(text, ".eE") {
			return n, nil
		}
		want = "an integer"
	case float64:
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			return n, nil
		}
	default:
		if values.Kind(parsed) == want {
			return parsed, nil
		}
	}
	return nil, fmt.Errorf("%q is not %s, as the variable that it overrides is: write it like %s", text, want, values.Shorten(values.JSON(like)))
}
