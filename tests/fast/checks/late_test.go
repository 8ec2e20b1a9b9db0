package checks_test

import (
	"os"
	"strings"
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
		{"allowed-by-its-step", "pass", late("", `allow = ["still-running"]`) + assert("stdout_not_contains", `step = "a"`, `value = "9"`)},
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

func TestAnEffectIsWatchedWhileAnEarlierOneWaits(t *testing.T) {
	t.Parallel()
	// The first effect's read changes f at its second try, and puts it back at its third.
	effects := func(change, within string) string {
		return run("touch f") + run("touch go", `effects = [
			{ read = { type = "shell", run = "test -e go || exit 0; echo >>n; case $(wc -l <n) in *2) `+change+`;; *3) : >f; echo done;; esac" }, within = 60 },
			{ read = { type = "shell", run = "cat f" }, unchanged = true, within = `+within+` },
		]`)
	}
	checkExamples(t, []example{
		{"changes", "fail: effect 2", effects("echo a >f", "60")},
		{"stays", "pass", effects("true", "0.2")},
	})
}

func TestACrashBehindAServicesShellIsWarnedOf(t *testing.T) {
	t.Parallel()
	testkit.LinuxOnly(t, "subreaper")
	// The program waits for its shell to end, as a slower one would.
	service := func(end string) string {
		return serve(`mkfifo f; sh -c 'end() { while kill -0 $PPID; do :; done; `+end+`; }; trap end TERM; echo up; read x <>f'; echo bye`, `ready_log = "up"`)
	}
	checkExamples(t, []example{
		{"false", "fail: returncode 1", run("false")},
		{"at-the-end", "unchecked-exit", service("kill -SEGV $$")},
		{"at-a-stop", "unchecked-exit", service("kill -SEGV $$") + actOn("stop")},
		{"no-crash", "pass", service("exit 1") + actOn("stop")},
	})
}

func TestAnExpressionIsAboutTheStepsThatItReads(t *testing.T) {
	t.Parallel()
	partial := func(second, expr string, more ...string) string {
		return "declared = [{ support = 'partial', fails_at = 'b', reason = 'known' }]\n" + run("echo a", `id = "a"`) + run(second, `id = "b"`) +
			strings.Join(more, "") + assert("expr", "expr = '"+expr+"'")
	}
	checkExamples(t, []example{
		{"earlier-step", "fail: failed elsewhere", partial("true", `steps.a.stdout == ""`)},
		{"earlier-step-too", "fail: fails at step \"a\" too", partial("false", `steps.a.stdout == ""`, run("true"))},
		{"two-steps", "fail: failed elsewhere", strings.Replace(partial("true", `steps.a.stdout != "" && steps.b.stdout == "b"`), "'b'", "'a'", 1)},
		{"declared-step", "pass", partial("true", `steps.b.stdout == "b"`, run("true"))},
		{"step-that-never-ran", "pass", partial("false", `steps.c.stdout == ""`, run("true", `id = "c"`))},
	})
}
