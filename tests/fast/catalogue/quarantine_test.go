package catalogue_test

import (
	"os"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

const (
	passes = "steps = [{ type = 'shell', run = 'true' }]\n"
	fails  = "steps = [{ type = 'shell', run = 'false' }]\n"
)

func TestAQuarantinedJourneyIsReportedButFailsTheRunOnlyAfterItsDate(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/quarantined.toml")
	if err != nil {
		t.Fatal(err)
	}
	text := string(data)
	p := testkit.New(t, testkit.Files{"e2e/journeys/export.toml": text, "e2e/journeys/good.toml": passes})
	p.Run("run", "-j", "1", "--fail-fast", "--junit", "out.xml").Want(0, "FAIL  export", "quarantined until 2999-01-31: The export", "1 passed, 1 quarantined")
	if junit := p.Read("out.xml"); !strings.Contains(junit, `<skipped message="quarantined until 2999-01-31"`) || strings.Contains(junit, "<failure") {
		t.Errorf("got %s", junit)
	}
	p.Run("export").Want(0, "no row passed")

	p.Write(testkit.Files{"e2e/journeys/good.toml": fails})
	p.Run("run").Want(1, "1 failed, 1 quarantined")

	p.Write(testkit.Files{
		"e2e/journeys/export.toml": strings.Replace(text, "2999", "2001", 1),
		"e2e/journeys/good.toml":   "quarantine_until = '2001-01-31'\n" + passes,
	})
	p.Run("run").Want(1, "its quarantine ended on 2001-01-31: The export", "it passed, but its quarantine ended", "2 failed")

	for _, date := range []string{"'31/01/2030'", "'2030-02-30'", "10:00:00", "true"} {
		p.Write(testkit.Files{"e2e/journeys/good.toml": "\nquarantine_until = " + date + "\n" + passes})
		p.Run("check").Want(2, "good.toml:2: quarantine_until must be a date")
	}
}

func TestAQuarantineThatHasEndedFailsAJourneyThatSkips(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/good.toml":    passes,
		"e2e/journeys/lacks.toml":   "quarantine_until = 2001-01-31\nrequires = ['nonesuch']\n" + passes,
		"e2e/journeys/later.toml":   "quarantine_until = 2001-01-31\ndisposition = 'unimplemented'\nreason = 'no undo yet'",
		"e2e/journeys/waiting.toml": "quarantine_until = 2999-01-31\nrequires = ['nonesuch']\n" + passes,
	})
	p.Run("run").Want(1, "it is skipped (no undo yet), but its quarantine ended on 2001-01-31", "1 passed, 2 failed, 1 skipped")
	p.Run("run", "--dry-run").Want(1, "its quarantine ended")
	p.Run("run", "good", "waiting").Want(0)
}

func TestUpdateLeavesAQuarantinedJourneyAsItIs(t *testing.T) {
	t.Parallel()
	const (
		quarantine = "quarantine_until = 2999-01-31\n"
		text       = "steps = [{ type = 'shell', run = 'echo bad', expect_stdout = 'ok' }]\n"
		golden     = "steps = [{ type = 'shell', run = 'echo bad' }]\nassertions = [{ kind = 'golden', file = 'g' }]\n"
	)
	p := testkit.New(t, testkit.Files{"e2e/journeys/text.toml": quarantine + text, "e2e/journeys/golden.toml": quarantine + golden, "e2e/golden/g": "ok\n"})
	p.Run("run", "--update", "--keep=never").Want(0, "2 quarantined", "--update leaves a quarantined journey as it is")
	if p.Read("e2e/journeys/text.toml") != quarantine+text || p.Read("e2e/golden/g") != "ok\n" {
		t.Error("the known wrong output was written down")
	}
	p.Write(testkit.Files{"e2e/journeys/text.toml": text, "e2e/journeys/golden.toml": golden})
	p.Run("run", "--update").Want(0, "2 passed")
}
