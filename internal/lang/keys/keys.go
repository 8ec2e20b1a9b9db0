// Package keys holds the value types that TOML keys share, and the errors that
// point at a key.
//
// A struct describes a TOML table through these field tags:
//
//	toml:"name"       the key
//	help:"Text."      its entry in the schema and the reference
//	required:"true"   it must be given
//	enum:"a,b"        the values it may take
//	as:"…"            how its strings take placeholders and are checked; see package variables
package keys

import (
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"time"
)

// Pos is a place in a file. File is relative to the repository's root where it is inside it.
type Pos struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Error is a fault in one key of a table, which the loader gives its line.
type Error struct {
	Key     string // dotted, below the table; list indices are numbers
	Message string
}

func (e *Error) Error() string { return e.Message }

// Invalid reports a fault in key. An empty key blames the whole table.
func Invalid(key, format string, args ...any) error {
	return &Error{Key: key, Message: fmt.Sprintf(format, args...)}
}

// Duration is written as seconds or as a text such as "1m30s".
type Duration time.Duration

// UnmarshalTOML reads either form.
func (d *Duration) UnmarshalTOML(value any) error {
	seconds := math.NaN()
	switch v := value.(type) {
	case int64:
		seconds = float64(v)
	case float64:
		seconds = v
	case string:
		if parsed, err := time.ParseDuration(v); err == nil {
			seconds = parsed.Seconds()
		} else if number, err := strconv.ParseFloat(v, 64); err == nil {
			seconds = number
		}
	}
	if !(seconds >= 0 && seconds < 1e9) {
		return fmt.Errorf(`%v is not a length of time: give seconds, or a text such as "1m30s"`, value)
	}
	*d = Duration(math.Round(seconds * float64(time.Second)))
	return nil
}

// Or gives the duration, or fallback when none was set.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return time.Duration(d)
}

// Mode is a file's permissions, written as "0755" or 0o755.
type Mode struct {
	Bits fs.FileMode
	Set  bool
}

// UnmarshalTOML reads either form.
func (m *Mode) UnmarshalTOML(value any) error {
	bits := int64(-1)
	switch v := value.(type) {
	case int64:
		bits = v
	case string:
		if parsed, err := strconv.ParseInt(v, 8, 32); err == nil {
			bits = parsed
		}
	}
	if bits < 0 || bits > 0o777 {
		return fmt.Errorf(`%v is not a mode: write it in octal, such as "0755"`, value)
	}
	*m = Mode{Bits: fs.FileMode(bits), Set: true}
	return nil
}

// Or gives the permissions, or fallback when none were set.
func (m Mode) Or(fallback fs.FileMode) fs.FileMode {
	if !m.Set {
		return fallback
	}
	return m.Bits
}

// OneOrMany is a list that may be written as its only member.
type OneOrMany[T any] []T
