package engine_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestTheGitExampleIsGreenAndThenCached(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it runs a whole catalogue three times")
	testkit.Need(t, "git")
	p := testkit.Example(t, "git").NotRoot()
	for _, cached := range []bool{false, true} {
		doc := p.Run("matrix", "--json", "--no-skips").Want(0).Report()
		for _, row := range doc.Rows {
			if row.BaseCheckpoint != "" && row.CheckpointCacheHit != cached {
				t.Errorf("%s: cache hit is %v", row.ID, row.CheckpointCacheHit)
			}
		}
	}
	p.Run("matrix", "--lying-actions").Want(0)
	p.WantNothingLeft()

	const file = "e2e/journeys/undo-a-commit.toml"
	p.Write(testkit.Files{file: strings.Replace(p.Read(file), `"revert", "--no-edit"`, `"revert", "--no-commit"`, 1)})
	p.Run("undo-a-commit").Want(1, file+":15", "A reverted commit stays in the log.", `14 | run = "git log --format=%s | head -1"`, `stdout startsWith "Revert"`, `"third\n"`,
		"is user.name set?", "journey undo-a-commit", "journey ssh --box ")
}

func TestJourneyPassesItsOwnJourneys(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it runs a whole catalogue")
	p := testkit.New(t, nil)
	p.Run("-C", testkit.Root(t), "matrix", "--product", p.Binary, "--no-skips", "--keep=never", "-j", "4").Want(0)
	p.WantNothingLeft()
}
