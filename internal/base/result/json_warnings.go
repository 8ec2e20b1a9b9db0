package result

import (
	"context"
	"strings"

	"github.com/journey/journey/internal/base/warning"
)

// WarnOfJSON raises a warning for each thing that JSON passes over. Call it when a check reads the JSON.
// The messages quote no output, as a part of it could be a part of a secret.
func (r *Result) WarnOfJSON(ctx context.Context) {
	ignored := r.JSONIgnored()
	before := strings.TrimRight(ignored.Before, " \t")
	expected := r.ProseFirst && strings.HasSuffix(before, "\n")
	if before != "" && !expected {
		warning.Raise(ctx, warning.TextBeforeJSON, "the output has %d bytes of text before its JSON, which were ignored: "+
			"print them on stderr, or pick the JSON out with fromJSON(capture(regex, stdout))", len(ignored.Before))
	}
	warnOfRepeated(ctx, ignored.Repeated)
}

// ReadJSON is ParseJSON for a check, which gets a warning if a name is given twice.
func ReadJSON(ctx context.Context, text string) (any, error) {
	value, repeated, err := parseJSON(text)
	warnOfRepeated(ctx, repeated)
	return value, err
}

func warnOfRepeated(ctx context.Context, names []string) {
	if len(names) > 0 {
		warning.Raise(ctx, warning.RepeatedJSONKey, "a JSON object has the key %q twice, and only its last value was read: print it once, or check the text", names[0])
	}
}
