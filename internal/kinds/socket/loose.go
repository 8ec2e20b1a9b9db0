package socket

import (
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
)

// looseLimit is the size of the longest object that LooseJSON puts together.
const looseLimit = 64 << 10

// stringOrNonNumber matches a JSON string, or what Python prints for a float that JSON lacks.
var stringOrNonNumber = lazy.Regexp(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// LooseJSON finds the objects that a peer meant as events, but that are spread over lines or have NaN or Infinity.
// The zero value is ready to use.
type LooseJSON struct {
	begun []byte // the lines of an object that has not ended
}

// Read takes the next event, and returns the object that ends with it, or nil.
func (l *LooseJSON) Read(event Event) any {
	starts := strings.HasPrefix(event.Line, "{")
	if starts {
		l.begun = nil
	}
	isValidAlready := starts && event.Value != nil
	isOtherText := !starts && l.begun == nil
	if isValidAlready || isOtherText || len(l.begun)+len(event.Line) > looseLimit {
		l.begun = nil
		return nil
	}
	l.begun = append(append(l.begun, event.Line...), '\n')
	isIndented := strings.HasPrefix(event.Line, " ") || strings.HasPrefix(event.Line, "\t")
	if isIndented || !strings.HasSuffix(strings.TrimSpace(event.Line), "}") {
		return nil
	}
	value, err := result.ParseJSON(stringOrNonNumber().ReplaceAllStringFunc(string(l.begun), func(token string) string {
		if token[0] == '"' {
			return token
		}
		return strconv.Quote(token)
	}))
	if err == nil {
		l.begun = nil
	}
	return value
}
