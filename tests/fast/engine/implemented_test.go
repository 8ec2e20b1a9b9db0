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

	p.Run("matrix", "--shard", "1/2", "--out", "1.json").Want(0)
	p.Run("matrix", "--shard", "2/2", "--out", "2.json", "--require-implemented").Want(0)
	p.Run("report", "1.json", "2.json").Want(2, "give --require-implemented to every shard")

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

func TestNoShardIsRedBecauseItWasDealtOnlyRowsThatSkip(t *testing.T) {
	t.Parallel()
	const passes = "steps = [{type = 'shell', run = 'true'}]"
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/a.toml":      passes,
		"e2e/journeys/b.toml":      passes,
		"e2e/journeys/later.toml":  "disposition = 'unimplemented'\nreason = 'no undo yet'",
		"e2e/journeys/manual.toml": "manual = true\n" + passes,
	})
	for _, index := range []string{"1", "2", "3"} {
		p.Run("run", "--shard", index+"/3", "--out", index+".json").Want(0)
	}
	p.Run("report", "1.json", "2.json", "3.json").Want(0, "2 passed, 2 skipped")
	p.Run("run", "later", "--shard", "1/2").Want(1, "NOTHING_CHECKED")

	p.Run("run", "--manual", "--shard", "3/3", "--out", "3.json").Want(0)
	p.Run("report", "1.json", "2.json", "3.json").Want(2, "another plan")
}
