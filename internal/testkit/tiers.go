package testkit

import (
	"flag"
	"fmt"
	"testing"

	"github.com/journey/journey/internal/base/platform"
)

// RunSystemTests is m.Run for a package under tests/system. Under -short it runs nothing.
func RunSystemTests(m *testing.M) int {
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped under -short: these tests need Docker, ssh, a desktop or root")
		return 0
	}
	return m.Run()
}

// SkipIfShort skips a single test under -short. The reason tells what the test needs, or why it is slow.
func SkipIfShort(t testing.TB, reason string) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped under -short: " + reason)
	}
}

// Rounds returns how often to repeat a randomized test: many times with the build tag slow, and otherwise few.
func Rounds(few, many int) int {
	if slow {
		return many
	}
	return few
}

// LinuxOnly skips a test on macOS, and in a binary that has its traits. what is the thing that macOS lacks.
func LinuxOnly(t testing.TB, what string) {
	t.Helper()
	if !platform.Current().Proc {
		t.Skip("macOS has no " + what)
	}
}
