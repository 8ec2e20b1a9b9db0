// Package boxes_test drives the commands for boxes by hand.
package boxes_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/journey/journey/internal/testkit"
)

type box struct {
	ID      string `json:"box_id"`
	Root    string `json:"box_root"`
	State   string `json:"state"`
	Current bool   `json:"current"`
}

func project(t *testing.T) *testkit.Project {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":              "secrets = ['TOKEN']\n[env]\nNAMED = '{home}'",
		"e2e/checkpoints/c-a.toml":  `steps = [{type = "shell", run = "echo seeded >f; echo 9007199254740993", save = {big = "json"}}]`,
		"e2e/journeys/append.toml":  "seed = 'c-a'\nsteps = [{type = 'shell', run = 'echo {big} >>f; echo appended'}]",
		"e2e/journeys/failing.toml": "env = {ROW = 'mine'}\nsteps = [{type = 'shell', run = 'echo clue | tee f; false'}]",
	})
	p.Env = []string{"TOKEN=hunter2-hunter2"}
	return p
}

func up(p *testkit.Project, flags ...string) (b box) {
	p.Run(append([]string{"up", "--json"}, flags...)...).Want(0).JSON(&b)
	return b
}

func TestAJourneyRunsInTheCurrentBoxOnlyWhenThatCameFromItsCheckpoint(t *testing.T) {
	p := project(t)
	empty, named := up(p), up(p, "--seed", "c-a", "--name", "ref")
	if row := p.Run("append", "--json").Want(0).Row("append"); row.BoxID == empty.ID || row.BoxID == named.ID || named.Current {
		t.Fatalf("it ran in %s", row.BoxID)
	}
	p.Run("append").Want(0, "journey append --box "+empty.ID)
	p.Run("artifacts").Want(0, "nothing has run", "--box "+empty.ID)
	current := up(p, "--seed", "c-a")
	p.Run("append").Want(0, "current box "+current.ID)
	p.Run("matrix", "--journey", "append").Want(0)
	p.Run("append", "--box", "ref").Want(0)
	for _, b := range []box{current, named} {
		if got := p.Read(b.Root + "/project/f"); got != "seeded\n9007199254740993\n" {
			t.Errorf("box %s holds %q", b.ID, got)
		}
	}
	p.Run("logs").Want(0, "appended")
	p.Run("up", "--name", "ref").Want(2, "up already")
	p.Run("gc").Want(0)
	p.Run("list", "boxes").Want(0, empty.ID, named.ID+" (ref)", current.ID+" (current)")
	p.Run("down").Want(0, current.ID)
	p.Run("status").Want(0, empty.ID)
	p.Run("down", "--all").Want(0)
	p.WantNothingLeft()
}

func TestDownRefusesWhatIsNotOurs(t *testing.T) {
	p := project(t)
	b := up(p)
	for _, command := range []string{"down ../x", "down --box ../x", "up --name ../x", "snapshot ../x", "snapshot-rm ../x", "up --from ../x"} {
		p.Run(strings.Fields(command)...).Want(2, "../x")
	}
	if err := os.Remove(b.Root + "/.journey-box"); err != nil {
		t.Fatal(err)
	}
	p.Run("down").Want(2, "lacks our marker")
	if err := os.Rename(b.Root, p.Dir+"/moved"); err != nil {
		t.Fatal(err)
	}
	p.Run("status").Want(0, "gone")
	p.Run("down").Want(0)
}

func TestSeedLosesNothing(t *testing.T) {
	p := project(t)
	b := up(p)
	p.Run("ssh", "sh", "-c", "echo work >mine").Want(0)
	p.Run("seed", "c-a").Want(0, "kept as the snapshot")
	p.Run("ssh", "sh", "-c", "cat f; test ! -e mine").Want(0, "seeded")
	var listed struct{ Snapshots []struct{ Name string } }
	p.Run("list", "--json").Want(0).JSON(&listed)
	if name := listed.Snapshots[0].Name; !strings.HasPrefix(name, b.ID) {
		t.Fatalf("the first snapshot is %s", name)
	}
	p.Run("exec", "--from", listed.Snapshots[0].Name, "--", "cat", "mine").Want(0, "work")
	p.Run("seed", "c-b").Want(2, `did you mean "c-a"`)
}

func TestExecPassesOnHowItsCommandEnded(t *testing.T) {
	p := project(t)
	p.Run("exec", "--", "sh", "-c", "sleep 600 & exit 7").Want(7)
	p.Run("exec", "--", "no-such-program").Want(127, "not on the PATH")
	p.Run("exec", "--timeout", "0.2", "--", "sleep", "600").Want(124, "timed out")
	p.Run("exec", "--from", "c-a", "--expect", "seeded", "--", "cat", "f").Want(0, "seeded")
	p.Run("exec", "--expect", "seeded", "--", "true").Want(1, "does not hold")
	if out := p.Run("exec", "--expect", "hunter2-hunter2", "--", "printenv", "TOKEN").Want(0); strings.Contains(out.Stdout, "hunter2") {
		t.Errorf("the secret is shown: %s", out)
	}
	p.WantNothingLeft()
}

func TestAFailedRowsBoxCanBeEnteredAndBundledWhileAFileIsInvalid(t *testing.T) {
	p := project(t)
	testkit.Need(t, "tar")
	id := p.Run("failing", "--json").Want(1).Row("failing").BoxID
	p.Write(testkit.Files{"e2e/journeys/failing.toml": "[[steps"})
	p.Run("ssh", "--box", id, "sh", "-c", `sleep 600 & cat f; echo "$ROW [$TOKEN]"; test "$NAMED" = "$HOME" && exit 3`).Want(3, "clue\nmine []")
	if left := p.Processes(); len(left) > 0 {
		t.Errorf("the shell left %v", left)
	}
	p.Run("artifacts", "--box", id, "--out", "box.tar.gz").Want(0)
	bundled, err := exec.Command("tar", "-xzOf", filepath.Join(p.Dir, "box.tar.gz")).Output()
	if err != nil || !strings.Contains(string(bundled), `"stdout": "clue\n"`) {
		t.Errorf("%v: the archive holds %s", err, bundled)
	}
	p.Run("down", "--box", id).Want(0)
	p.WantNothingLeft()
}

type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) shows(text string) func() bool {
	return func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.Contains(s.text.String(), text)
	}
}

func TestSSHGivesAShellThatCtrlCDoesNotEnd(t *testing.T) {
	p := project(t)
	b := up(p, "--seed", "c-a")
	cmd := p.Command("ssh")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var seen screen
	go func() { _, _ = io.Copy(&seen, terminal) }()
	for _, turn := range [][2]string{{"", "box " + b.ID + " $"}, {"sh -c 'cat f; exec sleep 600'\n", "seeded"}, {"\x03", "^C"}, {"echo $((6*7))th; exit 5\n", "42th"}} {
		if _, err := terminal.WriteString(turn[0]); err != nil {
			t.Fatal(err)
		}
		testkit.Eventually(t, "the terminal shows "+turn[1], seen.shows(turn[1]))
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 5 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
}
