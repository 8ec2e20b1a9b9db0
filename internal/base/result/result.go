// Package result holds what every step gives, whatever its type.
package result

import (
	"errors"
	"time"
)

// The return codes of a process that gave none, as timeout(1) and the shell have them.
const (
	TimedOutCode = 124
	NotFoundCode = 127
)

// Result is a step's outcome as data. It crosses from the worker to the runner.
type Result struct {
	Argv       []string      `cbor:",omitempty"`
	Command    string        `cbor:",omitempty"` // what ran, for people, where Argv does not say it: a script, "GET /x"
	Cwd        string        `cbor:",omitempty"`
	Returncode int           `cbor:",omitempty"`
	TimedOut   bool          `cbor:",omitempty"`
	Killed     bool          `cbor:",omitempty"` // a signal ended it
	NotFound   bool          `cbor:",omitempty"` // the program could not be started
	Duration   time.Duration `cbor:",omitempty"` // the shared loop fills it in when a kind does not
	MaxRSS     int64         `cbor:",omitempty"` // bytes; 0 is no measurement
	Stdout     Output        `cbor:",omitempty"`
	Stderr     Output        `cbor:",omitempty"`

	// RawJSON is the step's json where that is not read from Stdout.
	RawJSON []byte `cbor:",omitempty"`
	// Fields are more names for expressions, such as status and headers.
	Fields map[string]any `cbor:",omitempty"`
	// Failure says how the product did something else than the step asks. It fails the step.
	Failure string `cbor:",omitempty"`
	// Judged says that the kind has weighed Returncode itself, so 0 is not asked for by default.
	Judged bool `cbor:",omitempty"`
	// Vars are variables that the step defines, such as pid.ID.
	Vars map[string]any `cbor:",omitempty"`
	// Drawn says that Stdout is a screen, where a program may have drawn a secret in parts.
	Drawn bool `cbor:",omitempty"`
	// Screens are a terminal's, turn by turn.
	Screens []Screen `cbor:",omitempty"`
	// Evidence names the files of the box's evidence that belong to this step.
	Evidence []string `cbor:",omitempty"`

	parsed *parsedJSON
}

// Screen is a terminal at the end of one turn.
type Screen struct {
	Input string `json:"input"`
	Text  string `json:"text"`
	OK    bool   `json:"ok"`
}

// Operand is a part of an expression with the value that it had.
type Operand struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Mismatch is a check that did not hold, with all that its reader needs.
type Mismatch struct {
	Message  string    `json:"message,omitempty"`
	Expected string    `json:"expected,omitempty"`
	Actual   string    `json:"actual,omitempty"`
	Diff     string    `json:"diff,omitempty"` // unified, where both sides are text
	Operands []Operand `json:"operands,omitempty"`
}

func (m *Mismatch) Error() string { return m.Message }

// ErrUnavailable marks an error as this machine lacking something, which is the outcome tier-unavailable.
var ErrUnavailable = errors.New("unavailable")

// Unavailable marks err as ErrUnavailable and keeps its text.
func Unavailable(err error) error { return unavailable{err} }

type unavailable struct{ error }

func (u unavailable) Is(target error) bool { return target == ErrUnavailable }
func (u unavailable) Unwrap() error        { return u.error }
