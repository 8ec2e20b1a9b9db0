package row

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/report"
)

// finishCheck records how a step or an assertion ended, adds the first hint that matches a
// failure, and returns the status. b and res may be nil.
func (f *callFrame) finishCheck(ctx context.Context, check *report.Check, err error, hints catalogue.Hints, b *openBox, res *result.Result) Status {
	status := recordCheck(check, err)
	if status < Failed {
		return status
	}
	if ctx.Err() != nil {
		return Errored
	}
	placeholders := f.resolver(ctx, cmp.Or(b, f.exec.box)).Placeholders()
	for _, hint := range hints {
		pattern, err := placeholders.Regexp(hint.Match)
		if err != nil || !hintMatches(pattern, res, check.Message) {
			continue
		}
		check.Hint, err = placeholders.Text(hint.Say)
		if err != nil {
			check.Hint = hint.Say // a hint that names an unsaved variable still helps as it is written
		}
		if hint.Outcome == report.OutcomeError {
			return max(status, Errored)
		}
		break
	}
	return status
}

// hintMatches searches the step's output, or our own message if the step has no result.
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
