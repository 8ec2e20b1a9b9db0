// Package assertions holds the assertion kinds, one file a family, and the table that lists them.
//
// A kind is a struct whose fields are its TOML keys (see internal/lang/keys for the
// tags), with a Check method and, where its keys have rules between them, a
// Validate method. Its placeholders are replaced before Check is called.
package assertions

import (
	"context"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/expression"
)

// Kind is a pointer to the struct of one assertion kind.
type Kind interface {
	// Check returns nil when the assertion holds. Any error fails it, and a *result.Mismatch says most.
	Check(ctx context.Context, s Subject) error
}

// Type is one line of the table.
type Type struct {
	Name string
	Help string
	New  func() Kind
}

// Subject is the row that an assertion looks at.
type Subject interface {
	// Result gives the result of the step with that id, or with no id of the
	// assertion's own step. A step that never ran is an error.
	Result(id string) (*result.Result, error)
	// Env gives what expressions see: the variables, the step's result, steps and the box's files.
	Env() expression.Env
	// Compile gives an expression of the catalogue.
	Compile(source string) (*expression.Program, error)
	// Files gives the files of the box that the assertion is on.
	Files() (box.Files, error)
	// Records gives what a stub ("calls") or a mock ("requests") of that name has recorded.
	Records(ctx context.Context, kind, name string) ([]map[string]any, error)
	// Changes gives the files that the assertion's step changed.
	Changes() ([]box.Change, error)
	// Volatile gives the values that differ between runs of a row (paths, ports, nonce), by variable name.
	Volatile() map[string]string
	// Mask hides the secrets in text.
	Mask(text string) string
	// Goldens gives the run's golden files.
	Goldens() *Goldens
	// Row names the row.
	Row() string
}

// Stepless is a kind that reads no step's result, and so takes no step key.
type Stepless interface{ ReadsNoStep() }

// ReturncodeJudge is a kind that weighs its step's return code, so the step itself accepts any.
type ReturncodeJudge interface{ JudgesReturncode() }

// ChangeReader is a kind that needs the box compared before and after its step.
type ChangeReader interface{ ReadsChanges() }

// MemoryReader is a kind that reads its step's peak memory.
type MemoryReader interface{ ReadsMemory() }

// Reader is a kind that reads files of the catalogue. They may hold placeholders.
type Reader interface{ Reads() []string }

// Referrer is a kind with a key that names either another step or a variable.
type Referrer interface {
	// Refers gives that key, and the step's id or the variable's name. Both are empty where it is not set.
	Refers() (key, step, variable string)
}
