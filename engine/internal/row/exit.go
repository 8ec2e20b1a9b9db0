package row

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/result"
)

// checkExit checks how a step ended: its return code, and the text of its refusal if it expects one.
func checkExit(run *StepRun, refusal string) error {
	res, want := run.Result, run.returncodes()
	codeIsListed := slices.Contains(want.Codes, res.Returncode)
	switch {
	case (res.TimedOut || res.NotFound) && codeIsListed && refusal == "":
		return nil
	case res.TimedOut:
		return errors.New(res.Failure)
	case res.NotFound:
		lines := strings.Split(strings.TrimSpace(string(res.Stderr.Data)), "\n")
		return errors.New(cmp.Or(lines[len(lines)-1], "its program was not found"))
	case want.Nonzero && res.Failure == "":
		if err := checkNonzero(res); err != nil || refusal == "" {
			return err
		}
		return checkRefusal(res, refusal, false)
	case run.anyCode && len(want.Codes) == 0 && res.Returncode != result.NotFoundCode:
		return nil
	case res.Failure != "":
		return errors.New(res.Failure)
	case len(want.Codes) > 0 && !codeIsListed:
		return wrongCode(res, want.Codes...)
	case refusal != "":
		return checkRefusal(res, refusal, codeIsListed)
	case len(want.Codes) == 0 && !want.Any && !res.ReturncodeChecked && res.Returncode != 0:
		return wrongCode(res, 0)
	}
	return nil
}

func wrongCode(res *result.Result, codes ...int) error {
	texts := make([]string, len(codes))
	for i, code := range codes {
		texts[i] = strconv.Itoa(code)
	}
	want := strings.Join(texts, " or ")
	return &result.Mismatch{
		Message:  fmt.Sprintf("returncode %d, expected %s", res.Returncode, want),
		Expected: "returncode " + want,
		Actual:   "returncode " + strconv.Itoa(res.Returncode),
	}
}

// checkRefusal requires that the product exited by itself with an error, and printed text.
// A listed return code is the product's own, even if a shell would report a signal that way.
func checkRefusal(res *result.Result, text string, codeIsListed bool) error {
	expected := fmt.Sprintf("a refusal: a returncode other than 0, and %q in the output", text)
	if res.Returncode == 0 {
		return &result.Mismatch{Message: "it did not refuse: returncode 0", Expected: expected, Actual: "returncode 0"}
	}
	if res.Killed || diedOfSignal(res) && !codeIsListed {
		return &result.Mismatch{Message: fmt.Sprintf("it did not refuse: signal %d ended it", res.Returncode-128), Expected: expected}
	}
	if res.Fields["status"] == int64(res.Returncode) && res.Returncode >= http.StatusInternalServerError && !codeIsListed && printed(res, result.RuntimeCrash()) {
		message := fmt.Sprintf("it did not refuse: status %d with a stack trace is a crash: if that is meant, write expect_returncode = %[1]d", res.Returncode)
		return &result.Mismatch{Message: message, Expected: expected}
	}
	for _, stream := range []result.Output{res.Stderr, res.Stdout} {
		if stream.Uncollected != "" {
			continue
		}
		whole, err := stream.Whole()
		if err != nil || strings.Contains(whole, text) {
			return err
		}
	}
	return &result.Mismatch{Message: fmt.Sprintf("it failed, but its output lacks %q", text), Expected: expected}
}

// checkNothingChanged requires that a refusal with no effects left every file in the box as it was.
func checkNothingChanged(run *StepRun) error {
	const maxShown = 10
	if len(run.effects) > 0 || len(run.changes) == 0 {
		return nil
	}
	var list []string
	for _, change := range run.changes[:min(maxShown, len(run.changes))] {
		list = append(list, change.Kind+" "+change.Path)
	}
	if more := len(run.changes) - maxShown; more > 0 {
		list = append(list, fmt.Sprintf("and %d more", more))
	}
	return &result.Mismatch{
		Message:  "it refused, but changed the box: " + strings.Join(list, ", "),
		Expected: "no file in the box changed; list effects to say which state matters",
		Actual:   strings.Join(list, "\n"),
	}
}
