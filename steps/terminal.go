package steps

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/kinds/emulator"
	"github.com/journey/journey/internal/lang/keys"
)

// terminalStep runs a program on a pseudo-terminal with an emulator, or continues on one that an earlier step opened.
type terminalStep struct {
	screenStep
	Streams string `toml:"streams" as:"literal" enum:"together,apart" help:"With apart, stdout and stderr are pipes, and only standard input and /dev/tty are the terminal. Default: together."`
}

func (s *terminalStep) Validate() error {
	errs := []error{s.validate(s.startsProgram())}
	for i, turn := range s.Turns {
		at := fmt.Sprintf("turns.%d.", i)
		errs = append(errs, validateKeyNames(at, turn.Keys))
		if turn.ExpectRegex != "" && matchesEmpty(turn.ExpectRegex) {
			errs = append(errs, keys.Invalid(at+"expect_regex", "this matches the empty text, so it checks nothing: leave it out to wait for a quiet screen"))
		}
	}
	return errors.Join(errs...)
}

// validateKeyNames checks that each of a turn's keys is the name of one. at is the turn's path.
func validateKeyNames(at string, names []string) error {
	var errs []error
	for i, name := range names {
		_, err := emulator.ParseKey(name)
		if err != nil && !hasPlaceholder(name) {
			errs = append(errs, keys.Invalid(fmt.Sprintf("%skeys.%d", at, i), "%v: to type it, write text = %q", err, name))
		}
	}
	return errors.Join(errs...)
}

// matchesEmpty reports whether a regular expression matches anywhere. The catalogue reports one that is invalid.
func matchesEmpty(source string) bool {
	pattern, err := regexp.Compile("(?m)" + source)
	return err == nil && pattern.MatchString("")
}

func (s *terminalStep) Run(ctx context.Context, c *call) (*result.Result, error) {
	// Validate again, now that the placeholders have been replaced.
	if err := s.Validate(); err != nil {
		return nil, err
	}
	s.Emulated, s.apart = true, s.Streams == "apart"
	return s.run(ctx, c)
}

func (s *terminalStep) Collects() (stdout, stderr bool) { return true, s.Streams == "apart" }
