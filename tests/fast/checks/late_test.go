package checks_test

import (
	"os"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestOutputThatComesAfterItsStepIsWarnedOf(t *testing.T) {
	t.Parallel()
	// The child writes more than a pipe holds, so some has been read by the time that it is done.
	late := func(stream string, keys ...string) string {
		return run("mkfifo go done; (read a <go; seq 99999 "+stream+"; echo >done) & echo ok", append(keys, `id = "a"`)...) + run("echo >go; read a <done")
	}
	checkExamples(t, []example{
		{"false", "fail: is false", run("true", `expect = 'stdout == "a"'`)},
		{"whole-text", "still-running", late("", `expect_stdout = "ok\n"`)},
		{"negative", "still-running", late(">&2") + assert("stderr_not_contains", `step = "a"`, `value = "9"`)},
		{"equality", "still-running", late("", `expect = 'stdout == "ok\n"'`)},
		{"allowed", "pass", late("") + assert("stdout_not_contains", `step = "a"`, `value = "9"`, `allow = ["still-running"]`)},
		{"found", "pass", late("", `expect = 'stdout contains "ok"'`)},
		{"other-stream", "pass", late(">&2", `expect_stdout = "ok\n"`)},
		{"silent-child", "pass", late(">/dev/null", `expect_stdout = "ok\n"`)},
	})
}

func TestAChangeOfOwnerIsAChange(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		testkit.Missing(t, "this test needs root, to give a file away")
	}
	refuses := func(command string) string { return run("touch f") + run(command+"; echo no; false", `refusal = "no"`) }
	checkExamples(t, []example{
		{"owner", "fail: modified project/f", refuses("chown 5 f")},
		{"same-owner", "pass", refuses("chown 0 f")},
	})
}
