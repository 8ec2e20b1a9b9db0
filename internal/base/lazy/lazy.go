// Package lazy puts off work that most starts of this binary never need.
// Every worker and every call of a stub is such a start.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp gives a function that compiles a constant pattern when it is first called.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
