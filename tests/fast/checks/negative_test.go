package checks_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// Each group has journeys that must not pass quietly, and sound ones that look like them and must.

func TestAComparisonMustBeAbleToGoTheOtherWay(t *testing.T) {
	t.Parallel()
	const printed = `echo '{"list": [1], "none": [], "mixed": [1, "x"], "items": [{"n": "x"}], "text": "x", "null": null}'`
	expect := func(source string) string { return run(printed, "expect = '"+source+"'") }
	saves := run(printed, `id = "a"`, `save = { v = 'json["list"][0]', out = "stdout" }`)
	checkExamples(t, []example{
		{"list-and-number", "never-equal", expect(`json.list != 1`)},
		{"negated", "never-equal", expect(`!(json.text == ["x"])`)},
		{"text-in-objects", "never-equal", expect(`"x" not in json.items`)},
		{"in-a-predicate", "never-equal", expect(`none(json.items, # == "x")`)},
		{"mixed-list", "pass", expect(`"y" not in json.mixed && any(json.mixed, # == "x")`)},
		{"either-type", "pass", expect(`json.list == 1 || json.list[0] == 1`)},
		{"null-or-false", "pass", expect(`json.null != "x" && json.list != nil && json.list != false`)},
		{"false", "fail: is false", expect(`json.list == 1`)},
		{"crlf", "nearly-equal", run(`printf 'a\r\n'`, `expect = 'stdout != "a\n"'`)},
		{"newline-in-a-list", "nearly-equal", run(`echo a`, `expect = '"a" not in split(stdout, ",")'`)},
		{"one-of-two", "always-true", expect(`json.text != "x" || json.text != "y"`)},

		{"two-captures", "nothing-found", expect(`capture("y(.)", stdout) == capture("z(.)", stdout)`)},
		{"one-capture", "nothing-found", expect(`capture("y(.)", stdout) != "a"`)},
		{"first-of-none", "nothing-found", expect(`first(json.none) != "a"`)},
		{"two-missing", "nothing-found", expect(`json?.a == json?.b`)},
		{"order-of-missing", "nothing-found", expect(`indexOf(stdout, "zz") < indexOf(stdout, "list")`)},
		{"asks-if-found", "pass", expect(`capture("y(.)", stdout) == nil && indexOf(stdout, "zz") == -1 && json?.a != 1`)},
		{"with-a-default", "pass", expect(`(first(json.none) ?? "") != "a"`)},

		{"own-variable", "always-true", saves + assert("stdout_json_equals_var", `path = "list.0"`, `equals_var = "v"`)},
		{"own-placeholder", "always-true", saves + assert("stdout_json", `path = "list.0"`, `equals = "{v}"`)},
		{"own-path", "always-true", saves + assert("stdout_json", `path = "text"`, `equals_var = "a:text"`)},
		{"own-output", "always-true", saves + assert("stdout_contains", `value = "{out}"`)},
		{"own-expression", "always-true", saves + assert("expr", `expr = "stdout == out"`)},
		{"other-path", "pass", saves + assert("stdout_json", `path = "mixed.0"`, `equals_var = "v"`)},
		{"other-step", "pass", saves + run(printed) + assert("stdout_json", `path = "list.0"`, `equals_var = "v"`) + assert("expr", `expr = "stdout == out"`)},
	})
}

func TestAFilterMustBeAbleToMatch(t *testing.T) {
	t.Parallel()
	stub := step("stub", `program = "git"`)
	never := assert("ran", `program = "git"`, `times = 0`)
	notRun := func(call, where string) string { return stub + run(call) + never + "where = '" + where + "'\n" }
	mock := step("mock", `id = "m"`, `routes = [{ headers = { Content-Type = "text/event-stream" } }]`)
	post := step("http", `url = "http://127.0.0.1:{port.m}/x?q=1"`, `body = '{"a": 1, "a": 2}'`)
	notAsked := func(where string) string {
		return mock + post + assert("requested", `mock = "m"`, `times = 0`, "where = '"+where+"'")
	}
	talk := func(program string, keys ...string) string {
		return step("service", `id = "s"`, `run = "`+program+`"`) + step("socket", append(keys, `address = "service:s"`)...)
	}
	echo := func(send, never string) string {
		return talk("cat", "send = "+send, `await = "true"`, "never = '"+never+"'")
	}
	checkExamples(t, []example{
		{"list-and-text", "never-equal", notRun("git push", `argv == "push"`)},
		{"index-too-high", "missing-member", notRun("git push", `argv[1] == "push"`)},
		{"index-one-off", "missing-member", notRun("git push origin", `argv[1] == "push"`)},
		{"name-in-argv", "never-equal", notRun("git push", `argv[0] == "git"`)},
		{"constant", "always-true", notRun("git push", `false`)},
		{"short-list", "pass", notRun("git; git stash", `argv[0] == "stash" && argv[1] == "drop" || last(argv) == "x"`)},
		{"matches", "fail: git ran once", notRun("git push", `argv[0] == "push"`)},
		{"late-stub", "late-stub", run("true") + stub + run("true") + never},
		{"stub-after-setup", "pass", strings.Replace(run("true"), "steps", "setup", 1) + stub + run("true") + never},

		{"method", "never-equal", notAsked(`request.method in ["post"]`)},
		{"path", "never-equal", notAsked(`request.path == "x"`)},
		{"query", "never-equal", notAsked(`request.path == "/x?q=1"`)},
		{"repeated-in-a-request", "repeated-json-key", notAsked(`request.json.a == 1`)},
		{"other-request", "pass", notAsked(`request.method == "GET" || request.path == "/y"`)},

		{"event-type", "never-equal", echo(`{ a = [1] }`, `event.a == 1`)},
		{"event-index", "missing-member", echo(`{ a = [1] }`, `event.a[1] == 1`)},
		{"event-as-text", "nearly-equal", echo(`{ a = 1 }`, `event.a == "1"`)},
		{"event-is-no-json", "no-events", echo(`"error"`, `event == "error"`)},
		{"repeated-in-an-event", "repeated-json-key", echo(`'{"a": 1, "a": 2}'`, `event.a == 1`)},
		{"other-event", "pass", echo(`{ a = 1 }`, `event.a == 2`)},
		{"empty-stream", "no-events", mock + step("socket", `address = "sse:http://127.0.0.1:{port.m}/"`, `never = 'line == "x"'`, `quiet = 60`)},
		{"unended-line", "still-running", talk(`printf 'up\\nerror'; sleep 600`, `await = "true"`, `never = 'line == "error"'`, `quiet = 0.01`)},
	})
}

func TestACheckLooksAtWhatItNames(t *testing.T) {
	t.Parallel()
	links := run("mkdir d e; touch f; ln -s none d/a; ln -s ../e d/b; ln -s ../f d/c")
	retried := run("test -f m || { touch m; sleep 0.3; exit 1; }", `retry = { within = 60 }`)
	const partial = "declared = [{ support = 'partial', fails_at = 'cli-0', reason = 'known' }]\n"
	reads := func(saved string) string {
		return "vars = { p = 'f' }\n" + run("echo x >f", `save = { `+saved+` = '"g"' }`, `effects = [{ read = { type = "shell", run = "echo {p} >/dev/null" }, unchanged = true }]`)
	}
	terminal := func(text string, keys ...string) string {
		return step("terminal", append(keys, `id = "t"`, "run = '''"+text+" '''")...)
	}
	const live, hidden, awaitA = "echo a; sleep 600", `printf 'b\033[8ma'; sleep 600`, `turns = [{ expect_regex = "a" }]`
	exitsLater := func(code string) string {
		return terminal("echo $$ >pid; mkfifo end; echo a; read line <end; exit "+code, awaitA) +
			run("echo >end; while kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done")
	}
	checkExamples(t, []example{
		{"links-are-no-files", "fail: matches 1 under d", links + assert("file_count_min", `path = "d"`, `min = 2`)},
		{"link-to-a-file", "pass", links + assert("file_count_min", `path = "d"`, `min = 1`) + assert("path_exists", `path = "d/b/"`)},
		{"dangling", "dangling-link", links + assert("path_exists", `path = "d/a"`)},
		{"no-folder", "fail: not a folder", links + assert("path_exists", `path = "f/"`)},
		{"no-golden", "fail: does not exist", partial + run("true") + assert("golden", `file = "none"`)},
		{"no-golden-folder", "fail: lacks", partial + run("touch f") + assert("golden", `file = "none"`, `path = "."`)},
		{"other-golden", "pass", partial + run("true") + assert("golden", `file = "one"`)},
		{"all-tries", "pass", retried + assert("duration_ms_max", `max = 60000`)},
		{"last-try", "last-try", run("test -f m || { touch m; exit 1; }", `retry = { within = 60, every = 2 }`) + assert("duration_ms_max", `max = 1999`)},
		{"changed-read", "changed-read", reads("p")},
		{"same-read", "pass", reads("q")},
		{"refused-by-the-shell", "could-not-look", run("frobnicate", `refusal = "frobnicate"`)},
		{"success-is-no-failure", "fail: status 200", step("mock", `id = "m"`, `routes = [{}]`) + step("http", `url = "http://127.0.0.1:{port.m}/"`, `expect_returncode = "nonzero"`)},

		{"colour", "never-equal", terminal(live, `expect = 'style("a").fg != "Red"'`)},
		{"colours", "pass", terminal(live, `expect = 'style("a").fg not in ["red", "#00ff7f"]'`)},
		{"in-a-turn", "never-equal", terminal(live, `turns = [{ expect = 'cursor.row != "9"' }]`)},
		{"concealed", "hidden-text", terminal(hidden, awaitA)},
		{"concealed-in-an-expression", "hidden-text", terminal(hidden, `turns = [{ expect = 'screen contains "a"' }]`)},
		{"concealed-and-meant", "pass", terminal(hidden, `turns = [{ expect_regex = "b" }, { expect = 'style("a").hidden' }]`)},
		{"live-screen", "still-running", terminal(live, `expect = 'screen not contains "error"'`)},
		{"screen-of-a-session", "pass", terminal(live, `session = "s"`, `expect = 'screen not contains "error"'`)},
		{"live-output", "still-running", terminal(live) + assert("stdout_not_contains", `value = "error"`)},
		{"live-exit-code", "still-running", terminal(live, `expect = 'exit_code != 1'`)},
		{"last-screen", "pass", terminal("echo a", `wait_exit = true`, `expect = 'screen not contains "error"'`)},
		{"fails-later", "unchecked-exit", exitsLater("1")},
		{"ends-later", "pass", exitsLater("0")},
	})
}

func TestARowListsTheWarningsOfItsCheckpointsLab(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":                product,
		"e2e/checkpoints/peer.toml":   run("echo []", `expect = 'all(json, .ok)'`),
		"e2e/checkpoints/paired.toml": "steps = [{ type = 'lab', lab = 'l', action = 'up', driver = 'local', from = 'peer' }]",
		"e2e/journeys/a.toml":         "seed = 'paired'\n" + run("true"),
	})
	p.Run("a").Want(0, "peer.toml:1", "[always-true]")
}

func TestACachedCheckpointKeepsItsWarnings(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":                product,
		"e2e/checkpoints/parent.toml": run("echo []", `expect = 'all(json, .ok)'`),
		"e2e/checkpoints/child.toml":  "composed_from = 'parent'\n" + run("true"),
		"e2e/journeys/a.toml":         "seed = 'child'\nmatrix = { n = [1, 2] }\n" + run("true"),
	})
	for _, cached := range []bool{false, true} {
		out := p.Run("matrix", "--json").Want(0)
		if doc := out.Report(); doc.Rows[0].CheckpointCacheHit != cached || len(doc.Warnings) != 1 {
			t.Errorf("cached is %t: want the warning once, from %s", cached, out)
		}
	}
	for _, command := range []string{"matrix", "warmup"} {
		if out := p.Run(command).Want(0); strings.Count(out.Stdout+out.Stderr, "[always-true]") != 1 {
			t.Errorf("want the warning once, from %s", out)
		}
	}
	p.Write(testkit.Files{"journey.toml": "strict = true\n" + product})
	p.Run("a").Want(1, "parent.toml:1", "[always-true]")
	p.Write(testkit.Files{"journey.toml": "strict = true\nallow = ['always-true']\n" + product})
	p.Run("a").Want(0)
}
