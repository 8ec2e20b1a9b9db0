// Package result defines the outcome of a step, which is the same for all step types.
//
// A [Result] holds the return code and two [Output] streams. Expressions read it through
// [Result.Member], and [FieldNames] lists the fields that it always has. A [Mismatch] is
// the error of a check that failed.
package result

import (
	"errors"
	"time"

	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/base/warning"
)

// The return codes for a process that has none of its own. They match timeout(1) and the shell.
const (
	TimedOutCode = 124
	NotFoundCode = 127
)

// Result is the outcome of a step. The worker sends it to the runner.
type Result struct {
	Argv       []string      `cbor:",omitempty"`
	Command    string        `cbor:",omitempty"` // what ran, if Argv does not show it: a script, or "GET /x"
	Cwd        string        `cbor:",omitempty"`
	Returncode int           `cbor:",omitempty"`
	TimedOut   bool          `cbor:",omitempty"`
	Killed     bool          `cbor:",omitempty"` // a signal ended it
	NotFound   bool          `cbor:",omitempty"` // the program could not be started
	Duration   time.Duration `cbor:",omitempty"` // filled in for a kind that leaves it zero
	MaxRSS     int64         `cbor:",omitempty"` // peak memory in bytes, or 0 if it was not measured
	Stdout     Output        `cbor:",omitempty"`
	Stderr     Output        `cbor:",omitempty"`

	// RawJSON, if set, is parsed as the json field in place of Stdout.
	RawJSON []byte `cbor:",omitempty"`
	// Detail, if set, is the state of which Stdout is a summary. An effect that must stay the same compares it too.
	Detail []byte `cbor:",omitempty"`
	// DetailCounts is true if a change of Detail alone fails such an effect. If false, that change only warns.
	DetailCounts bool `cbor:",omitempty"`
	// Omits, if set, says what could not be read, and what to do about it. It is raised as a warning for a
	// check that the missing part could change, such as one that a text is absent.
	Omits string `cbor:",omitempty"`
	// ProseFirst is true if lines of text before the JSON are expected, as in the otbox dialect.
	ProseFirst bool `cbor:"-"`
	// Fields are the step type's own fields for expressions, such as status and headers.
	Fields map[string]any `cbor:",omitempty"`
	// Failure, if set, fails the step. It describes what the product did wrong.
	Failure string `cbor:",omitempty"`
	// SawForbidden is true if the failure is that something came which never should. A later try does not undo that.
	SawForbidden bool `cbor:",omitempty"`
	// OwnError is why journey itself refused the step. It quotes no data, so it is shown for a sensitive step too.
	OwnError string `cbor:",omitempty"`
	// ScriptLine is the line of Command, from 1, at which a script that failed had arrived, or 0.
	ScriptLine int `cbor:",omitempty"`
	// FailedEarly, if set, says how the step failed before its main command ran, and what to do about it.
	FailedEarly string `cbor:",omitempty"`
	// ReturncodeChecked is true if the kind has checked Returncode itself, so it need not be 0.
	ReturncodeChecked bool `cbor:",omitempty"`
	// NoReturncode is true if the program still runs, so that a check of Returncode fails.
	NoReturncode bool `cbor:",omitempty"`
	// CodeIsStandIn is like NoReturncode, for a type whose manual promises 0 until the program exits. Such a check warns.
	CodeIsStandIn bool `cbor:",omitempty"`
	// OutputSoFar is true if the step ended while the program was only starting to write.
	OutputSoFar bool `cbor:",omitempty"`
	// LeftOpen is true if a process that the step left behind could still write to its output.
	LeftOpen bool `cbor:",omitempty"`
	// AnswersHEAD is true if Stdout is empty only because the request was a HEAD.
	AnswersHEAD bool `cbor:",omitempty"`
	// DroppedBody is true if Stdout is empty because the status is 204, though the server declared a body.
	DroppedBody bool `cbor:",omitempty"`
	// BeforeAction, if set, is how much of the output is older than the signal or restart that a service just got.
	BeforeAction *Sizes `cbor:",omitempty"`
	// Vars are variables that the step defines, such as pid.ID.
	Vars map[string]any `cbor:",omitempty"`
	// IsScreen is true if Stdout is a terminal's screen, where a secret may be split into parts.
	IsScreen bool `cbor:",omitempty"`
	// InSession is true if the terminal has a name by which a later step can go on in it.
	InSession bool `cbor:",omitempty"`
	// StreamsApart is true if a terminal step's Stdout and Stderr are pipes, and not its screen.
	StreamsApart bool `cbor:",omitempty"`
	// Echoed is the part of what a terminal showed that is only its copy of the input.
	Echoed string `cbor:",omitempty"`
	// WithEndBlanks is a terminal's text with the blanks that Stdout drops from the ends of lines, if there are any.
	WithEndBlanks string `cbor:",omitempty"`
	// Picture is a terminal's screen at the end of the step.
	Picture *picture.Picture `cbor:",omitempty"`
	// Screens holds a terminal's screen after each turn.
	Screens []Screen `cbor:",omitempty"`
	// Evidence names the files of the box's evidence that belong to this step.
	Evidence []string `cbor:",omitempty"`
	// Warnings are about this step. The runner gives them its position.
	Warnings []warning.Warning `cbor:",omitempty"`

	parsed *parsedJSON // set by the first call of JSON
}

// Sizes are the lengths of a result's streams, in bytes.
type Sizes struct{ Stdout, Stderr int64 }

// Screen is a terminal at the end of one turn.
type Screen struct {
	Input string `json:"input"`
	Text  string `json:"text"`
	OK    bool   `json:"ok"`
	// Styled is Text with its styles, if it has any.
	Styled picture.Text `json:"styled,omitempty"`
}

// NewScreen returns the screen that shows text.
func NewScreen(input string, text picture.Text, ok bool) Screen {
	screen := Screen{Input: input, Text: text.String(), OK: ok}
	if text.Styled() {
		screen.Styled = text
	}
	return screen
}

// Content returns the screen's text, with its styles if it has any.
func (s Screen) Content() picture.Text {
	if s.Styled != nil {
		return s.Styled
	}
	return picture.Text{{Text: s.Text}}
}

// Operand is a part of an expression with the value that it had.
type Operand struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Mismatch is the error of a check that failed, with the details that the report shows.
type Mismatch struct {
	Message  string    `json:"message,omitempty"`
	Expected string    `json:"expected,omitempty"`
	Actual   string    `json:"actual,omitempty"`
	Diff     string    `json:"diff,omitempty"` // a unified diff, if one helps
	Operands []Operand `json:"operands,omitempty"`
}

func (m *Mismatch) Error() string { return m.Message }

// Unchecked marks the failure of a check that had nothing to compare with, and so says nothing of the product.
type Unchecked struct{ Err error }

func (u Unchecked) Error() string { return u.Err.Error() }
func (u Unchecked) Unwrap() error { return u.Err }

// OwnError marks an error that quotes no data, so that it is shown for a sensitive step too.
type OwnError struct{ Err error }

func (o OwnError) Error() string { return o.Err.Error() }
func (o OwnError) Unwrap() error { return o.Err }

// ErrUnavailable marks an error that means this machine lacks something. The row's
// outcome is then tier-unavailable.
var ErrUnavailable = errors.New("unavailable")

// Unavailable returns an error with err's text that also matches ErrUnavailable.
func Unavailable(err error) error { return unavailable{err} }

type unavailable struct{ error }

func (u unavailable) Is(target error) bool { return target == ErrUnavailable }
func (u unavailable) Unwrap() error        { return u.error }
