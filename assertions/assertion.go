// Package assertions implements the assertion kinds of a journey.
//
// Each kind is a struct with one line in table.go. Related kinds share a file. The
// struct's fields are the assertion's TOML keys; package internal/lang/keys lists the
// tags. The engine replaces the placeholders in those fields, and then calls Check
// with a [Subject], which gives access to the row's results and files.
//
// A kind may also have a method Validate() error, which checks its keys when the file
// is loaded, and may implement the optional interfaces in this file. It has no other
// exported methods: a test in package steps treats one as a typo.
//
// Every kind must be able to fail. Each of its keys that holds a text has an operand tag, and it says what
// it reads: see [Inspector] and [Vacuous]. tests/fast/checks tries every kind and key of the table.
package assertions

import (
	"context"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/expression"
)

// Kind is a pointer to the struct of one assertion kind.
type Kind interface {
	// Check returns nil if the assertion holds. Any error fails it. A *result.Mismatch
	// also lets the report show the expected and the actual value.
	Check(ctx context.Context, s Subject) error
}

// Type describes one assertion kind. New returns a Kind to decode its keys into.
type Type struct {
	Name string
	Help string
	New  func() Kind
}

// Subject is an assertion's view of the row that it checks. The engine implements it.
type Subject interface {
	// Result returns the result of the step with that id. The empty id means the
	// assertion's own step. It returns an error if the step never ran.
	Result(id string) (*result.Result, error)
	// Env returns what expressions see: the variables, the step's result, steps and the box's files.
	Env() expression.Env
	// Compile compiles an expression, using the catalogue's cache.
	Compile(source string) (*expression.Program, error)
	// Files returns the files of the box that the assertion is on.
	Files() (box.Files, error)
	// Records returns what the named stub (kind "calls") or mock (kind "requests") has recorded.
	Records(ctx context.Context, kind, name string) ([]map[string]any, error)
	// Changes returns the files that the assertion's step changed.
	Changes() ([]box.Change, error)
	// Volatile returns the variables whose values differ between runs of a row: paths, ports and the nonce.
	Volatile() map[string]string
	// Mask hides the secrets in text.
	Mask(text string) string
	// Goldens returns the run's golden files.
	Goldens() *Goldens
	// Row returns the row's name.
	Row() string
}

// Stepless is a kind that reads no step's result, and so takes no step key.
type Stepless interface{ ReadsNoStep() }

// ReturncodeJudge is a kind that checks its step's return code. The step itself then accepts any code.
type ReturncodeJudge interface{ JudgesReturncode() }

// ChangeReader is a kind that needs the box compared before and after its step.
type ChangeReader interface{ ReadsChanges() }

// MemoryReader is a kind that reads its step's peak memory.
type MemoryReader interface{ ReadsMemory() }

// Reader is a kind that reads files of the catalogue. The paths may contain placeholders.
type Reader interface{ Reads() []string }

// Referrer is a kind with a key that names either another step or a variable.
type Referrer interface {
	// Refers returns that key, and the step's id or the variable's name. Both are empty if the key is not set.
	Refers() (key, step, variable string)
}

// Inspector says what a kind reads of its step's result. Every kind is one, unless it is Stepless or holds an expression.
type Inspector interface {
	// Inspects returns the field, as expressions name it. finds is true if the kind only asks
	// that something be there, so that more output could not change its answer.
	Inspects() (field string, finds bool)
}

// FileReader is a kind that takes a step, and may read a file of the box in place of that step's result.
// If a journey names the step, Subject.Files shows the file as that step left it.
type FileReader interface {
	// ReadsFile returns the path, or "" if the kind reads none.
	ReadsFile() string
}

// Vacuous is a kind that some values, other than an empty text, make always true. The loader asks it,
// and so does the engine once the placeholders are replaced.
type Vacuous interface {
	// AlwaysHolds returns the key that has such a value, and what to write instead. Both are empty if none has.
	AlwaysHolds() (key, why string)
}
