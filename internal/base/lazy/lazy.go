// Package lazy helps with work that is done on first use.
//
// [Regexp] keeps compilation out of the program's start, which every worker and
// every call of a stub pays for. [Map] and [Mutex] guard a slow first use, such as
// pulling an image, and let those who wait for it give up when their context ends.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles a constant pattern when it is first called.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
