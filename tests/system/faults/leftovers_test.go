package faults_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// needRoot ends the test unless a script that takes root's powers works in the project.
func needRoot(t *testing.T, p *testkit.Project, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.Dir
	if out, err := cmd.CombinedOutput(); err != nil {
		testkit.Missing(t, fmt.Sprintf("this test needs root, for `%s`: %v: %s", script, err, out))
	}
}

func shellJourney(head, script string) string {
	return head + "\n[[steps]]\ntype = 'shell'\nrun = '''" + script + "'''\n"
}

func TestAMountLeftInABoxIsNeverEmptied(t *testing.T) {
	const mount = "mkdir -p 'a b'; mount --bind {repo_root}/mine 'a b'"
	p := testkit.New(t, testkit.Files{
		"mine/sub/f":                "mine",
		"e2e/checkpoints/c.toml":    shellJourney("", "mkdir 'a b'"),
		"e2e/journeys/empty.toml":   shellJourney("", mount),
		"e2e/journeys/fork.toml":    shellJourney("seed = 'c'", "test ! -e 'a b/sub'; "+mount),
		"e2e/journeys/stacked.toml": shellJourney("", mount+"; "+mount+"; touch f; mount --bind {repo_root}/mine/sub/f f"),
		"e2e/journeys/root.toml":    shellJourney("", "mount --bind {repo_root}/mine {box_root}"),
		"e2e/journeys/kept.toml":    shellJourney("", mount+"; false"),
	})
	needRoot(t, p, "mkdir probe; mount --bind mine probe; umount probe")
	wantIntact := func() {
		t.Helper()
		if got := testkit.Shell(t, p.Dir+"/mine", "find . | sort; cat sub/f"); got != ".\n./sub\n./sub/f\nmine" {
			t.Fatalf("the source of the mount became:\n%s", got)
		}
	}
	p.Run("empty", "fork", "stacked", "root", "--repeat", "2", "-j", "1").Want(0, "8 passed")
	p.WantNothingLeft()
	wantIntact()

	kept := p.Run("kept", "--json").Want(1).Row("kept").BoxID
	p.Run("exec", "--box", kept, "--", "mount", "--bind", p.Dir+"/mine", "a b").Want(0)
	if out := p.Run("seed", "c", "--box", kept); out.Code == 0 || !strings.Contains(out.String(), "is mounted on") {
		t.Errorf("want a refusal from %s", out)
	}
	p.Run("down", "--box", kept).Want(0)
	p.WantNothingLeft()
	wantIntact()
}

func TestARowsFileFlagsReachNoOtherRow(t *testing.T) {
	testkit.Need(t, "chattr", "lsattr")
	const check = "test ! -e new; test -z \"$(lsattr -d {box_root} . $(ls) | cut -d' ' -f1 | tr -cd iad)\"; touch new; mkdir -p d; touch d/f f; chattr {flag} {what}"
	const matrix = "matrix = {flag = ['+i', '+a', '+d'], what = ['f', 'd', '.', '..']}\n"
	p := testkit.New(t, testkit.Files{
		"e2e/checkpoints/c.toml":  shellJourney("", "mkdir d; touch f d/f"),
		"e2e/journeys/empty.toml": shellJourney(matrix, check),
		"e2e/journeys/fork.toml":  shellJourney(matrix+"seed = 'c'", check),
	})
	needRoot(t, p, "touch probe; chattr +i probe; chattr -i probe")
	p.Run("matrix", "--repeat", "2", "-j", "1", "--keep=never").Want(0, "48 passed")
	p.WantNothingLeft()
}
