package checks_test

import (
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestRanSeesTheCallsThatItIsAbout(t *testing.T) {
	t.Parallel()
	const spy, never = "passthrough = true", "times = 0"
	// ran stubs a program, runs steps, and counts the program's calls.
	ran := func(program, stubKey, steps string, keys ...string) string {
		program = "program = '" + program + "'"
		return step("stub", program, stubKey) + steps + assert("ran", append(keys, program)...)
	}
	notRun := func(call, where string) string { return ran("git", "", run(call), never, "where = '"+where+"'") }
	running := run("mkfifo never; cat none || true") + step("service", `id = "s"`, `run = "echo up >f; cat f never"`, `ready_log = "up"`)
	cats := func(where string, keys ...string) string {
		return ran("cat", spy, running, append(keys, "where = '"+where+"'")...)
	}
	killed := run("mkfifo up never; cat up never & echo >up; kill -9 $!; wait $! || true")
	onTerminal := func(where string, keys ...string) string {
		sorts := step("terminal", `run = "sort /dev/null; echo a >f; sort <f"`, "wait_exit = true")
		return ran("sort", spy, sorts, append(keys, "where = '"+where+"'")...)
	}
	const ownPath = `env = { PATH = "/usr/bin:/bin" }`
	checkExamples(t, []example{
		{"nil-as-a-failure", "still-running", cats(`returncode != 0`, "times = 2")},
		{"another-call-failed", "pass", cats(`returncode != 0`)},
		{"asks-for-nil", "pass", cats(`returncode == nil`, "times = 1")},
		{"has-not-succeeded", "pass", cats(`returncode == 0`, never)},
		{"killed", "pass", ran("cat", spy, killed, `where = "returncode != 0"`)},

		{"terminal-lacks-it", "could-not-look", onTerminal(`stdin contains "secret"`, never)},
		{"terminal-is-empty", "could-not-look", onTerminal(`stdin == ""`)},
		{"terminal-left-out", "pass", onTerminal(`len(argv) == 0 && stdin contains "secret"`, never)},
		{"terminal-beside-it", "pass", onTerminal(`stdin startsWith "a"`, "times = 1")},

		{"input-still-open", "could-not-look", ran("mail", "", run("mkfifo p; exec 3<>p; mail <p"), never, `where = 'stdin contains "secret"'`)},
		{"input-ended", "pass", ran("mail", "", run("echo a | mail"), never, `where = 'stdin contains "secret"'`)},

		{"spy-on-nothing", "could-not-look", ran("nosuch", spy, run("nosuch 2>/dev/null || true"), "times = 1")},
		{"misspelt-spy", "could-not-look", ran("mkdri", spy, run("mkdir a"), never)},
		{"not-installed", "pass", ran("nosuch", spy, run("true"), never)},
		{"asks-for-127", "pass", ran("nosuch", spy, run("nosuch 2>/dev/null || true"), `where = "returncode == 127"`)},
		{"found-by-the-caller", "pass", ran("tool", spy, run("echo true >tool; chmod +x tool; PATH=$PATH:$PWD tool"), "times = 1")},
		{"fake-of-nothing", "pass", ran("nosuch", "", run("true"), never)},

		{"arguments-in-the-name", "could-not-look", ran("rm -rf", "", run("rm -rf a"), never)},
		{"blank-in-the-name", "pass", ran("My App", "", run("'My App'"), "times = 1")},

		{"own-path", "could-not-look", ran("rm", "", run("rm -f a", ownPath), never)},
		{"own-path-lacks-it", "pass", ran("nosuch", "", run("true", ownPath), never)},
		{"other-variable", "fail: rm ran once", ran("rm", "", run("rm -f a", `env = { A = "b" }`), never)},

		{"two-words", "never-equal", notRun("git push -f origin", `"push -f" in argv`)},
		{"words-with-the-name", "never-equal", notRun("git push", `"git push" in argv`)},
		{"words-in-a-member", "never-equal", notRun("git push -f origin", `any(argv, # contains "push -f")`)},
		{"about-one-word", "pass", notRun("git push -u origin feature", `last(argv) startsWith "-" || any(argv, # matches "^-.*f")`)},
		{"about-one-path", "pass", notRun("git add ~/a.conf", `any(argv, # startsWith "~" && # endsWith ".conf")`)},
		{"number", "nearly-equal", notRun("git 0", `0 in argv`)},
		{"tilde", "never-equal", notRun("git add ~/a", `"~/a" in argv`)},
		{"home-variable", "never-equal", notRun("git add ~", `last(argv) == "$HOME"`)},
		{"other-words", "pass", notRun("git push origin ~/b", `"push -f" in argv || "~/a" in argv || len(argv) < 3`)},
		{"none-unexpanded", "pass", notRun("git add ~/a", `any(argv, # startsWith "~" || # contains " ")`)},
	})
}

func TestRequestedSeesAValueInAnotherForm(t *testing.T) {
	t.Parallel()
	asked := mockWith("{}") + ask("/a%20b/c%40d?q=1&q=2", `headers = { X-A = ["1", "secret"] }`, `form = { e = "a@b.c" }`) + ask("/?q=3", `headers = { X-A = "2" }`)
	none := func(where string) string {
		return asked + assert("requested", `mock = "m"`, `times = 0`, "where = '"+where+"'")
	}
	checkExamples(t, []example{
		{"repeated-header", "never-equal", none(`request.headers["x-a"] == "secret"`)},
		{"repeated-parameter", "never-equal", none(`request.query.q == "2"`)},
		{"form", "never-equal", none(`request.body contains "a@b.c"`)},
		{"escaped-path", "never-equal", none(`request.path == "/a%20b/c%40d"`)},
		{"escaped-start", "never-equal", none(`request.path startsWith "/a%20b/c@"`)},
		{"as-sent", "fail: requested once", none(`request.body contains "a%40b.c"`)},
		{"other-values", "pass", none(`request.headers["x-a"] == "3" || request.body contains "x@b.c" || request.path == "/a%20c"`)},
		{"all-as-they-should-be", "pass", none(`request.method == "POST" && (request.headers["x-a"] != "1, secret" || request.body not contains "%40")`)},
		{"not-escaped-twice", "pass", none(`request.path startsWith "/a" && request.path contains "%20"`)},
		{"nothing-unescaped", "pass", none(`request.body matches "[ @<]"`)},
	})
}

func TestAStrictProjectSeesACallThatGoesRoundItsStub(t *testing.T) {
	t.Parallel()
	testkit.LinuxOnly(t, "tracing")
	ran := func(stubKey, command string, keys ...string) string {
		return run("/bin/rm -f early") + step("stub", `program = "rm"`, stubKey) + run(command) + assert("ran", append(keys, `program = "rm"`)...)
	}
	const missed, spy = "ran without the stub of rm", "passthrough = true"
	checkStrictExamples(t, []example{
		{"by-path", missed, ran("", "rm a; /bin/rm -f b", "times = 1")},
		{"other-path", missed, ran("", "rm a; env -i rm -f b", "times = 1")},
		{"filtered-in", missed, ran("", "rm a; /bin/rm -f b", "times = 1", `where = 'last(argv) in ["a", "b"]'`)},
		{"unknown-input", missed, ran("", "rm a; /bin/rm -f b", "times = 1", `where = 'stdin == ""'`)},
		{"filtered-out", "pass", ran("", "rm a; /bin/rm -f b", "times = 1", `where = 'last(argv) == "a"'`)},
		{"by-the-journey", "pass", step("stub", `program = "rm"`) + script("/bin/rm -f b\ntrue") + assert("ran", `program = "rm"`, "times = 0")},
		{"same-name-in-the-box", "pass", ran("", "rm a; echo '#!/bin/sh' >rm; chmod +x rm; ./rm; sh rm", "times = 1")},
		{"through-a-link", missed, ran("", "rm a; ln -s /bin/rm del; ./del -f b", "times = 1")},
		{"at-least", "pass", ran("", "rm a; /bin/rm -f b")},
		{"allowed", "pass", ran("", "rm a; /bin/rm -f b", "times = 1", `allow = ["could-not-look"]`)},
		{"spied-call-counts-once", "pass", step("stub", `program = "rm"`, spy) + run("rm -f a") + assert("ran", `where = 'argv == ["-f", "a"]'`, "times = 1")},
		{"through-a-spy", "pass", ran(spy, "rm -f a", "times = 1")},
		{"through-a-wrapper", "pass", ran(spy, `echo 'rm "$@"' >rm; chmod +x rm; sh ./rm -f a`, "times = 1")},
	})
}
