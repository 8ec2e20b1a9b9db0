package drivers_test

import (
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestTerminalsAndCapturesWorkInAGuest(t *testing.T) {
	t.Parallel()
	for _, driver := range []string{"ssh", "docker"} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, "tmux")
			w := on(t, driver, testkit.New(t, testkit.Files{
				"e2e/scenarios/helper.toml": "agent = 'echo'\n[[turns]]\nprompt = 'Add a helper'\nexpect_regex = 'Shall I'\n",
				"e2e/checkpoints/c.toml":    "capture = 'helper'\n",
				"e2e/journeys/a.toml": `seed = 'c'
					[[steps]]
					type = 'tmux'
					run = 'cat src/app.py ~/.echo-agent/projects/$(pwd | tr / -)/*; cat'
					expect = ['stdout contains "def farewell"', 'stdout contains project']
					turns = [{ expect_regex = 'reply' }, { prompt = 'héllo', expect_regex = 'héllo' }]`,
			}))
			w.Run("capture-refresh", "helper", "--driver", driver).Want(0, "PASS")
			for _, where := range []string{driver, "local"} {
				row := w.Run("a", "--driver", where, "--require-captures", "--keep=never", "--json").Want(0).Row("a")
				if len(row.Evidence) != 1 {
					t.Errorf("on %s the evidence is %q", where, row.Evidence)
				}
			}
		})
	}
}
