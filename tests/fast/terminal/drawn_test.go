package terminal_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestASecretThatIsDrawnInPartsIsNotInTheReport(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	p := testkit.New(t, testkit.Files{
		"journey.toml":        "secrets = ['TOKEN']",
		"e2e/journeys/a.toml": `steps = [{type = "tmux", run = 'echo "$TOKEN" | fold -w 12; echo drawn', wait_exit = true, expect = 'stdout == ""'}]`,
	})
	p.Env = []string{"TOKEN=first-of-twosecond-piece"}
	if out := p.Run("a", "--json").Want(1, "drawn"); strings.Contains(out.Stdout, "first-of") || strings.Contains(out.Stdout, "second-p") {
		t.Errorf("a part of the secret shows: %s", out)
	}
}
