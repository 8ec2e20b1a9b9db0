//go:build coverage

package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// This file is only in the binary that our tests build with -cover. Such a binary reads GOCOVERDIR as it starts, and
// prints a warning if that is not set. Stubs and guests run with a box's environment, where neither the variable nor
// the warning may show. The runtime reads it after the variables of package main are initialized and before its init
// functions run, so it is set for that moment only.

// coverageDir is set by the linker. Counts are written only if it exists and is writable.
var coverageDir string

var restoreAfterCoverage = prepareForCoverage()

func init() { restoreAfterCoverage() }

func prepareForCoverage() (restore func()) {
	const variable = "GOCOVERDIR"
	previous, wasSet := os.LookupEnv(variable)
	dir := coverageDir
	isSandboxKeeper := os.Getpid() == 1 // The folder will be read-only by the time it exits.
	if isSandboxKeeper || unix.Access(dir, unix.W_OK) != nil {
		dir = ""
	}
	_ = os.Setenv(variable, dir) // Only a malformed name or value is refused.
	stderr := os.Stderr
	os.Stderr = nil // A write to a nil file does nothing.

	return func() {
		os.Stderr = stderr
		if wasSet {
			_ = os.Setenv(variable, previous)
		} else {
			_ = os.Unsetenv(variable)
		}
	}
}
