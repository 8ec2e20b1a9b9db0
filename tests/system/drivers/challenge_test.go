package drivers_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func TestLiesAreToldOverSSH(t *testing.T) {
	t.Parallel()
	w := on(t, "ssh", testkit.New(t, testkit.Files{
		"journey.toml":            "[cli]\nargv = ['sh', '-c']\n",
		"e2e/journeys/sound.toml": `steps = [{ argv = ['echo x >f'], expect = 'exists("f")' }]`,
		"e2e/journeys/prints-a-lot.toml": `[[steps]]
			id = 'act'
			argv = ['touch f; head -c 5000000 /dev/zero; pwd']
			expect = 'trim(stdout) endsWith project'`,
	}))
	var doc report.Challenge
	w.Run("challenge", "--json", "-j", "6", "--driver", "ssh").Want(1).JSON(&doc)
	want := map[string]struct{ lies, says string }{
		"sound":        {lies: "cli-0:caught silent:caught"},
		"prints-a-lot": {lies: "act:fooled silent:caught", says: `created = [\"f\"]`},
	}
	if len(doc.Rows) != len(want) {
		t.Fatalf("want %d rows, got %d", len(want), len(doc.Rows))
	}
	for _, row := range doc.Rows {
		var lies []string
		for _, lie := range row.Lies {
			name := lie.Step
			if lie.Kind == report.LieSilent {
				name = lie.Kind
			}
			lies = append(lies, name+":"+lie.Outcome)
		}
		text, err := json.Marshal(row)
		must(t, err)
		if strings.Join(lies, " ") != want[row.Journey].lies || !strings.Contains(string(text), want[row.Journey].says) {
			t.Errorf("%s: want %q, got %q from %.2500s", row.Journey, want[row.Journey], lies, text)
		}
	}
	w.WantNothingLeft()
}

func TestTheStandInWorksOnEveryDriver(t *testing.T) {
	t.Parallel()
	for _, driver := range []string{"sandbox", "docker", "ssh"} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			w := on(t, driver, testkit.New(t, testkit.Files{
				"journey.toml":        "[cli]\nargv = ['{repo_root}/make-file']\n",
				"make-file":           "#!/bin/sh\necho x >$1\n",
				"e2e/journeys/j.toml": "steps = [{ type = 'shell', run = '{repo_root}/make-file a; {repo_root}/make-file b; test -e a' }]",
			}))
			w.Run("challenge", "--deep", "--driver", driver).Want(1, "caught 2/3", "$ make-file b", "created project/b, unchecked")
			w.WantNothingLeft()
		})
	}
}
