package standin

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

// Test is the test that made a call, if its runner says so.
type Test struct {
	Runner     string // Bats, Pytest or ""
	File, Name string
}

// The test runners that name their tests.
const (
	Bats   = "bats"
	Pytest = "pytest"
)

// batsTeardown is a variable that bats sets for a test's teardown. It is exported only if it was so before.
const batsTeardown = "BATS_TEARDOWN_STARTED"

// testOf returns the test that an environment names, and reports whether that is being set up or torn down.
func testOf(env map[string]string) (test Test, isFixture bool) {
	if current := env["PYTEST_CURRENT_TEST"]; current != "" {
		id, isCall := strings.CutSuffix(current, " (call)")
		file, name, _ := strings.Cut(id, "::")
		return Test{Pytest, file, name}, !isCall
	}
	if function := env["BATS_TEST_NAME"]; function != "" {
		return Test{Bats, env["BATS_TEST_FILENAME"], batsTitle(function)}, env[batsTeardown] != ""
	}
	// Outside a test, bats runs setup_file and its like.
	return Test{}, env["BATS_RUN_TMPDIR"] != ""
}

// batsTitle returns a test's title from the name of its function, in which a space is _ and other signs are -XX.
func batsTitle(function string) string {
	encoded, isTitle := strings.CutPrefix(function, "test_")
	title, err := url.PathUnescape(strings.NewReplacer("_", " ", "-", "%").Replace(encoded))
	if !isTitle || err != nil {
		return function
	}
	return title
}

// stableWord matches a flag's name, or a word too short to be random, such as a subcommand.
var stableWord = lazy.Regexp(`^--[a-z][a-z-]*|^-[a-zA-Z]|^[a-z]{1,7}$`)

// shapeOf returns what is the same about a command line in every run, whatever paths and ids are in it.
func shapeOf(argv []string) string {
	words := []string{argv[0], strconv.Itoa(len(argv))}
	for i, arg := range argv[1:] {
		if i == 0 || strings.HasPrefix(arg, "-") {
			words = append(words, stableWord().FindString(arg))
		}
	}
	return strings.Join(words, " ")
}
