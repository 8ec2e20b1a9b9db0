package row

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/report"
)

func TestStepLoop(t *testing.T) {
	const (
		pass    = report.OutcomePass
		fail    = report.OutcomeFail
		broken  = report.OutcomeError
		read    = `read = {type = "shell", argv = ["get"]}`
		useFlow = `{id = "f", type = "flow", name = "inner"}`
	)
	for _, c := range []struct{ name, journey, flow, outcome, reason, commands string }{
		{name: "a failure stops the steps",
			journey: `steps = [{id = "a", argv = ["fail"]}, {argv = ["say"]}]`,
			outcome: fail, reason: `step "a": returncode 1, expected 0`, commands: "fail"},
		{name: "a soft failure goes on and still fails",
			journey: `steps = [{id = "a", argv = ["fail"], soft = true}, {argv = ["say"]}]`,
			outcome: fail, reason: `step "a"`, commands: "fail; say"},
		{name: "an error stops even a soft step",
			journey: `steps = [{argv = ["break"], soft = true}, {argv = ["say"]}]`,
			outcome: broken, reason: "the box broke", commands: "break"},
		{name: "a false condition skips only its step",
			journey: `steps = [{argv = ["fail"], if = "1 == 2"}, {argv = ["say"], if = "1 == 1"}]`,
			outcome: pass, commands: "say"},
		{name: "a row in which no step ran is skipped",
			journey: `steps = [{argv = ["say"], if = "1 == 2"}]`,
			outcome: report.OutcomeSkipped, reason: "no step ran"},
		{name: "retry stops at the first pass",
			journey: `steps = [{argv = ["count"], expect = 'stdout == "3"', retry = {within = 60, every = 0.001}}]`,
			outcome: pass, commands: "count; count; count"},
		{name: "retry does not repeat an error",
			journey: `steps = [{argv = ["break"], retry = {within = 1, every = 0.001}}]`,
			outcome: broken, reason: "the box broke", commands: "break"},
		{name: "a saved value reaches later steps",
			journey: `steps = [{argv = ["say", "x"], save = {word = "stdout"}}, {argv = ["say", "{word}y"]}]`,
			outcome: pass, commands: "say x; say xy"},
		{name: "saving nil fails",
			journey: `steps = [{argv = ["say", "[]"], save = {word = "first(json)"}}]`,
			outcome: fail, reason: "it has no value", commands: "say []"},
		{name: "a failed setup is an error and is cleaned up",
			journey: `setup = [{argv = ["fail"]}]` + "\n" + `steps = [{argv = ["say", "a"]}]` + "\n" + `cleanup = [{argv = ["say", "b"]}]`,
			outcome: broken, reason: "setup step", commands: "fail; say b"},
		{name: "cleanup goes on after a failure, which is an error",
			journey: `steps = [{argv = ["say", "a"]}]` + "\n" + `cleanup = [{argv = ["fail"]}, {argv = ["say", "b"]}]`,
			outcome: broken, reason: "cleanup step", commands: "say a; fail; say b"},
		{name: "cleanup skips a step whose variable was never saved",
			journey: `steps = [{argv = ["fail"], save = {word = "stdout"}}]` + "\n" + `cleanup = [{argv = ["say", "{word}"]}]`,
			outcome: fail, reason: "returncode 1", commands: "fail"},
		{name: "an assertion fails the row",
			journey: `steps = [{argv = ["say", "a"]}]` + "\n" + `assertions = [{kind = "stdout_contains", value = "b"}]`,
			outcome: fail, reason: "assertion 0 (stdout_contains)", commands: "say a"},
		{name: "a skipped returncode assertion does not excuse the code",
			journey: `steps = [{argv = ["fail"]}]` + "\n" + `assertions = [{kind = "returncode", equals = 1, if = "1 == 2"}]`,
			outcome: fail, reason: "returncode 1, expected 0", commands: "fail"},

		{name: "an effect is read before and after",
			journey: `steps = [{argv = ["set", "x"], effects = [{` + read + `, after = 'stdout == "x"'}]}]`,
			outcome: pass, commands: "get; set x; get"},
		{name: "an effect must change",
			journey: `steps = [{argv = ["say"], effects = [{` + read + `}]}]`,
			outcome: fail, reason: "has not changed", commands: "get; say; get"},
		{name: "an unchanged effect must not change",
			journey: `steps = [{argv = ["set", "x"], effects = [{` + read + `, unchanged = true}]}]`,
			outcome: fail, reason: "has changed", commands: "get; set x; get"},
		{name: "an after that already holds keeps the step from running",
			journey: `steps = [{argv = ["say"], effects = [{` + read + `, after = 'stdout == ""'}]}]`,
			outcome: fail, reason: "proves nothing", commands: "get"},
		{name: "cleanup must restore an effect",
			journey: `steps = [{argv = ["set", "x"], effects = [{` + read + `, restored = true}]}]` + "\n" + `cleanup = [{argv = ["set", "y"]}]`,
			outcome: fail, reason: "after cleanup", commands: "get; set x; get; set y; get"},

		{name: "a refusal has its own outcome",
			journey: `steps = [{argv = ["fail", "denied"], refusal = "denied"}]`,
			outcome: report.OutcomeRefusal, commands: "fail denied"},
		{name: "a refusal must leave the box alone",
			journey: `steps = [{argv = ["set-and-fail", "denied"], refusal = "denied"}]`,
			outcome: fail, reason: "changed the box: created project/state", commands: "set-and-fail denied"},
		{name: "an empty refusal is an error",
			journey: `vars = {why = ""}` + "\n" + `steps = [{argv = ["fail"], refusal = "{why}"}]`,
			outcome: broken, reason: "would match anything"},

		{name: "a flow takes parameters and returns its last result",
			journey: `steps = [{type = "flow", name = "inner", with = {word = "x"}, expect = 'stdout == "x"'}]`,
			flow:    `params = ["word"]` + "\n" + `steps = [{argv = ["count"]}, {argv = ["say", "{word}"]}]`,
			outcome: pass, commands: "count; say x"},
		{name: "a failure in a flow names both steps",
			journey: `steps = [` + useFlow + `, {argv = ["say"]}]`,
			flow:    `steps = [{id = "a", argv = ["fail"]}]`,
			outcome: fail, reason: `step "f": step "a" of flow inner`, commands: "fail"},
		{name: "a flow in which no step ran is no pass",
			journey: `steps = [` + useFlow + `]`,
			flow:    `steps = [{argv = ["say"], if = "1 == 2"}]`,
			outcome: report.OutcomeSkipped, reason: "no step ran"},
	} {
		t.Run(c.name, func(t *testing.T) {
			out, commands := playFake(t, c.journey, c.flow, nil)
			if out.Outcome != c.outcome || !strings.Contains(out.Reason, c.reason) {
				t.Errorf("got %s (%s), want %s (%s)", out.Outcome, out.Reason, c.outcome, c.reason)
			}
			if commands != c.commands {
				t.Errorf("the box ran %q, want %q", commands, c.commands)
			}
		})
	}
}

func TestFirstMatchingHintIsShownAndMayBlameTheMachine(t *testing.T) {
	const hints = `hint = [{match = "disk", say = "free some", outcome = "error"}, {match = "d", say = "see {box_id}"}]`
	for _, c := range []struct{ output, hint, outcome string }{
		{"disk full", "free some", report.OutcomeError},
		{"denied", "see fake", report.OutcomeFail},
		{"no", "", report.OutcomeFail},
	} {
		out, _ := playFake(t, `steps = [{argv = ["fail", "`+c.output+`"], `+hints+`}]`, "", nil)
		if hint := out.Steps[0].Hint; hint != c.hint || out.Outcome != c.outcome {
			t.Errorf("%s: got %s with the hint %q, want %s with %q", c.output, out.Outcome, hint, c.outcome, c.hint)
		}
	}
}

// silencer answers for the product, and notes which steps it was asked about.
type silencer struct{ seen []string }

func (s *silencer) Intercept(_ context.Context, c Call, _ func() (*result.Result, error)) (*result.Result, error) {
	s.seen = append(s.seen, c.FlowPath()+c.Step().ID)
	return &result.Result{}, nil
}

func TestInterceptorSeesOnlyProductCallsInSteps(t *testing.T) {
	s := &silencer{}
	_, commands := playFake(t, `
setup = [{argv = ["say", "setup"]}]
steps = [{id = "a", argv = ["fail"]}, {type = "shell", argv = ["say", "shell"]}, {id = "f", type = "flow", name = "inner"}]
cleanup = [{argv = ["say", "cleanup"]}]`, `steps = [{id = "b", argv = ["fail"]}]`, s)
	if want := []string{"a", "f/b"}; !slices.Equal(s.seen, want) {
		t.Errorf("it saw %q, want %q", s.seen, want)
	}
	if want := "say setup; say shell; say cleanup"; commands != want {
		t.Errorf("the box ran %q, want %q", commands, want)
	}
}
