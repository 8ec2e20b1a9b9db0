package result

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/journey/journey/internal/lang/values"
)

// ParseJSON parses exactly one JSON value, and loses nothing that tells two values apart.
//
// An integer becomes an int64, or else a uint64. One that is larger still stays a json.Number, as does
// a number beyond the range of a float64, or a fraction that one would round to an integer.
// Strings keep bytes that are not UTF-8.
func ParseJSON(text string) (any, error) {
	value, _, err := parseJSON(text)
	return value, err
}

// parseJSON also returns the names that an object gives twice. The last value counts.
func parseJSON(text string) (value any, repeated []string, err error) {
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return nil, nil, err
	}
	r := jsonReader{rest: text}
	value = r.value()
	return value, r.repeated, nil
}

// MemberText returns the text of a member of an object or a list. text must be valid JSON.
func MemberText(text, name string) (string, error) {
	r := jsonReader{rest: text}
	var members any
	switch r.peek() {
	case '{':
		members = r.object(r.valueText)
	case '[':
		members = r.list(r.valueText)
	}
	member, err := values.Member(members, name)
	text, _ = member.(string)
	return text, err
}

// jsonReader builds the value of a text that is known to be valid JSON. Package json would
// replace invalid characters with U+FFFD, and drop a repeated name without a word.
type jsonReader struct {
	rest     string
	repeated []string
}

// peek skips blanks and separators, and returns the first byte of the next token.
func (r *jsonReader) peek() byte {
	r.rest = strings.TrimLeft(r.rest, " \t\r\n,:")
	return r.rest[0]
}

func (r *jsonReader) take(n int) string {
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *jsonReader) value() any {
	switch r.peek() {
	case '{':
		return r.object(r.value)
	case '[':
		return r.list(r.value)
	case '"':
		return r.text()
	case 't':
		r.take(len("true"))
		return true
	case 'f':
		r.take(len("false"))
		return false
	case 'n':
		r.take(len("null"))
		return nil
	}
	after := strings.TrimLeft(r.rest, "0123456789+-.eE")
	return number(r.take(len(r.rest) - len(after)))
}

// valueText reads a value, and returns it as it is written.
func (r *jsonReader) valueText() any {
	r.peek()
	start := r.rest
	r.value()
	return start[:len(start)-len(r.rest)]
}

func (r *jsonReader) list(member func() any) []any {
	r.take(1)
	list := []any{}
	for r.peek() != ']' {
		list = append(list, member())
	}
	r.take(1)
	return list
}

func (r *jsonReader) object(member func() any) map[string]any {
	r.take(1)
	object := map[string]any{}
	for r.peek() != '}' {
		name := r.text()
		if _, given := object[name]; given {
			r.repeated = append(r.repeated, name)
		}
		object[name] = member()
	}
	r.take(1)
	return object
}

func (r *jsonReader) text() string {
	r.take(1)
	var out []byte
	for {
		out = append(out, r.take(strings.IndexAny(r.rest, `"\`))...)
		if r.take(1) == `"` {
			return string(out)
		}
		if letter := r.take(1); letter == "u" {
			out = r.appendEscaped(out)
		} else {
			out = append(out, "\"\\/\b\f\n\r\t"[strings.Index(`"\/bfnrt`, letter)])
		}
	}
}

// appendEscaped appends the character whose four hex digits come next.
func (r *jsonReader) appendEscaped(out []byte) []byte {
	unit := func(digits string) rune {
		n, _ := strconv.ParseUint(digits, 16, 16) // The JSON is valid.
		return rune(n)
	}
	first := unit(r.take(4))
	if !utf16.IsSurrogate(first) {
		return utf8.AppendRune(out, first)
	}
	if strings.HasPrefix(r.rest, `\u`) {
		if pair := utf16.DecodeRune(first, unit(r.rest[2:6])); pair != utf8.RuneError {
			r.take(6)
			return utf8.AppendRune(out, pair)
		}
	}
	// Half of a pair is no character. It gets the three bytes that UTF-8 would give it if it were.
	return append(out, 0xe0|byte(first>>12), 0x80|byte(first>>6)&0x3f, 0x80|byte(first)&0x3f)
}

// number returns the value of a JSON number.
func number(text string) any {
	whole, fraction, hasFraction := strings.Cut(text, ".")
	mantissa, _, hasExponent := strings.Cut(strings.ToLower(text), "e")
	if !hasFraction && !hasExponent {
		return integer(text)
	}
	n, _ := strconv.ParseFloat(text, 64) // A number out of range becomes ±Inf or 0.
	isWhole := strings.Trim(fraction, "0") == ""
	switch {
	case !hasExponent && !isWhole && n == math.Trunc(n):
		return json.Number(text) // A float64 would equal an integer, and this does not.
	case !hasExponent && isWhole && math.Abs(n) >= 1<<53:
		return integer(whole) // A float64 has gaps between such integers.
	case math.IsInf(n, 0), n == 0 && strings.ContainsAny(mantissa, "123456789"):
		return json.Number(text)
	}
	return n
}

func integer(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n
	}
	return json.Number(text)
}
