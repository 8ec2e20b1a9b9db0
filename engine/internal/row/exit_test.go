package row

import (
	"strings"
	"testing"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
)

func TestExitIsCheckedAgainstWhatTheStepAccepts(t *testing.T) {
	timedOut := result.Result{Returncode: 124, TimedOut: true, Failure: "it timed out"}
	notFound := result.Result{Returncode: result.NotFoundCode, NotFound: true}
	denied := result.Result{Returncode: 2, Stderr: result.Text("denied")}
	anyCode := catalogue.Returncodes{Any: true}
	codes := func(list ...int) catalogue.Returncodes { return catalogue.Returncodes{Codes: list} }
	for _, c := range []struct {
		name    string
		res     result.Result
		accepts catalogue.Returncodes
		isRead  bool
		refusal string
		want    string // empty for a pass
	}{
		{name: "zero"},
		{name: "not zero", res: denied, want: "returncode 2, expected 0"},
		{name: "a listed code", res: denied, accepts: codes(1, 2)},
		{name: "zero is not listed", accepts: codes(1, 2), want: "returncode 0, expected 1 or 2"},
		{name: "any code", res: denied, accepts: anyCode},
		{name: "a code that the kind has checked", res: result.Result{Returncode: 2, ReturncodeChecked: true}},
		{name: "the kind's own failure", res: result.Result{Failure: "no answer"}, accepts: anyCode, want: "no answer"},
		{name: "a timeout is not any code", res: timedOut, accepts: anyCode, want: "timed out"},
		{name: "a listed timeout", res: timedOut, accepts: codes(124)},
		{name: "a missing program is not any code", res: notFound, accepts: anyCode, want: "not found"},
		{name: "a read may fail", res: denied, isRead: true},
		{name: "a read needs its program", res: result.Result{Returncode: result.NotFoundCode}, isRead: true, want: "returncode 127"},
		{name: "a refusal", res: denied, refusal: "denied"},
		{name: "a refusal with other words", res: denied, refusal: "locked", want: "its output lacks"},
		{name: "a success is no refusal", res: result.Result{Stdout: result.Text("denied")}, refusal: "denied", want: "did not refuse"},
		{name: "a crash is no refusal", res: result.Result{Returncode: 139, Killed: true, Stderr: denied.Stderr}, refusal: "denied", want: "signal 11"},
		{name: "a timeout is no refusal", res: timedOut, accepts: codes(124), refusal: "denied", want: "timed out"},
	} {
		err := checkExit(&StepRun{Step: &catalogue.Step{ExpectReturncode: c.accepts}, Result: &c.res, anyCode: c.isRead}, c.refusal)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}
