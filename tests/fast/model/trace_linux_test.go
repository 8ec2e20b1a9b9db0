package model_test

import (
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestARecordingIsNotRunAgainUntraced(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	testkit.Need(t, "strace")
	url, requests := serveEcho(t)
	p := testkit.New(t, testkit.Files{
		"journey.toml":        "vars = { key = '" + realKey + "' }",
		"e2e/journeys/a.toml": journey("cassette = 'talk'\nupstream = '"+url+"'", ask("Hi", `"Hi"`), shell("strace -o /dev/null true || true")),
	})
	p.Run("a", "--update-cassettes", "--trace").Want(0, "tracing may have changed the result", cassette)
	if got := requests.Load(); got != 1 {
		t.Errorf("the upstream was asked %d times", got)
	}
}
