package warning

import (
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

var shellVariable = lazy.Regexp(`\$\{?[A-Z_][A-Z0-9_]*\b|\$[{(]`)

// OfPath returns a warning, and true, if a path reads as if a shell would expand it.
func OfPath(path string) (Warning, bool) {
	switch {
	case shellVariable().MatchString(path):
		return New(LiteralPath, "no shell reads the path %q, so its $ stays: write ~/, {home}, {tmp} or {env.NAME}", path), true
	case strings.ContainsAny(path, "*?"):
		return New(LiteralPath, "the path %q is one name, and not a glob: for a pattern, use glob() in an expression", path), true
	}
	return Warning{}, false
}
