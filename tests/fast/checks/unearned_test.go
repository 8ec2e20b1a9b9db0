package checks_test

import "testing"

func TestATerminalsCheckMustSeeTheProgramsAnswer(t *testing.T) {
	t.Parallel()
	terminal := func(text string, keys ...string) string {
		return step("terminal", append(keys, "run = '''"+text+" '''")...)
	}
	answers := func(script, turn string, keys ...string) string {
		return terminal("echo go; read line; "+script, append(keys, `turns = [{ expect_regex = "go" }, { prompt = "milk", `+turn+` }]`)...)
	}
	const exits, waits, sleeps = `wait_exit = true`, "read line", "sleep 600"
	ended := func(text, expect string) string { return terminal(text, exits, "expect = '"+expect+"'") }
	interrupted := func(handler, pattern string) string {
		return terminal("trap '"+handler+"' INT; echo go; while :; do read line || :; done", `turns = [{ expect_regex = "go" }, { keys = ["C-c"], expect_regex = `+pattern+` }]`)
	}
	tty := func(text string) string {
		return run("echo pw >typed") + run(text, `tty_file = "typed"`, `expect = 'tty contains "pw"'`)
	}
	checkExamples(t, []example{
		{"older-text", "stale-text", answers(waits, `expect = 'screen contains "go"'`)},
		{"echo", "stale-text", answers(waits, `expect = 'screen contains "milk"'`)},
		{"answer", "pass", answers("echo got $line; "+waits, `expect = 'screen contains "got milk" && screen contains "go"'`)},
		{"older-text-after-an-answer", "pass", answers("echo ok; "+waits, `expect_regex = "ok", expect = 'screen contains "go"'`)},
		{"text-stays", "pass", terminal("echo go; read line; read line", `turns = [{ expect_regex = "go" }, { prompt = "a" }, { expect = 'screen contains "go"' }]`)},
		{"text-stays-for-a-while", "pass", answers(waits, `pause = "1ms", expect = 'screen contains "go"'`)},
		{"text-stays-absent", "pass", answers(sleeps, `expect = 'screen not contains "Error"'`)},
		{"key-does-nothing", "pass", answers(sleeps, `expect = 'cursor.visible'`)},

		{"echo-of-a-key", "fail: echo of the prompt", interrupted(":", `'\S', timeout_s = 1`)},
		{"answer-to-a-key", "pass", interrupted("echo bye", `'\S'`)},

		{"echo-in-stdout", "stale-text", answers("true", `timeout_s = 60`, exits, `expect = 'stdout contains "milk"'`)},
		{"echo-in-an-assertion", "stale-text", answers("true", `timeout_s = 60`, exits) + assert("stdout_regex", `value = "m.lk"`)},
		{"echo-as-refusal", "stale-text", "vars = { w = 'milk' }\n" + answers("exit 1", `timeout_s = 60`, exits, `refusal = "{w}"`)},
		{"copy-as-refusal", "pass", answers("echo no $line; exit 1", `timeout_s = 60`, exits, `refusal = "milk"`)},
		{"copy-in-stdout", "pass", answers("echo $line", `timeout_s = 60`, exits, `expect = 'stdout contains "milk"'`)},
		{"copy-after-clearing", "pass", answers(`printf '\033[H\033[2J\033[3Jmilk'`, `timeout_s = 60`, exits, `expect = 'screen contains "milk"'`)},
		{"copy-after-scrolling", "pass", answers("seq 99; echo $line", `timeout_s = 60`, exits, `expect = 'screen contains "milk"'`)},
		{"echo-in-tty", "stale-text", tty("read line </dev/tty; echo ok >/dev/tty")},
		{"copy-in-tty", "pass", tty("head -1 </dev/tty >/dev/tty")},

		{"escape", "always-true", ended(`printf '\033[31ma'`, `stdout not contains "\x1b["`)},
		{"escape-in-a-pattern", "always-true", ended(`printf '\033[31ma'`, `screen not matches "\\x1b"`)},
		{"escape-in-an-assertion", "always-true", terminal("echo a", exits) + assert("stdout_not_contains", `value = "\u001b["`)},
		{"escape-in-a-pipe", "pass", terminal("echo a", exits, `streams = "apart"`) + assert("stdout_not_contains", `value = "\u001b["`)},
		{"prompt", "nearly-equal", ended(`printf 'Password: '`, `screen not contains "Password: "`)},
		{"prompt-in-an-assertion", "nearly-equal", terminal("printf 'Password: '", exits) + assert("stdout_not_contains", `value = "Password: "`)},
		{"other-prompt", "pass", ended(`printf 'Name: '`, `screen not contains "Password: " && screen not contains "  "`)},
		{"no-prompt", "pass", ended(`echo Errors:; echo no error`, `screen not contains "error " && screen not contains "Errors: "`)},
		{"blank-at-an-end", "nearly-equal", ended(`echo 'error '; echo b`, `stdout not contains "error "`)},
		{"blanks-at-any-end", "nearly-equal", ended(`echo 'a '; echo b`, `stdout not matches "(?m) $"`)},
		{"no-blanks-at-any-end", "pass", ended(`echo a; echo b`, `stdout not matches "(?m) $"`)},
		{"concealed", "hidden-text", ended(`printf 'go \033[8mOK'`, `screen contains "OK"`)},
		{"concealed-and-shown", "pass", ended(`printf 'OK \033[8mOK'`, `stdout contains "OK"`)},

		{"false", "fail: is false", ended("echo a", `screen contains "b"`)},
	})
}

func TestNothingDoesNotPassForAValue(t *testing.T) {
	t.Parallel()
	const printed = `echo '{"none": [], "ms": [1], "null": null, "items": [{"id": 1}, {"id": 2}], "n": "10", "a.b": 1, "a": {}, "tags": ["x"]}'`
	expect := func(source string) string { return run(printed, "expect = '"+source+"'") }
	asserts := func(kind string, keys ...string) string { return run(printed) + assert(kind, keys...) }
	checkExamples(t, []example{
		{"no-lines", "nothing-found", expect(`len(split(trim(stderr), "\n")) == 1`)},
		{"no-lines-saved", "nothing-found", run("true", `save = { n = 'len(split(stdout, "\n"))' }`)},
		{"lines", "pass", expect(`len(split(trim(stdout), "\n")) == 1 && len(split(stderr, "\n")) - 1 == 0`)},
		{"few-lines", "pass", expect(`len(split(stderr, "\n")) <= 1 && all(split(stdout, "\n"), len(split(#, ";")) == 1)`)},
		{"no-samples", "nothing-found", expect(`mean(json.none) < 100`)},
		{"samples", "pass", expect(`mean(json.ms) < 100 && sum(json.none) == 0`)},
		{"null-as-text", "nothing-found", expect(`len(string(json.null)) > 0`)},
		{"null-lacks-a-text", "pass", expect(`string(json.null) not contains "secret"`)},
		{"null-is-not-empty", "nothing-found", expect(`json.null != ""`)},
		{"null-is-meant", "pass", expect(`count([json.null, json.n], # != "" && # != nil) == 1 && string(json.null ?? "") == ""`)},
		{"json-is-not-empty", "always-true", expect(`toJSON(json?.no) != ""`)},
		{"only-nulls", "nothing-found", expect(`len(uniq(map(json.items, #?.idd))) == 1`)},
		{"nulls-are-meant", "pass", expect(`uniq(map(json.items, #?.error)) == [nil]`)},
		{"distinct", "pass", expect(`len(uniq(map(json.items, #?.id))) == 2`)},
		{"no-position", "nothing-found", expect(`lastIndexOf(stdout, "zz") + 1 < 3`)},
		{"last-part", "pass", expect(`json.n[lastIndexOf(json.n, "/") + 1:] == "10"`)},
		{"sorted-tables", "fail: takes a list", expect(`sort(json) == sort(json.a)`)},
		{"type-name", "never-equal", expect(`type(json.null) != "null"`)},
		{"types", "pass", expect(`type(json.null) == "nil" && type(json.a) in ["map", "array"]`)},
		{"after-the-last-line", "always-true", asserts("stdout_regex", `value = '(?m)^\d*$'`)},
		{"blank-line", "pass", run("echo a; echo") + assert("stdout_regex", `value = '(?m)^$'`)},

		{"dotted-name", "absent-parent", asserts("stdout_json_path_absent", `path = "a.b"`)},
		{"other-name", "pass", asserts("stdout_json_path_absent", `path = "a.c"`)},
		{"text-as-number", "pass", asserts("stdout_json_greater_equal", `path = "n"`, `min = 5`)},

		{"unread-condition", "ignored-key", run("echo a", `save = { ok = 'stdout == "b"' }`)},
		{"read-condition", "pass", run("echo a", `save = { a = 'stdout == ""', b = 'stdout != ""', c = 'exists("f")', d = 'exists("g")' }`) +
			run("test {c} = false") + run("false", `if = "a"`) + assert("expr", `expr = "b"`) + assert("path_exists", `path = "g"`, `if = "d"`)},
		{"false", "fail: is false", expect(`mean(json.ms) > 1`)},
	})
}

func TestASearchDoesNotMissByItsForm(t *testing.T) {
	t.Parallel()
	lacks := func(text, value string) string {
		return run(text) + assert("stdout_not_contains", `value = "`+value+`"`)
	}
	expect := func(text, source string) string { return run(text, "expect = '"+source+"'") }
	saves := run("echo id1", `save = { id = "stdout" }`)
	inFolder := func(source string) string {
		return run("mkdir s") + run("touch lock", `cwd = "s"`, "expect = '"+source+"'")
	}
	const made = "mkdir -p out/b; touch out/a out/b/x.tmp"
	checkExamples(t, []example{
		{"backspace", "never-equal", expect("echo an error", `stdout not matches "\berror\b"`)},
		{"backspace-counted", "never-equal", expect("echo an error", `count_matches("\b" + "error", stdout) == 0`)},
		{"word-edge", "pass", expect("echo errors", "stdout not matches `\\berror\\b` && stdout not contains \"\\b\"")},
		{"word", "fail: is false", expect("echo an error", "stdout not matches `\\berror\\b`")},
		{"utf-16", "nearly-equal", lacks(`printf '\377\376k\0e\0y\0'`, "key")},
		{"utf-16-file", "nearly-equal", expect(`printf '\0k\0e\0y\0s' >f`, `read("f") not matches "k.y"`)},
		{"nul-separated", "pass", lacks(`printf 'a\0b\0'`, "ab")},
		{"coloured", "nearly-equal", lacks(`printf 'er\033[1mror'`, "error")},
		{"other-colours", "pass", lacks(`printf '\033[1mok'`, "error")},
		{"saved-newline", "nearly-equal", saves + lacks("echo id1 b", "{id}")},
		{"saved-newline-in-an-expression", "nearly-equal", saves + expect("echo id1 b", "stdout not contains id")},
		{"longer-word", "pass", saves + lacks("echo id10", "{id}")},
		{"escaped-by-tojson", "nearly-equal", expect(`echo '["<b>"]'`, `toJSON(json) not contains "<b>"`)},
		{"escaped-by-the-product", "pass", expect(`printf %s '["\\u003cb>"]'`, `stdout not contains "<b>" && toJSON(json) not contains "<b>"`)},
		{"written-newline", "pass", lacks("echo a b", `a\n`)},

		{"under-cwd", "literal-path", inFolder(`!exists("lock")`)},
		{"glob-under-cwd", "literal-path", inFolder(`glob("l*") == []`)},
		{"not-in-the-project", "pass", inFolder(`!exists("./lock") && !exists("other")`)},
		{"renamed-folder", "pass", run(made+"; mv out outs") + assert("path_not_exists", `path = "out/a"`)},
		{"two-stars", "literal-path", expect(made, `glob("**.tmp") == []`)},
		{"linked-folder", "literal-path", expect(made+"; mkdir o; ln -s ../out/b o/v1", `glob("o/*/*.tmp") == []`)},
		{"nothing-in-a-linked-folder", "pass", expect(made+"; ln -s out o", `glob("*/b/*.bak") == []`)},
		{"escaped-folder", "pass", expect("mkdir -p 'a[1]/x' a1/x; touch a1/x/f", "glob(`a\\[1\\]/*/*`) == []")},
		{"project-became-a-link", "fail: in place of the project", run("cd ..; mv project p2; ln -s p2 project; touch p2/x") + assert("files_changed")},
		{"field-hides-a-variable", "hidden-field", "vars = { path = 'a' }\n" + step("stub", `program = "git"`) + run("git {path}") + assert("ran", `program = "git"`, `where = "path in argv"`, `times = 0`)},
		{"variable-beside-a-field", "pass", "vars = { path = 'a' }\n" + step("stub", `program = "git"`) + run("git {path}") + assert("ran", `program = "git"`, `where = '"a" in argv && path != "b"'`)},
		{"one-file-once", "pass", expect("mkdir -p lib/lib; touch lib/lib/a", `glob("**/lib/**/a") == ["lib/lib/a"]`)},
		{"named-class", "literal-path", expect("touch 1.log", `glob("[[:digit:]]*") == []`)},
		{"only-folders", "pass", expect(made, `exists("out/") && !exists("out/a/") && glob("out/*/") == ["out/b"] && glob("out/*/*/") == []`)},
		{"any-depth", "pass", expect(made, `glob("**/*.bak") == []`)},
	})
}
