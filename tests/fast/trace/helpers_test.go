//go:build linux

// Package trace_test tests what tracing gives, through the built binary: fresh checkpoints, ran, and --trace.
package trace_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/testkit"
)

func shell(script string) string {
	return "\n[[steps]]\ntype = 'shell'\nrun = '''\n" + script + "\n'''\n"
}

// explain returns the rule and the changes of a checkpoint, as in "traced, changed file a".
func explain(t *testing.T, p *testkit.Project, name string, flags ...string) string {
	t.Helper()
	var e engine.Explanation
	p.Run(append([]string{"explain", name, "--json"}, flags...)...).Want(0).JSON(&e)
	status := e.Checkpoints[len(e.Checkpoints)-1]
	told := []string{strings.TrimSpace(status.Rule + " " + status.RuleReason)}
	for _, change := range status.Changes {
		told = append(told, change.Change+" "+change.Input)
	}
	return strings.Join(told, ", ")
}

// hits returns the journeys of a run whose checkpoints came from the cache.
func hits(o *testkit.Outcome) string {
	var names []string
	for _, row := range o.Report().Rows {
		if row.CheckpointCacheHit {
			names = append(names, row.Journey)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func want(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}
