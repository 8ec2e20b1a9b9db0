package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// The drivers and sandbox cases are left out: their containers would disturb the test that compares the engine's whole listing.
func TestEveryContenderDoesItsWork(t *testing.T) {
	testkit.SkipIfShort(t, "it builds and runs the benchmark")
	testkit.Need(t, "bats", "git", "tar")
	testkit.NeedSandbox(t)
	names := []string{"steps", "check", "output", "scale", "tree", "repository", "edit", "challenge", "forks"}
	args := []string{"run", "-buildvcs=false", ".", "-quick", "-j", "2", "-journey", testkit.StaticBinary(t)}
	cmd := exec.Command("go", append(args, names...)...)
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range names {
		if !strings.Contains(string(out), "\n"+name+": ") {
			t.Errorf("%s did not run:\n%s", name, out)
		}
	}
}
