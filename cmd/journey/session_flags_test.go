package main

import (
	"strings"
	"testing"
)

func TestEveryCommandWithJobsRefusesZero(t *testing.T) {
	for _, command := range []string{"smoke", "run smoke", "matrix", "challenge", "inventory", "warmup"} {
		root := quietRoot()
		root.SetArgs(append(strings.Fields(command), "-C", t.TempDir(), "--jobs", "0"))
		err := root.Execute()
		if err == nil || err.Error() != "--jobs must be at least 1" {
			t.Errorf("%s: got %v", command, err)
		}
	}
}
