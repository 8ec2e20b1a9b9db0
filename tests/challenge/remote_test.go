package challenge_test

import (
	"testing"

	"github.com/journey/journey/internal/testkit"
	"github.com/journey/journey/internal/testkit/guests"
)

func TestLiesAreToldOverSSH(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "ssh", "ssh-keygen", "/usr/sbin/sshd")
	server, err := guests.StartSSHD()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	cases := []journeyCase{
		{"sound", caught, "", sound},
		{"prints-a-lot", hollowed, `created = [\"f\"]`, `[[steps]]
id = 'act'
argv = ['touch f; head -c 5000000 /dev/zero; pwd']
expect = 'trim(stdout) endsWith project'
`},
	}
	p := project(t, testkit.Files{"journey.toml": shellProduct + server.Config()}, cases...)
	checkCases(t, challenge(p, 1, "--driver", "ssh"), cases)
	p.WantNothingLeft()
}
