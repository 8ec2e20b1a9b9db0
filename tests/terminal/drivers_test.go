package terminal_test

import (
	"fmt"
	"testing"

	"github.com/journey/journey/internal/testkit"
	"github.com/journey/journey/internal/testkit/guests"
)

func TestTerminalsAndCapturesWorkInAGuest(t *testing.T) {
	t.Parallel()
	for driver, config := range map[string]func(*testing.T) string{
		"ssh": func(t *testing.T) string {
			testkit.Need(t, "ssh", "ssh-keygen", "/usr/sbin/sshd")
			server, err := guests.StartSSHD()
			must(t, err)
			t.Cleanup(func() { must(t, server.Stop()) })
			return server.Config()
		},
		"docker": func(t *testing.T) string {
			testkit.Need(t, "docker", "busybox")
			image, err := guests.MakeImage(guests.ImageSpec{Programs: []string{"tmux"}})
			must(t, err)
			t.Cleanup(func() { must(t, image.Remove()) })
			return fmt.Sprintf("[drivers.docker]\nimage = %q\n", image.Name)
		},
	} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, "tmux")
			p := testkit.New(t, testkit.Files{
				"journey.toml":              config(t),
				"e2e/scenarios/helper.toml": "agent = 'echo'\n[[turns]]\nprompt = 'Add a helper'\nexpect_regex = 'Shall I'\n",
				"e2e/checkpoints/c.toml":    "capture = 'helper'\n",
				"e2e/journeys/a.toml": "seed = 'c'\n" + script("tmux", "cat src/app.py ~/.echo-agent/projects/$(pwd | tr / -)/*; cat") +
					"expect = ['stdout contains \"def farewell\"', 'stdout contains project']\n[[steps.turns]]\nexpect_regex = 'reply'\n" + turn("héllo", "héllo"),
			})
			p.Run("capture-refresh", "helper", "--driver", driver).Want(0, "PASS")
			for _, where := range []string{driver, "local"} {
				if row := p.Run("a", "--driver", where, "--require-captures", "--keep=never", "--json").Want(0).Row("a"); len(row.Evidence) != 1 {
					t.Errorf("on %s the evidence is %q", where, row.Evidence)
				}
			}
		})
	}
}
