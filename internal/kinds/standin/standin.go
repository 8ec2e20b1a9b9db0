// Package standin takes the product's place on PATH, so that a challenge can record its calls and lie about them,
// whatever starts it.
//
// Like a stub, the stand-in is a hard link to the running binary, which must call [Main] before it reads its
// arguments. It keeps no state. For each call it asks the box's worker what to do, over a socket in the box. The worker
// numbers the calls, watches the files, and follows the [Order] that the runner last gave it with [Instruct].
//
// A call that the product itself makes is part of the outer call, and is neither recorded nor lied about.
package standin

import (
	"slices"
	"time"

	"github.com/journey/journey/internal/host/box"
)

// Mode is what the stand-in does with a call.
type Mode int

// The modes.
const (
	Real    Mode = iota // becomes the product
	Record              // runs the product, and records the call
	Garbled             // runs the product, and makes its output wrong
	Hollow              // gives the recorded output and exit code, and does nothing
	Silent              // exits 0, prints nothing and does nothing
)

// Order says what to do with the calls from now on.
type Order struct {
	// Step labels the calls. A step that was named before is being tried again, and its calls get the same ids again.
	// With no label the calls are real, and are not counted.
	Step string
	Mode Mode
	// Targets are the calls that get Mode, and the others are real. With none, every call gets it.
	Targets []*Call
	// Replace maps texts in a recorded output to what they are in this run.
	Replace map[string]string
}

// ID identifies a call in every run. It has more than a number, because the programs of a pipeline start in any order.
type ID struct {
	Test  Test
	Shape string // see shapeOf
	N     int    // how many calls of that shape the test made before
}

// Call is one run of the product.
type Call struct {
	ID
	Step     string
	Argv     []string
	Dir      string
	Paths    map[string]string // the environment variables that hold an absolute path
	Terminal bool              // its output goes to a terminal

	Output    []Chunk
	Prints    bool // Garbled would change its output
	TooLong   bool // Output is only the start
	InputSize int64
	Code      int
	Duration  time.Duration
	// Stopped is true if it did not end by itself: it got a signal, or still ran at the end.
	Stopped bool
	Changes []Change
}

// Chunk is a piece of a call's output.
type Chunk struct {
	Stderr bool
	At     time.Duration
	Data   []byte
}

// Change is what a call did to a file, whose path is absolute.
type Change struct {
	box.Change
	Empty bool
}

// IsServer reports whether the call ran in the background until it was stopped.
// What it does need not show in any file.
func (c *Call) IsServer() bool { return c.Stopped && !c.Terminal }

// LeftOnlyEmptyFiles reports whether the call failed, and all that it changed is empty files that it had opened for output.
func (c *Call) LeftOnlyEmptyFiles() bool {
	return c.Code != 0 && len(c.Changes) > 0 && !slices.ContainsFunc(c.Changes, func(change Change) bool {
		return change.Kind != "created" || !change.Empty
	})
}

// Report is what the stand-in did in one box.
type Report struct {
	Calls []*Call // those that were recorded, in the order in which they started
	Lied  bool
}
