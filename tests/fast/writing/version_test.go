package writing_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestVersionIsACommandUnlessAJourneyHasItsName(t *testing.T) {
	t.Parallel()
	bare(t, nil).Run("version").Want(0, "journey version dev")
	const failing = "[[steps]]\ntype = 'shell'\nrun = 'exit {code}'\n"
	p := testkit.New(t, testkit.Files{"e2e/journeys/other.toml": "[[steps]]\ntype = 'shell'\nrun = 'true'\n"})
	p.Run("version", "--json").Want(0, `"version": "dev"`)

	p.Write(testkit.Files{"e2e/journeys/version.toml": failing})
	p.Run("version", "--var", "code=3").Want(1, "FAIL  version")
	p.Run("-C", p.Dir, "version", "other", "--var", "code=0").Want(0, "2 passed")
	p.Run("--version").Want(0, "journey version dev")

	p.Write(testkit.Files{"e2e/journeys/version.toml": "[[steps"})
	p.Run("version").Want(2, "version.toml:1")
}

func TestInitWritesSchemasOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	p := bare(t, nil)
	p.Run("init", "--cli", "cat").Want(0)
	if _, err := os.Stat(filepath.Join(p.Dir, "e2e/schema")); err == nil {
		t.Error("init wrote e2e/schema unasked")
	}
	p.Run("init", "--schema").Want(0, "wrote e2e/schema/journey.json")
	p.Run("new", "later", "--", "--version").Want(0)
	wantText(t, p.Read("e2e/journeys/later.toml"), "#:schema ../schema/journey.json")

	p = bare(t, nil)
	p.Run("init", "--cli", "cat", "--schema").Want(0)
	wantText(t, p.Read("journey.toml"), "#:schema ./e2e/schema/project.json")
	wantText(t, p.Read("e2e/schema/project.json"), `"strict"`)
}
