package faults_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/journey/journey/internal/testkit"
	"github.com/journey/journey/internal/testkit/guests"
)

// engineScript is docker, which also puts the project's label on what it makes, and logs each call as it begins.
// It is slow to make things, so that such a call outlives a run that is killed.
const engineScript = `#!/bin/sh
echo "$1" >>"$0.log"
case "$1 $2" in
"create "*) sleep 0.3; shift; set -- create --label "journey-test=$JOURNEY_BOXES" "$@" ;;
"network create") sleep 0.3; shift 2; set -- network create --label "journey-test=$JOURNEY_BOXES" "$@" ;;
esac
exec docker "$@"
`

func dockerProject(t *testing.T, image string) *testkit.Project {
	p := testkit.New(t, testkit.Files{
		"engine": engineScript,
		"e2e/journeys/pair.toml": `steps = [
			{ type = "lab", lab = "server", action = "up", command = ["httpd", "-f", "-h", "/etc"], ready = "nc 127.0.0.1 80 </dev/null" },
			{ type = "http_get", url = "http://server/passwd", expect = 'stdout startsWith "root:"' }]`,
		"e2e/journeys/local.toml": `steps = [{ type = "shell", argv = ["true"] }]`,
	})
	p.Write(testkit.Files{"journey.toml": fmt.Sprintf("[drivers.docker]\nimage = %q\ncommand = %q\n", image, p.Dir+"/engine")})
	t.Cleanup(func() {
		for _, left := range leftOnEngine(t, p) {
			kind, id, _ := strings.Cut(left, " ")
			remove := []string{kind, "rm", id}
			if kind == "container" {
				remove = append(remove, "--force", "--volumes")
			}
			_, err := guests.Docker(remove...)
			t.Errorf("the %s was left, and removing it gave: %v", left, err)
		}
	})
	return p
}

// leftOnEngine returns the kind and id of the project's containers, and then of its networks.
func leftOnEngine(t *testing.T, p *testkit.Project) (left []string) {
	for _, ls := range [][]string{{"container", "ls", "--all"}, {"network", "ls"}} {
		ids, err := guests.Docker(append(ls, "--quiet", "--filter", "label=journey-test="+p.Boxes)...)
		must(t, err)
		for id := range strings.FieldsSeq(ids) {
			left = append(left, ls[0]+" "+id)
		}
	}
	return left
}

func engineCalls(p *testkit.Project) int {
	log, _ := os.ReadFile(filepath.Join(p.Dir, "engine.log")) // there is none at first
	return strings.Count(string(log), "\n")
}

// A row on the docker driver, with a lab, gets a signal during one of its calls to the engine.
func TestDockerFaults(t *testing.T) {
	testkit.Need(t, "docker", "busybox")
	if _, err := guests.Docker("version"); err != nil {
		testkit.Missing(t, "this test needs a running Docker Engine: "+err.Error())
	}
	image, err := guests.MakeImage(guests.ImageSpec{})
	must(t, err)
	t.Cleanup(func() { must(t, image.Remove()) })
	kinds := signals()[:3]
	for n := range max(len(kinds), requested(t, 0)/25) {
		s := kinds[n%len(kinds)]
		t.Run(fmt.Sprintf("%04d_%s", n, s.name), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(n), 59))
			must(t, untilHit(t, maxAttempts, func(t *testing.T, reach float64) bool {
				const calls = 17 // about how many the run makes
				call := 1 + int(float64(random.IntN(calls))*reach)
				delay := time.Duration(random.Float64() * float64(60*time.Millisecond))
				return interruptDockerRow(t, dockerProject(t, image.Name), s, call, delay)
			}))
		})
	}
}

// interruptDockerRow sends the signal soon after that call to the engine begins, and checks that the project
// recovers. It reports whether the signal came before the run had finished.
func interruptDockerRow(t *testing.T, p *testkit.Project, s signal, call int, delay time.Duration) (hit bool) {
	pair := []string{"pair", "--driver", "docker", "--keep=never"}
	run := p.Start(pair...)
	testkit.Eventually(t, "the call begins", func() bool { return engineCalls(p) >= call || ended(run.Process.Pid) })
	time.Sleep(delay)
	must(t, syscall.Kill(run.Process.Pid, s.number))
	out := run.Wait()
	t.Logf("%s %v after call %d of %q: exit %d", s.name, delay, call, strings.Fields(p.Read("engine.log")), out.Code)
	switch {
	case out.Code == 0:
	case s.number == syscall.SIGKILL:
		out.Want(-1)
		p.Run("local").Want(0) // it has no use for the engine, and must sweep it all the same
	default:
		out.Want(128 + int(s.number))
	}
	testkit.Eventually(t, "the engine's clients have ended", func() bool { return len(p.Processes()) == 0 })
	if left := leftOnEngine(t, p); len(left) > 0 {
		t.Errorf("left: %q, after %s", left, out)
	}
	p.Run(pair...).Want(0, "1 passed")
	p.WantNothingLeft()
	return out.Code != 0
}
