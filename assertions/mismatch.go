package assertions

import (
	"fmt"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/values"
)

// maxListed is how many files, calls or requests a failure lists.
const maxListed = 20

// mismatch returns a failure with the given expected and actual texts, and a formatted message.
func mismatch(expected, actual, format string, args ...any) *result.Mismatch {
	return &result.Mismatch{Message: fmt.Sprintf(format, args...), Expected: expected, Actual: actual}
}

// show formats a value for a failure message. It masks secrets before it shortens the text.
func show(s Subject, value any) string { return values.Mask(s.Mask).Show(value) }

// showOutput is show for a stream. Of a stream that is on disk, it shows the two ends.
func showOutput(s Subject, o result.Output) string {
	if o.Spill == "" {
		return show(s, string(o.Data))
	}
	return values.Mask(s.Mask).ShowEnds(string(o.Data), string(o.Tail), o.Size)
}

// joinList joins up to maxListed items, and counts the rest.
func joinList(items []string, separator string) string {
	switch {
	case len(items) == 0:
		return "none"
	case len(items) > maxListed:
		return fmt.Sprintf("%s%s… and %d more", strings.Join(items[:maxListed], separator), separator, len(items)-maxListed)
	}
	return strings.Join(items, separator)
}
