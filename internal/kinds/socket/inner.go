package socket

import (
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"io"
	"strings"

	"github.com/journey/journey/internal/base/result"
)

// This file finds what a message carries in a form that a filter does not read.

// maxFalseStarts is how many brackets that begin no JSON are tried in one message. Each try may read all the rest.
const maxFalseStarts = 16

// maxInflated bounds the work on one message, which may be a thousandth of what it holds.
const maxInflated = 1 << 20

// Inflated returns the event that a zlib or gzip message holds, and reports whether it is one, and not too large.
func (e Event) Inflated() (Event, bool) {
	var reader io.Reader
	var err error
	switch {
	case strings.HasPrefix(e.Line, "\x1f\x8b"):
		reader, err = gzip.NewReader(strings.NewReader(e.Line))
	case strings.HasPrefix(e.Line, "\x78"):
		reader, err = zlib.NewReader(strings.NewReader(e.Line))
	}
	if reader == nil || err != nil {
		return e, false
	}
	data, _ := io.ReadAll(io.LimitReader(reader, maxInflated+1)) // A stream that goes on in the next message has no end.
	if len(data) == 0 || len(data) > maxInflated {
		return e, false
	}
	e.Line = string(data)
	e.Value, _ = result.ParseJSON(e.Line)
	return e, true
}

// Inner returns the objects of a message that is a list, or the lists and objects in one that is not JSON.
func (e Event) Inner() []any {
	if e.Value != nil {
		return objectsIn(e.Value)
	}
	var found []any
	for rest, falseStarts := e.Line, 0; falseStarts < maxFalseStarts; {
		start := strings.IndexAny(rest, "{[")
		if start < 0 {
			break
		}
		var text json.RawMessage
		if err := json.NewDecoder(strings.NewReader(rest[start:])).Decode(&text); err != nil {
			rest = rest[start+1:]
			falseStarts++
			continue
		}
		value, _ := result.ParseJSON(string(text))
		found = append(append(found, value), objectsIn(value)...)
		rest = rest[start+len(text):]
	}
	return found
}

// objectsIn returns the members of a list that are objects.
func objectsIn(value any) (objects []any) {
	list, _ := value.([]any)
	for _, member := range list {
		if _, isObject := member.(map[string]any); isObject {
			objects = append(objects, member)
		}
	}
	return objects
}
