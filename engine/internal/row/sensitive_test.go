package row

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
)

// afterSensitiveStep returns a journey that starts with the sensitive step "login" and the ordinary step "open".
func afterSensitiveStep(steps, assertions string) string {
	return `vars = {which = "login", ref = "login:key"}
steps = [{id = "login", argv = ["token"], sensitive = true}, {id = "open", argv = ["say", '["plain"]']}, ` + steps + `]
assertions = [` + assertions + `]`
}

func TestReportNeverShowsASensitiveResult(t *testing.T) {
	const flowStep = `{type = "flow", name = "inner", expect = 'stdout == "x"'}`
	for _, c := range []struct{ name, steps, assertions, flow string }{
		{name: "its own expect", steps: `{argv = ["token"], sensitive = true, expect = 'stdout == "x"'}`},
		{name: "a later expect", steps: `{argv = ["say"], expect = 'steps.login.stdout == "x"'}`},
		{name: "a computed id", steps: `{argv = ["say"], expect = 'steps[which].stdout == "x"'}`},
		{name: "steps under another name", steps: `{argv = ["say"], expect = 'let s = steps; s.login.stdout == "x"'}`},
		{name: "a value saved from it", steps: `{argv = ["say"], save = {key = "steps.login.json.key"}}, {argv = ["fail", "{key}"]}`},
		{name: "a sensitive read", steps: `{argv = ["say"], effects = [{read = {type = "shell", argv = ["token"], sensitive = true}, before = 'stdout == "x"'}]}`},
		{name: "an effect's check", steps: `{argv = ["say"], effects = [{read = {type = "shell", argv = ["get"]}, after = 'stdout == steps.login.stdout'}]}`},
		{name: "the last step of a flow", steps: flowStep, flow: `steps = [{argv = ["token"], sensitive = true}]`},
		{name: "a failure in a flow", steps: flowStep, flow: `steps = [{argv = ["token"], sensitive = true, expect = 'stdout == "x"'}]`},
		{name: "a sensitive flow", steps: `{type = "flow", name = "inner", sensitive = true}`, flow: `steps = [{argv = ["token"], expect = 'stdout == "x"'}]`},
		{name: "a value saved from a flow whose last step read it",
			steps: `{type = "flow", name = "inner", save = {key = "json.key"}}, {argv = ["fail", "{key}"]}`,
			flow:  `steps = [{id = "a", argv = ["token"], sensitive = true}, {argv = ["token"], expect = 'stdout == steps.a.stdout'}]`},
		{name: "an assertion on it", assertions: `{kind = "stdout_contains", step = "login", value = "x"}`},
		{name: "an expression on it", assertions: `{kind = "expr", step = "login", expr = 'stdout == "x"'}`},
		{name: "an expression that names it", assertions: `{kind = "expr", expr = 'steps[which].stdout == "x"'}`},
		{name: "equals_var", assertions: `{kind = "stdout_json", path = "0", equals_var = "login:key"}`},
		{name: "equals_var with a computed id", assertions: `{kind = "stdout_json", path = "0", equals_var = "{which}:key"}`},
		{name: "equals_var from a variable", assertions: `{kind = "stdout_json", path = "0", equals_var = "{ref}"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			out, _ := playFake(t, afterSensitiveStep(c.steps, c.assertions), c.flow, nil)
			text, err := json.Marshal(out)
			if err != nil {
				t.Fatal(err)
			}
			if !report.IsRed(out) || strings.Contains(string(text), hidden) {
				t.Errorf("want a failure that hides %q, got %s", hidden, text)
			}
		})
	}
}

func TestCheckThatCannotReachASensitiveResultKeepsItsMessage(t *testing.T) {
	for _, c := range []struct{ steps, assertions string }{
		{steps: `{argv = ["say"], expect = 'steps.open.stdout == "x"'}`},
		{assertions: `{kind = "stdout_json", path = "0", equals = "{which}"}`},
		{assertions: `{kind = "stdout_json", path = "0", equals_var = "which"}`},
		{assertions: `{kind = "expr", step = "login", expr = 'steps.open.stdout == "x"'}`},
	} {
		out, _ := playFake(t, afterSensitiveStep(c.steps, c.assertions), "", nil)
		if !report.IsRed(out) || strings.Contains(out.Reason, redactedMessage) {
			t.Errorf("%s%s: got %s: %s", c.steps, c.assertions, out.Outcome, out.Reason)
		}
	}
}
