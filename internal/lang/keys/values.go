package keys

import (
	"fmt"
	"io/fs"
	"math"
	"reflect"
	"strconv"
	"time"
)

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
	inRange := seconds >= 0 && seconds < 1e9 // This is false for NaN too.
	if !inRange {
		return fmt.Errorf(`%v is not a length of time: give seconds, or a text such as "1m30s"`, value)
	}
	*d = Duration(math.Round(seconds * float64(time.Second)))
	return nil
}

// Or returns the duration, or fallback when none was set.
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

// Or returns the permissions, or fallback when none were set.
func (m Mode) Or(fallback fs.FileMode) fs.FileMode {
	if !m.Set {
		return fallback
	}
	return m.Bits
}

// OneOrMany is a list that may be written as its only member.
type OneOrMany[T any] []T

// WrittenAs implements Shaped: a duration is a number or a string.
func (Duration) WrittenAs() []any { return []any{0.0, ""} }

// WrittenAs implements Shaped: a mode is a string or an integer.
func (Mode) WrittenAs() []any { return []any{"", 0} }

func (OneOrMany[T]) oneOrMany() {}

// IsOneOrMany reports whether t is a OneOrMany.
func IsOneOrMany(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Implements(reflect.TypeFor[interface{ oneOrMany() }]())
}

// Unset is the value of an environment variable that is to be removed. No real one can hold a NUL.
const Unset = "\x00unset"
