package row

import (
	"errors"

	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/report"
)

// Status is how a step or an assertion ended. A greater one is worse.
type Status int

const (
	// Passed means that every check held.
	Passed Status = iota
	// Skipped means that it did not run.
	Skipped
	// Failed means that the product did not do what the file says.
	Failed
	// Errored means that we or the machine failed, so nothing was proved about the product.
	Errored
	// Unavailable means that this machine lacks something that the step needs.
	Unavailable
)

// harnessError marks an error as Errored.
type harnessError struct{ error }

func (h harnessError) Unwrap() error { return h.error }

// AsError marks err as ours or the machine's, and not the product's. It returns nil for nil.
func AsError(err error) error {
	if err == nil {
		return nil
	}
	return harnessError{err}
}

// skipError marks an error as Skipped.
type skipError string

func (s skipError) Error() string { return string(s) }

// Skip returns an error which says that something did not run, and why.
func Skip(reason string) error { return skipError(reason) }

// WithStatus marks err so that StatusOf returns s for it. s must be Failed or worse.
func WithStatus(s Status, err error) error {
	switch s {
	case Errored:
		return AsError(err)
	case Unavailable:
		return result.Unavailable(err)
	}
	return err
}

// StatusOf returns the status that an error stands for. An error with no mark is a failed check.
func StatusOf(err error) Status {
	switch {
	case err == nil:
		return Passed
	case is[skipError](err):
		return Skipped
	case errors.Is(err, result.ErrUnavailable):
		return Unavailable
	case is[harnessError](err), is[*scope.SecretError](err), is[*scope.CycleError](err), is[*scope.LimitError](err),
		is[*variables.UndefinedError](err), errors.Is(err, worker.ErrLost):
		return Errored
	}
	return Failed
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// recordCheck writes how a check ended into its report, and returns its status.
func recordCheck(check *report.Check, err error) Status {
	status := StatusOf(err)
	check.OK = status < Failed
	check.Skipped = status == Skipped
	if mismatch, ok := errors.AsType[*result.Mismatch](err); ok {
		check.Mismatch = *mismatch
	}
	check.Mismatch.Message = "" // check.Message has it, with the context that err adds
	if err != nil {
		check.Message = err.Error()
	}
	return status
}

// joinReasons returns "first: second", or first alone if second is empty.
func joinReasons(first, second string) string {
	if second == "" {
		return first
	}
	return first + ": " + second
}
