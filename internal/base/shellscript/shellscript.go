// Package shellscript parses shell scripts, and refuses one that is nested too deeply to parse quickly.
package shellscript

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxFrames is how deep the parser may recurse. It takes about ten calls for each level of a script.
const maxFrames = 20_000

// ErrTooDeep is the error for a script with more than about a thousand levels.
var ErrTooDeep = errors.New("it is nested or chained more than 1,000 deep: put it in a file, and run that")

// Parse parses a script.
func Parse(script string, options ...syntax.ParserOption) (*syntax.File, error) {
	file, err := syntax.NewParser(options...).Parse(shallowReader{strings.NewReader(script)}, "")
	if err != nil {
		return nil, err
	}
	// A chain such as a && b && c is parsed in a loop, but gives a deep tree.
	depth := 0
	syntax.Walk(file, func(node syntax.Node) bool {
		switch {
		case node == nil:
			depth--
		case depth == maxFrames:
			err = ErrTooDeep
			return false
		default:
			depth++
		}
		return true
	})
	return file, err
}

// shallowReader fails when it is called from too deep a stack. The parser has no limit of its own, and
// only it knows which brackets and keywords nest. It reads in small pieces, so it is stopped in time.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, ErrTooDeep
	}
	return r.Reader.Read(p)
}
