package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// CheckHeaders refuses a name that is not one, and a value that would end its line. It never quotes a value.
func CheckHeaders(headers map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == ':' }) {
			return fmt.Errorf("%q is not the name of a header", name)
		}
		if strings.ContainsAny(headers[name], "\r\n\x00") {
			return fmt.Errorf("the value of header %s holds a line break or a NUL, which would end the header: trim it where it is saved", name)
		}
	}
	return nil
}

// Headers gives headers as expressions see them. Each is there as Content-Type
// and as content-type, which is where expressions look for every other spelling.
func Headers(header http.Header) map[string]any {
	seen := make(map[string]any, 2*len(header))
	for name, list := range header {
		seen[name] = strings.Join(list, ", ")
		seen[strings.ToLower(name)] = seen[name]
	}
	return seen
}

// JSON encodes a value on one line, and refuses what JSON cannot hold.
func JSON(value any) (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// TextOrJSON gives text as it is, and anything else as JSON.
func TextOrJSON(value any) (string, error) {
	if text, isText := value.(string); isText {
		return text, nil
	}
	return JSON(value)
}
