package steps

import (
	"strings"

	"github.com/journey/journey/internal/lang/keys"
)

// hasPlaceholder reports whether text may contain a placeholder. Validate skips such
// a value, because it can only be checked when the step runs.
func hasPlaceholder(text string) bool { return strings.Contains(text, "{") }

// isPlaceholderText is hasPlaceholder for a key that takes values of several types.
func isPlaceholderText(value any) bool {
	text, _ := value.(string)
	return hasPlaceholder(text)
}

// validateURL checks that text starts with an HTTP scheme or a placeholder.
func validateURL(key, text string) error {
	for _, prefix := range []string{"http://", "https://", "{"} {
		if strings.HasPrefix(strings.ToLower(text), prefix) {
			return nil
		}
	}
	return keys.Invalid(key, "%q is not a URL: begin it with http:// or https://", text)
}
