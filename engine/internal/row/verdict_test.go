package row

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/report"
)

func reportOf(v *verdict) *report.Row {
	out := &report.Row{}
	v.write(out, func(text string) string { return text })
	return out
}

func TestWorstStatusDecidesAndFirstReasonLeads(t *testing.T) {
	for _, c := range []struct {
		statuses        []Status
		verdict         report.Verdict
		outcome, reason string // a reason is the index of its status
		errors          []string
	}{
		{nil, report.Pass, report.OutcomePass, "", nil},
		{[]Status{Skipped}, report.Skip, report.OutcomeSkipped, "0", nil},
		{[]Status{Failed, Failed}, report.Fail, report.OutcomeFail, "0", nil},
		{[]Status{Failed, Errored, Errored}, report.Error, report.OutcomeError, "0", []string{"1", "2"}},
		{[]Status{Errored, Failed}, report.Error, report.OutcomeError, "0", nil},
		{[]Status{Skipped, Errored}, report.Error, report.OutcomeError, "1", nil},
		{[]Status{Unavailable, Errored}, report.Error, report.OutcomeUnavailable, "0", []string{"1"}},
	} {
		v := &verdict{}
		for i, status := range c.statuses {
			v.add(status, fmt.Sprint(i))
		}
		out := reportOf(v)
		if out.Verdict != c.verdict || out.Outcome != c.outcome || out.Reason != c.reason || !slices.Equal(out.Errors, c.errors) {
			t.Errorf("got %s %s %q %q, want %v", out.Verdict, out.Outcome, out.Reason, out.Errors, c)
		}
	}
}

func TestPartialRowMustFailOnlyWhereDeclared(t *testing.T) {
	for _, c := range []struct {
		name                    string
		status                  Status
		blamed                  [][]string
		outcome, reason, agrees string
	}{
		{"there", Failed, [][]string{{"push"}}, report.OutcomeKnownFailure, "as declared", "true"},
		{"there in a flow", Failed, [][]string{{"flow", "push"}}, report.OutcomeKnownFailure, "as declared", "true"},
		{"nowhere", Passed, nil, report.OutcomeFail, "but it passed", "false"},
		{"elsewhere", Failed, [][]string{{"pull"}}, report.OutcomeFail, "failed elsewhere", "false"},
		{"there and elsewhere", Failed, [][]string{{"push"}, {"pull"}}, report.OutcomeFail, `"pull" too`, "false"},
		{"there and at no step", Failed, [][]string{{"push"}, nil}, report.OutcomeFail, "something else failed too", "false"},
		{"at no step", Failed, nil, report.OutcomeFail, "failed elsewhere", "false"},
		{"an error there", Errored, [][]string{{"push"}}, report.OutcomeError, "why", "unknown"},
	} {
		v := &verdict{}
		for _, path := range c.blamed {
			v.record(c.status, failure{reason: "why", path: path})
		}
		if c.blamed == nil {
			v.add(c.status, "why")
		}
		v.compareWithDeclared(&catalogue.Declared{Support: "partial", FailsAt: "push"})
		out := reportOf(v)
		agrees := "unknown"
		if out.Agrees != nil {
			agrees = fmt.Sprint(*out.Agrees)
		}
		if out.Outcome != c.outcome || !strings.Contains(out.Reason, c.reason) || agrees != c.agrees {
			t.Errorf("%s: got %s %q, agrees %s", c.name, out.Outcome, out.Reason, agrees)
		}
	}
}

func TestLeakAfterAKnownFailureFailsTheRow(t *testing.T) {
	v := &verdict{}
	v.record(Failed, failure{reason: "why", path: []string{"push"}})
	v.compareWithDeclared(&catalogue.Declared{Support: "partial", FailsAt: "push"})
	v.add(Failed, "a leak")
	if out := reportOf(v); out.Verdict != report.Fail || out.Reason != "a leak" || *out.Agrees {
		t.Errorf("got %+v", out)
	}
}

func TestBackgroundFailureIsListedOnceEvenAfterAFailedStep(t *testing.T) {
	for status, want := range map[Status][]string{Passed: {"it died"}, Failed: {"step", "it died"}} {
		v := &verdict{}
		v.add(status, "step")
		v.addBackground([]string{"it died"}, nil, nil)
		if v.status != Failed || !slices.Equal(v.reasons, want) {
			t.Errorf("got %v %q, want a failure with %q", v.status, v.reasons, want)
		}
	}
}

func TestOnlyAnUnmarkedErrorBlamesTheProduct(t *testing.T) {
	plain := errors.New("plain")
	for _, c := range []struct {
		err  error
		want Status
	}{
		{plain, Failed},
		{Skip("no"), Skipped},
		{AsError(plain), Errored},
		{worker.ErrLost, Errored},
		{&scope.SecretError{}, Errored},
		{&scope.CycleError{}, Errored},
		{AsError(result.Unavailable(plain)), Unavailable},
	} {
		if got := StatusOf(fmt.Errorf("wrapped: %w", c.err)); got != c.want {
			t.Errorf("%T: got %v, want %v", c.err, got, c.want)
		}
	}
}

func TestRerunNeverHidesTheFirstFailure(t *testing.T) {
	first := &report.Row{Verdict: report.Fail, Reason: "first"}
	if out := AfterRerun(first, &report.Row{Verdict: report.Pass}); out.Outcome != report.OutcomeFlaky || out.FirstTry != first {
		t.Errorf("after a pass: got %+v", out)
	}
	if out := AfterRerun(first, &report.Row{Verdict: report.Skip}); out != first {
		t.Errorf("after a skip: got %+v", out)
	}
}

func TestNoSkipsChangesOnlyASkip(t *testing.T) {
	for before, want := range map[report.Verdict]report.Verdict{report.Skip: report.Error, report.Pass: report.Pass, report.Fail: report.Fail} {
		out := &report.Row{Verdict: before}
		RefuseSkip(out)
		if out.Verdict != want {
			t.Errorf("%s became %s, want %s", before, out.Verdict, want)
		}
	}
}
