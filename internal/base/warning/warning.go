// Package warning names the things that a file may really mean, but that are more often a mistake.
//
// A warning leaves a result as it is, unless the project is strict. Whoever raises one gives its name and
// says how to write the thing plainly. The loader and the engine add the file and line, apply the
// allow keys and strict, mask it and show it.
//
// To add one, give it a constant and a row in table.go, and run
// `go test ./internal/base/warning -update` for docs/reference/warnings.md. Then raise it:
//
//   - At load, in package catalogue: c.Warnf(at, warning.X, …).
//   - At load, from a step's or an assertion's kind: implement [Source]. Use [Warning.At] to point at a key.
//   - From an assertion's Check, a kind's Drive or the step loop: [Raise], with the context that it was given.
//   - From a kind's Run, in the worker: append [New] to the result's Warnings.
//   - After the assertions, in the worker: register a hook with Box.OnWarn while the step runs.
//     The warning is that step's.
package warning

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Warning is one finding at one line of a file.
type Warning struct {
	Name    Name   `json:"name"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Key is the dotted key, below a step or an assertion, whose line the loader looks up.
	Key string `json:"-"`
}

// Source is a step's or an assertion's kind that can warn of its keys when the file is loaded,
// before placeholders are replaced. It is asked only if the keys are valid.
type Source interface{ Warnings() []Warning }

// New returns a warning that has no position yet.
func New(name Name, format string, args ...any) Warning {
	return Warning{Name: name, Message: fmt.Sprintf(format, args...)}
}

// At returns the warning, pointed at a key.
func (w Warning) At(key string) Warning {
	w.Key = key
	return w
}

// Text returns the message on one line, followed by the name.
func (w Warning) Text() string {
	return fmt.Sprintf("%s [%s]", strings.ReplaceAll(w.Message, "\n", `\n`), w.Name)
}

// String returns the warning as "file:line: message [name]".
func (w Warning) String() string { return fmt.Sprintf("%s:%d: %s", w.File, w.Line, w.Text()) }

// Sorted returns the warnings of all the lists in order of file and line, each once.
func Sorted(lists ...[]Warning) []Warning {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b Warning) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(all)
}

type receiverKey struct{}

// WithReceiver returns a context under which Raise calls receive.
func WithReceiver(ctx context.Context, receive func(Warning)) context.Context {
	return context.WithValue(ctx, receiverKey{}, receive)
}

// Raise reports a warning about the step or the assertion that is running under ctx.
// Call it from the goroutine that was given ctx. It does nothing in the worker.
func Raise(ctx context.Context, name Name, format string, args ...any) {
	if receive, ok := ctx.Value(receiverKey{}).(func(Warning)); ok {
		receive(New(name, format, args...))
	}
}

// Muted returns a context that drops the warnings raised in it.
func Muted(ctx context.Context) context.Context { return WithReceiver(ctx, func(Warning) {}) }
