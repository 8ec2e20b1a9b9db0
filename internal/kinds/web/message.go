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

// CheckHeaders returns an error for an invalid header name, or a value with a line break or NUL. The error
// never includes a value, which may be a secret.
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

// Headers returns headers as expressions see them. Each appears under its canonical name and in lower case.
// Expressions fall back to the lower-case name for any other spelling.
func Headers(header http.Header) map[string]any {
	result := make(map[string]any, 2*len(header))
	for name, list := range header {
		result[name] = strings.Join(list, ", ")
		result[strings.ToLower(name)] = result[name]
	}
	return result
}

// JSON encodes a value on one line, without escaping HTML characters.
func JSON(value any) (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// TextOrJSON returns a string unchanged, and any other value as JSON.
func TextOrJSON(value any) (string, error) {
	if text, isText := value.(string); isText {
		return text, nil
	}
	return JSON(value)
}
