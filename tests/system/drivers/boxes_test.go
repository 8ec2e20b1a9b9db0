package drivers_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/testkit"
	"github.com/journey/journey/internal/testkit/guests"
)

var remoteDrivers = []string{"docker", "ssh", "lima"}

func TestTheBoxCommandsWorkOnEveryDriver(t *testing.T) {
	t.Parallel()
	for _, driver := range remoteDrivers {
		t.Run(driver, func(t *testing.T) {
			w := on(t, driver, testkit.New(t, testkit.Files{
				"journey.toml": "[cli]\nargv = [\"sh\", \"{repo_root}/tool\"]\n[env]\nGREETING = \"hello from {box_id}\"\n", "tool": "cat a\n",
				"e2e/checkpoints/c-a.toml": `steps = [{ type = "write_file", path = "a", content = "seeded" }]`,
				"e2e/journeys/reads.toml":  `steps = [{ argv = [], expect = 'stdout == "by hand\n"' }]`,
			}))
			var up struct {
				ID     string `json:"box_id"`
				Driver string
			}
			w.Run("up", "--driver", driver, "--seed", "c-a", "--json").Want(0).JSON(&up)
			if up.Driver != driver || len(w.guests()) != 1 {
				t.Fatalf("%+v is in %q", up, w.guests())
			}
			w.Run("exec", "--box", up.ID, "--", "sh", "-c", "cat a; echo by hand >a; exit 7").Want(7, "seeded")
			w.Run("reads", "--box", up.ID).Want(0)
			w.Run("status").Want(0, up.ID, driver)
			w.Run("sync").Want(0, "0 sent")
			if got := w.inTerminal("ssh", "--", "sh", "-c", "test -t 0 && echo $GREETING"); !strings.Contains(got, "hello from "+up.ID) {
				t.Errorf("the terminal showed %q", got)
			}
			w.Run("snapshot", "edited").Want(0)
			w.Run("exec", "--from", "edited", "--", "cat", "a").Want(0, "by hand") // forked locally
			w.Run("seed", "c-a").Want(0)
			w.Run("ssh", "--", "cat", "a").Want(0, "seeded")
			w.Run("down").Want(0)
			w.wantNothingLeft()
		})
	}
}

// inTerminal runs journey in a terminal, and gives what it showed.
func (w *world) inTerminal(args ...string) string {
	w.t.Helper()
	cmd := w.Command(args...)
	cmd.SysProcAttr = nil
	terminal, err := pty.Start(cmd)
	must(w.t, err)
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // its end is an error on Linux
	if err := cmd.Wait(); err != nil {
		w.t.Fatalf("%v: %s", err, shown)
	}
	return string(shown)
}

func TestAFailingRowsBoxIsKeptOnEveryDriverWithoutItsCredentials(t *testing.T) {
	t.Parallel()
	for _, driver := range remoteDrivers {
		t.Run(driver, func(t *testing.T) {
			w := on(t, driver, testkit.New(t, testkit.Files{"login": "tok-4f9a1c77e2", "e2e/journeys/fails.toml": `matrix = { n = [1, 2] }
				steps = [{ type = "copy", from = "../login", to = "login", sensitive = true },
				{ type = "shell", run = "echo mine >../../old{n}" },
				{ type = "copy", from = "../login", to = "../../old{n}", sensitive = true, overwrite = true },
				{ type = "copy", from = "../login", to = "../../new{n}", sensitive = true },
				{ type = "shell", run = "cmp login ../../old{n}; cmp login ../../new{n}; echo clue {n} >note; exit 1" }]`}))
			rows := w.Run("fails", "--driver", driver, "--json").Want(1).Report().Rows
			switch driver {
			case "docker":
				if running := docker(t, "ps", "--quiet", "--filter", "label="+w.label()); running != "" || len(w.guests()) != 2 {
					t.Errorf("want two stopped containers, got %q, of which %q run", w.guests(), running)
				}
			case "lima":
				if machines := w.guests(); len(machines) != 1 || w.Read(machines[0]+"/status") != "Stopped\n" {
					t.Errorf("want one stopped machine, got %q", machines)
				}
			}
			w.Run("gc").Want(0)
			w.Run("down", "--box", rows[0].BoxID).Want(0)
			w.Run("ssh", "--box", rows[1].BoxID, "--", "sh", "-c", "test ! -e login -a ! -e ../../new2 && cat note ../../old2 && rm -f ../../old?").Want(0, "clue 2\nmine")
			must(t, os.RemoveAll(w.Dir+"/.journey/runs"))
			w.Run("gc").Want(0)
			w.wantNothingLeft()
		})
	}
}

func TestAKilledRunsLimaMachineIsSweptAndAStrangersIsNot(t *testing.T) {
	t.Parallel()
	w := on(t, "lima", testkit.New(t, nil))
	w.Write(journeys(map[string]string{
		"killed":   `steps = [{ type = "shell", run = "touch '` + w.Dir + `/running'; sleep 600" }]`,
		"attaches": `steps = [{ type = "lab", lab = "a", action = "attach", driver = "lima", target = "journey-theirs" }, { type = "write_file", on = "a", path = "hello" }]`,
	}))
	for _, args := range []string{"create --tty=false --name journey-theirs template://default", "start journey-theirs"} {
		limactl := exec.Command("sh", "-c", "limactl "+args)
		limactl.Env = w.lima.Env
		must(t, limactl.Run())
	}
	run := w.Start("killed", "--driver", "lima")
	testkit.Eventually(t, "the step runs", func() bool { return w.has("running") })
	must(t, run.Process.Kill())
	run.Wait()
	machines := w.guests()
	if len(machines) != 2 {
		t.Fatalf("machines: %q", machines)
	}
	for _, machine := range machines {
		if !strings.HasSuffix(machine, "theirs") && !strings.HasSuffix(w.Read(machine+"/settings"), ".mounts = []") {
			t.Errorf("the template's mounts were left: %s", w.Read(machine+"/settings"))
		}
	}
	testkit.Eventually(t, "the worker has gone", func() bool { return len(w.Processes()) == 0 })
	w.Run("attaches").Want(0)
	theirs := w.lima.Machines + "/journey-theirs"
	if left := w.guests(); len(left) != 1 || w.Read(theirs+"/status")+w.Read(theirs+"/home/hello") != "Running\n" {
		t.Errorf("machines: %q", left)
	}
	w.WantNothingLeft()
}

func TestAnInstalledProductIsTheGuestsOwnAndRunsAsTheConfiguredUser(t *testing.T) {
	t.Parallel()
	w := on(t, "docker", testkit.New(t, testkit.Files{
		"journey.toml":        "[cli]\nargv = [\"whoami\"]\n",
		"e2e/journeys/j.toml": `steps = [{ argv = [], expect = 'stdout == "` + guests.User + `\n"' }]`,
	}))
	w.configure(fmt.Sprintf("user = %q\n", guests.User))
	busybox, err := exec.LookPath("busybox")
	must(t, err)
	product := w.Run("j", "--driver", "docker", "--json").Want(0).Report().Product
	if want := fmt.Sprintf("%x", sha256.Sum256([]byte(w.Read(busybox)))); product.SHA256 != want || product.Path != "/bin/whoami" {
		t.Errorf("want the image's busybox, %s, got %+v", want, product)
	}
}

func TestAGuestThatCannotRunThisBinaryAsksForAStaticBuild(t *testing.T) {
	t.Parallel()
	foreign := on(t, "docker", testkit.New(t, testkit.Files{
		"e2e/journeys/j.toml": trivial, "engine": "#!/bin/sh\ndocker \"$@\" | sed 's/\"Architecture\": \"[^\"]*/\"Architecture\": \"s390x/'\n",
	}))
	foreign.configure(fmt.Sprintf("command = %q\n", foreign.Dir+"/engine"))
	wantRow(t, foreign.Run("j", "--driver", "docker", "--json").Want(1), "j", "tier-unavailable", "GOARCH=s390x", "journey-linux-s390x")

	// Any dynamic program fails in this image as a dynamic journey would.
	bare := testkit.New(t, testkit.Files{"e2e/journeys/j.toml": trivial,
		"journey.toml": fmt.Sprintf("[drivers]\ndocker.image = %q\nworkers.linux-%s = \"/bin/true\"", ownImage(t).Name, runtime.GOARCH)})
	wantRow(t, bare.Run("j", "--driver", "docker", "--json").Want(1), "j", "tier-unavailable", "needs C libraries", "CGO_ENABLED=0")
}

func TestAnImageIsPulledOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	name := "journey-test:" + box.NewID()
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/j.toml": trivial,
		"engine":              "#!/bin/sh\n[ \"$1\" != pull ] || set -- tag " + image(t) + " \"$2\"\nexec docker \"$@\"\n", // in place of a registry
	})
	config := fmt.Sprintf("[drivers.docker]\nimage = %q\ncommand = %q\n", name, p.Dir+"/engine")
	p.Write(testkit.Files{"journey.toml": config})
	p.Run("j", "--driver", "docker").Want(1, "nothing is pulled unless asked")
	p.Write(testkit.Files{"journey.toml": config + "pull = true\n"})
	t.Cleanup(func() { docker(t, "rmi", name) })
	p.Run("j", "--driver", "docker").Want(0)
}
