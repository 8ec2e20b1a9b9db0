package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/lang/keys"
)

// Header holds headers as a file writes them: each has one value, or a list of them.
type Header map[string]keys.OneOrMany[string]

// Check returns an error for an invalid header name, or a value with a line break or NUL. The error
// never includes a value, which may be a secret.
func (h Header) Check() error {
	for _, name := range slices.Sorted(maps.Keys(h)) {
		switch {
		case name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == ':' }):
			return fmt.Errorf("%q is not the name of a header", name)
		case len(h[name]) == 0:
			return fmt.Errorf("header %s has an empty list, and would not be sent: give it a value, or remove it", name)
		case strings.ContainsAny(strings.Join(h[name], ""), "\r\n\x00"):
			return fmt.Errorf("the value of header %s holds a line break or a NUL, which would end the header: trim it where it is saved", name)
		}
	}
	return nil
}

// SetIn puts the headers in target, in place of those that it has of the same names.
func (h Header) SetIn(target http.Header) {
	for name := range h {
		target.Del(name)
	}
	for _, name := range slices.Sorted(maps.Keys(h)) {
		for _, value := range h[name] {
			target.Add(name, value)
		}
	}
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

// HeaderValues is like Headers, but gives the list of each header's values and does not join them.
func HeaderValues(header http.Header) map[string]any {
	result := make(map[string]any, 2*len(header))
	for name, values := range header {
		list := make([]any, len(values))
		for i, value := range values {
			list[i] = value
		}
		result[name] = list
		result[strings.ToLower(name)] = list
	}
	return result
}

// FileType returns the Content-Type that a file's name suggests.
func FileType(name string) string {
	return cmp.Or(mime.TypeByExtension(filepath.Ext(name)), "application/octet-stream")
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
