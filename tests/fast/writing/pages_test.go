package writing_test

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/journey/journey/internal/testkit"
)

func TestTheTutorialWorksAsWritten(t *testing.T) {
	t.Parallel()
	p := bare(t, nil)
	p.Follow("start/tutorial.md")
	p.WantNothingLeft()
}

func TestTheGuidesWorkAsWritten(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it runs every command of six guides")
	for _, page := range []string{"cases.md", "cli.md", "boxes.md", "letting-an-agent-write-tests.md", "from-bats.md", "from-testscript.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			if page == "from-bats.md" {
				testkit.Need(t, "bats")
			}
			p := testkit.Example(t, "todo")
			p.Follow("guides/" + page)
			p.WantNothingLeft()
		})
	}
}

func TestTheTestscriptThatTheManualTranslatesPasses(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(testkit.Root(t), "examples", "todo")
	testscript.Run(t, testscript.Params{Dir: filepath.Join(dir, "testscript"), Setup: func(env *testscript.Env) error {
		env.Setenv("PATH", dir+":"+env.Getenv("PATH"))
		return nil
	}})
}
