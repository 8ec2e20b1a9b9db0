package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/report"
)

// fault is an error that proves nothing about the product.
type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

// skip is why a step or an assertion did not run.
type skip string

func (s skip) Error() string { return string(s) }

// statusOf sorts errors. One that is not marked is the product's doing.
func statusOf(err error) status {
	if err == nil {
		return passed
	}
	_, isSkip := errors.AsType[skip](err)
	_, isFault := errors.AsType[fault](err)
	_, isSecret := errors.AsType[*secretError](err)
	switch {
	case isSkip:
		return skipped
	case errors.Is(err, result.ErrUnavailable):
		return unavailable
	case isFault, isSecret, errors.Is(err, worker.ErrLost):
		return errored
	}
	return failed
}

// conclude writes how a step or an assertion ended into its report, with the hint that fits.
func (f *frame) conclude(ctx context.Context, check *report.Check, err error, hints catalogue.Hints, b *openBox, res *result.Result) status {
	ended := describe(check, err)
	if ended < failed {
		return ended
	}
	if ctx.Err() != nil {
		return errored
	}
	if b == nil {
		b = f.t.box
	}
	scope := f.view(ctx, b).placeholders()
	for _, hint := range hints {
		if pattern, err := scope.Regexp(hint.Match); err != nil || !hintMatches(pattern, res, check.Message) {
			continue
		}
		// A hint that names what was never saved still helps as it is written.
		if check.Hint, err = scope.Text(hint.Say); err != nil {
			check.Hint = hint.Say
		}
		if hint.Outcome == report.OutcomeError {
			ended = max(ended, errored)
		}
		break
	}
	return ended
}

func describe(check *report.Check, err error) status {
	ended := statusOf(err)
	check.OK, check.Skipped = ended < failed, ended == skipped
	if mismatch, ok := errors.AsType[*result.Mismatch](err); ok {
		check.Mismatch = *mismatch
	}
	if check.Mismatch.Message = ""; err != nil {
		check.Message = err.Error()
	}
	return ended
}

// hintMatches looks at the output, and at our own message only where the step gave none of its own.
func hintMatches(pattern string, res *result.Result, message string) bool {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return false
	}
	if res == nil {
		return re.MatchString(message)
	}
	texts := [][]byte{res.Stdout.Data, res.Stdout.Tail, res.Stderr.Data, res.Stderr.Tail, []byte(res.Failure)}
	return pattern == "" || slices.ContainsFunc(texts, func(text []byte) bool { return len(text) > 0 && re.Match(text) })
}

// judgeEnding weighs how a step ended: its return code, and the text of its refusal.
func judgeEnding(run *stepRun, refusal string) error {
	res, want := run.result, run.step.ExpectReturncode
	asked := slices.Contains(want.Codes, res.Returncode) && refusal == ""
	switch {
	case res.TimedOut:
		if asked {
			return nil
		}
		return errors.New(res.Failure)
	case res.NotFound:
		if asked {
			return nil
		}
		lines := strings.Split(strings.TrimSpace(string(res.Stderr.Data)), "\n")
		return errors.New(cmp.Or(lines[len(lines)-1], "its program was not found"))
	case run.lenient && len(want.Codes) == 0 && res.Returncode != result.NotFoundCode:
		return nil
	case res.Failure != "":
		return errors.New(res.Failure)
	case len(want.Codes) > 0 && !slices.Contains(want.Codes, res.Returncode):
		return wrongCode(res, codeList(want.Codes))
	case refusal != "":
		return judgeRefusal(res, refusal)
	case len(want.Codes) == 0 && !want.Any && !res.ReturncodeChecked && res.Returncode != 0:
		return wrongCode(res, "0")
	}
	return nil
}

func codeList(codes []int) string {
	texts := make([]string, len(codes))
	for i, code := range codes {
		texts[i] = strconv.Itoa(code)
	}
	return strings.Join(texts, " or ")
}

func wrongCode(res *result.Result, want string) error {
	return &result.Mismatch{
		Message:  fmt.Sprintf("returncode %d, expected %s", res.Returncode, want),
		Expected: "returncode " + want,
		Actual:   "returncode " + strconv.Itoa(res.Returncode),
	}
}

func judgeRefusal(res *result.Result, text string) error {
	expected := fmt.Sprintf("a refusal: a returncode other than 0, and %q in the output", text)
	if res.Returncode == 0 {
		return &result.Mismatch{Message: "it did not refuse: returncode 0", Expected: expected, Actual: "returncode 0"}
	}
	if res.Killed {
		return &result.Mismatch{Message: fmt.Sprintf("it did not refuse: signal %d ended it", res.Returncode-128), Expected: expected}
	}
	for _, stream := range []result.Output{res.Stderr, res.Stdout} {
		whole, err := stream.Whole()
		if err != nil || strings.Contains(whole, text) {
			return err
		}
	}
	return &result.Mismatch{Message: fmt.Sprintf("it failed, but its output lacks %q", text), Expected: expected}
}

// nothingChanged holds a refusal that lists no effects to the whole box.
func nothingChanged(run *stepRun) error {
	const shown = 10
	if len(run.effects) > 0 || len(run.changes) == 0 {
		return nil
	}
	var list []string
	for _, change := range run.changes[:min(shown, len(run.changes))] {
		list = append(list, change.Kind+" "+change.Path)
	}
	if more := len(run.changes) - shown; more > 0 {
		list = append(list, fmt.Sprintf("and %d more", more))
	}
	return &result.Mismatch{
		Message:  "it refused, but changed the box: " + strings.Join(list, ", "),
		Expected: "no file in the box changed; list effects to say which state matters",
		Actual:   strings.Join(list, "\n"),
	}
}
