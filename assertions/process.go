package assertions

import (
	"context"
	"errors"
	"fmt"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/values"
)

// returncode checks a step's return code.
type returncode struct {
	Equals any `toml:"equals" as:"data" required:"true" help:"The return code."`
}

func (*returncode) JudgesReturncode() {}

func (a *returncode) Validate() error { return validateNumber("equals", a.Equals) }

func (a *returncode) Check(_ context.Context, s Subject) error {
	r, want, err := resultAndNumber(s, "equals", a.Equals)
	if err != nil {
		return err
	}
	code, err := r.Code()
	if err != nil {
		return err
	}
	if values.Equal(int64(code), want) {
		return nil
	}
	m := mismatch(fmt.Sprint(want), fmt.Sprint(r.Returncode), "the return code is %d, not %v", r.Returncode, want)
	if r.Stderr.Size > 0 {
		m.Operands = []result.Operand{{Name: "stderr", Value: showOutput(s, r.Stderr)}}
	}
	return m
}

// maxDuration checks how long a step took.
type maxDuration struct {
	Max any `toml:"max" as:"data" required:"true" help:"The most milliseconds that the step may take."`
}

func (a *maxDuration) Validate() error { return validateNumber("max", a.Max) }

func (a *maxDuration) Check(_ context.Context, s Subject) error {
	r, limit, err := resultAndNumber(s, "max", a.Max)
	if err != nil {
		return err
	}
	return atMost(r.DurationMS(), limit, "ms", "the step took")
}

// maxMemory checks a step's peak resident memory.
type maxMemory struct {
	Max any `toml:"max" as:"data" required:"true" help:"The most resident memory that the step may use, in megabytes of 1,048,576 bytes."`
}

func (*maxMemory) ReadsMemory() {}

func (a *maxMemory) Validate() error { return validateNumber("max", a.Max) }

func (a *maxMemory) Check(_ context.Context, s Subject) error {
	r, limit, err := resultAndNumber(s, "max", a.Max)
	if err != nil {
		return err
	}
	if r.MaxRSS == 0 {
		return errors.New("the step's memory was not measured: name a step that runs a process to its end")
	}
	return atMost(float64(r.MaxRSS)/(1<<20), limit, "MB", "the step's peak memory was")
}

// resultAndNumber returns the result of the assertion's step, and the key's value as a number.
func resultAndNumber(s Subject, key string, value any) (*result.Result, any, error) {
	r, err := s.Result("")
	if err != nil {
		return nil, nil, err
	}
	n, err := requireNumber(key, value)
	return r, n, err
}

// atMost returns a failure if measured is above limit. Its message starts with what.
func atMost(measured float64, limit any, unit, what string) error {
	if atLeast(limit, measured) {
		return nil
	}
	actual := fmt.Sprintf("%.1f %s", measured, unit)
	return mismatch(fmt.Sprintf("at most %v %s", limit, unit), actual, "%s %s, more than %v", what, actual, limit)
}

func (*returncode) Inspects() (field string, finds bool) { return "returncode", false }

func (*maxDuration) Inspects() (field string, finds bool) { return "duration_ms", false }

func (*maxMemory) Inspects() (field string, finds bool) { return "", false }
