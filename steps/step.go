// Package steps holds the step types, one file each, and the table that lists them.
//
// A kind is a struct whose fields are its TOML keys (see internal/lang/keys for the
// tags). It has a Run method, which the worker calls inside the box, or a Drive
// method, which the runner calls because the step reaches beyond one box.
// Decoding, placeholders, if, retry, save, expect, timeouts and masking are done
// for it. What else the catalogue or the engine must know of a kind, they ask
// through the small interfaces in this file.
package steps

import (
	"context"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
)

// Kind is a pointer to the struct of one step type.
type Kind any

// Type is one line of the table.
type Type struct {
	Name string
	Help string
	New  func() Kind
}

// inBox is a kind that runs where its box is. The context ends at the step's
// timeout, and the kind then returns what it has. An error is an ERROR: what the
// product does wrong belongs in the result's Failure.
type inBox interface {
	Run(ctx context.Context, c *call) (*result.Result, error)
}

// inRunner is a kind that reaches beyond one box.
type inRunner interface {
	Drive(ctx context.Context, r Runner) (*result.Result, error)
}

// Runner is what the engine offers a step that runs in it.
type Runner interface {
	// Flow runs the steps of a flow, and gives the last one's result.
	Flow(ctx context.Context, name string, with map[string]any) (*result.Result, error)
	// Box gives the worker of a lab or named box, or with no name of the step's own box.
	Box(ctx context.Context, name string) (*worker.Client, error)
	// Labs gives the row's labs.
	Labs() Labs
	// Dirs gives the host's repository root and catalogue.
	Dirs() (repoRoot, catalogue string)
	// Sensitive says whether the step is marked so.
	Sensitive() bool
	// AddSecret masks a value from now on.
	AddSecret(value string)
}

// Validator is a kind with rules between its keys. It reports them with keys.Invalid, joined.
type Validator interface{ Validate() error }

// ProductRunner is a kind that may run the product, and so own its commands.
type ProductRunner interface {
	// ProductArgs gives what is appended to the product's argv, and false where this step runs something else.
	ProductArgs() ([]string, bool)
}

// ProductCall is a kind that is one whole call of the product, and so can be replaced by a lie.
type ProductCall interface{ IsProductCall() }

// ProcessStarter is a kind that takes env, cwd and stdin.
type ProcessStarter interface{ StartsProcess() }

// Timed is a kind whose timeout is not 120 seconds by default. Zero is none.
type Timed interface{ DefaultTimeout() time.Duration }

// Definer is a kind that defines variables, and fields of its result beyond the common ones.
type Definer interface {
	Defines(id string) (variables, fields []string)
}

// Reader is a kind that reads files of the catalogue, which then belong to a
// checkpoint's key and to what --changed-since looks at. They may hold placeholders.
type Reader interface{ Reads() []string }

// FlowCaller is a kind that runs a flow.
type FlowCaller interface {
	Calls() (flow string, with map[string]any)
}

// Passive is a kind that an assertion's default step passes over in the otbox dialect.
type Passive interface{ IsPassive() }
