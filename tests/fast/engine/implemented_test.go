package engine_test

import (
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func TestRequireImplementedFailsOnlyAnUnimplementedJourney(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/done.toml":    "steps = [{type = 'shell', run = 'echo ok', expect = 'stdout contains \"ok\"'}]",
		"e2e/journeys/blocked.toml": "disposition = 'blocked'\nreason = 'no licence'",
		"e2e/journeys/later.toml":   "disposition = 'unimplemented'\nreason = 'no undo yet'",
	})
	p.Run("matrix").Want(0)
	p.Run("matrix", "--require-implemented").Want(1, "FAIL", "it is unimplemented", "no undo yet", "journey later --require-implemented")
	p.Run("matrix", "--require-implemented", "--dry-run").Want(1, "no undo yet")
	p.Run("matrix", "--require-implemented", "--journey", "done", "--journey", "blocked").Want(0)

	out := p.Run("matrix", "--require-implemented", "--json").Want(1)
	for name, want := range map[string]report.Verdict{"done": report.Pass, "blocked": report.Skip, "later": report.Fail} {
		if got := out.Row(name).Verdict; got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	if row := p.Run("matrix", "--require-implemented", "-x", "--json").Want(1).Row("done"); row.Outcome != report.OutcomeNotAttempted {
		t.Errorf("--fail-fast went on to a row, which is %s", row.Outcome)
	}
}
