package variables

import "strings"

// renderGlob fills in a glob so that each value matches itself and nothing else.
func renderGlob(t template, value valueFunc) (string, error) {
	return t.join(func(i int, _ string) (string, error) {
		text, err := value(t.names[i])
		var escaped strings.Builder
		for _, b := range []byte(text) {
			if strings.IndexByte(`\*?[]{},`, b) >= 0 {
				escaped.WriteByte('\\')
			}
			escaped.WriteByte(b)
		}
		return escaped.String(), err
	})
}
