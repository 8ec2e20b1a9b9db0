package rewrite

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/journey/journey/internal/base/lazy"
)

// A boundary reports whether an occurrence counts as a match, given the text on each side of it.
type boundary func(before, after []byte) bool

// A boundary sees at most this many bytes, so that a stream can be rewritten in pieces.
const (
	contextBefore = 32
	contextAfter  = 4096
)

func anywhere(_, _ []byte) bool { return true }

func atWholeNumber(before, after []byte) bool {
	digitBefore := len(before) > 0 && isDigit(before[len(before)-1])
	digitAfter := len(after) > 0 && isDigit(after[0])
	return !digitBefore && !digitAfter
}

func atWordEnd(_, after []byte) bool {
	next, _ := utf8.DecodeRune(after)
	return !isAlphanumeric(next)
}

func atPathStart(before, after []byte) bool { return beginsPath(before) && endsName(after) }

// pathPrefix matches endings that look like the name of a parent folder and are not: a one-letter
// option (-I/usr), an escape (\n/usr), a colour, a shell default (${X:-/usr}), a diff's minus sign.
var pathPrefix = lazy.Regexp(`(?:(?:^|[\s"'=,])-[A-Za-z]|\\[nrt]|\\u[0-9a-fA-F]{4}|\[[0-9;]*m|:-|(?:^|[\n"])-)$`)

// beginsPath reports whether a slash that follows before is the start of a path.
func beginsPath(before []byte) bool {
	before = bytes.TrimRight(before, `/\`) // as in file:///usr
	last, _ := utf8.DecodeLastRune(before)
	followsName := isNameChar(last) || last == '.'
	return !followsName || pathPrefix().Match(before)
}

// endsName reports whether a file name is over where after begins.
func endsName(after []byte) bool {
	// A full stop ends a sentence, unless more of a name follows it.
	next, _ := utf8.DecodeRune(bytes.TrimLeft(after, "."))
	return !isNameChar(next)
}

func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
func isNameChar(c rune) bool     { return isAlphanumeric(c) || c == '_' || c == '-' }
