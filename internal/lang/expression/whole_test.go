package expression

import "testing"

func TestUsesWholeReportsReadsThatMembersCannotList(t *testing.T) {
	for source, want := range map[string]bool{
		`stdout == "steps"`:                 false,
		`steps.a.stdout == steps["b"].json`: false,
		`steps?.a?.stdout ?? ""`:            false,
		`let steps = [1]; steps[0]`:         false,
		`steps[name].stdout`:                true,
		`steps.a.stdout + steps[name].json`: true,
		`steps[steps.a.stdout]`:             true,
		`get(steps, "a")`:                   true,
		`let all = steps; all.a`:            true,
		`let steps = steps; steps.a`:        true,
		`(let steps = 1; steps) + steps[x]`: true,
		`map(["a"], steps[#])`:              true,
	} {
		program, err := Compile(source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got := program.UsesWhole("steps"); got != want {
			t.Errorf("%s: got %v, want %v", source, got, want)
		}
	}
}
