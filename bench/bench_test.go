package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// The drivers case is left out: its container would disturb the test that compares the engine's whole listing.
func TestEveryContenderDoesItsWork(t *testing.T) {
	testkit.SkipIfShort(t, "it builds and runs the benchmark")
	testkit.Need(t, "bats", "git", "tar")
	names := []string{"steps", "check", "output", "scale", "tree", "repository", "edit", "challenge"}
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
