// Package steps implements the step types of a journey.
//
// Each step type is a struct, called its kind, with one line in table.go. The
// struct's fields are the step's TOML keys; package internal/lang/keys lists the
// tags. A kind runs in one of two places:
//
//   - A box kind has a Run method. The worker calls it inside the box, so it uses
//     plain files, sockets and processes, and works on every driver.
//   - A runner kind has a Drive method. The engine calls it in the journey process,
//     because the step needs more than one box.
//
// A kind does not decode its keys, replace placeholders, retry, time out or mask
// secrets. The catalogue and the engine do that for all kinds. A kind tells them
// more about itself by implementing the optional interfaces in this file, such as
// [Validator]. Packages catalogue and checkpoints declare a few more, and table_test.go
// lists them all. That test treats any other exported method of a kind as a typo.
package steps

import (
	"context"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
)

// Kind is a pointer to the struct of one step type.
type Kind any

// Type describes one step type. New returns an empty Kind to decode its keys into.
type Type struct {
	Name string
	Help string
	New  func() Kind
}

// inBox is a kind that runs inside its box. The context ends at the step's timeout,
// and Run then returns the result so far. An error means that the step could not
// be run, and is reported as ERROR. A fault of the product goes in Result.Failure.
type inBox interface {
	Run(ctx context.Context, c *call) (*result.Result, error)
}

// inRunner is a kind that runs in the journey process, because it needs more than one box.
type inRunner interface {
	Drive(ctx context.Context, r Runner) (*result.Result, error)
}

// Runner is what the engine provides to a kind that runs in the journey process.
type Runner interface {
	// Flow runs the steps of a flow, and returns the result of the last one.
	Flow(ctx context.Context, name string, with map[string]any) (*result.Result, error)
	// Box returns the worker of a lab or a named box. The empty name means the step's own box.
	Box(ctx context.Context, name string) (*worker.Client, error)
	// Labs returns the row's labs.
	Labs() Labs
	// Dirs returns the host's paths of the repository and the catalogue.
	Dirs() (repoRoot, catalogue string)
	// Sensitive reports whether the step is marked sensitive.
	Sensitive() bool
	// AddSecret masks a value in all later output.
	AddSecret(value string)
}

// Validator is a kind that checks its keys when the file is loaded, before placeholders
// are replaced. Validate returns one keys.Invalid error, or several joined.
type Validator interface{ Validate() error }

// ProductRunner is a kind that may run the product under test.
type ProductRunner interface {
	// ProductArgs returns the arguments that follow the product's argv, and reports
	// whether this step runs the product.
	ProductArgs() ([]string, bool)
}

// ProductCall is a kind that is exactly one run of the product, so that journey
// challenge can replace it with a fake result.
type ProductCall interface{ IsProductCall() }

// ProcessStarter is a kind that accepts the keys env, cwd and stdin.
type ProcessStarter interface{ StartsProcess() }

// Collector says which streams a kind's result has. Every kind is one. A check on another stream fails,
// and does not take it for empty.
type Collector interface{ Collects() (stdout, stderr bool) }

// Timed is a kind whose default timeout is not 120 seconds. Zero means no timeout.
type Timed interface{ DefaultTimeout() time.Duration }

// Definer is a kind that defines variables, or result fields other than result.FieldNames.
type Definer interface {
	Defines(id string) (variables, fields []string)
}

// Reader is a kind that reads files of the catalogue. Those files count towards a
// checkpoint's cache key and --changed-since. The paths may contain placeholders.
type Reader interface{ Reads() []string }

// FlowCaller is a kind that runs a flow.
type FlowCaller interface {
	Calls() (flow string, with map[string]any)
}

// Passive is a kind that is skipped, in the otbox dialect, when an assertion with no
// step key looks for the last step.
type Passive interface{ IsPassive() }
