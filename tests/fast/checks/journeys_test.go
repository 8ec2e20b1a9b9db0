package checks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

const product = "[cli]\nargv = ['sh', '-c']\n"

// example is a journey, and what must become of it: "pass", "fail: part of the reason", or the name of its one warning.
type example struct{ name, want, text string }

func run(script string, rest ...string) string {
	return fmt.Sprintf("[[steps]]\nargv = ['''%s ''']\n%s\n", script, strings.Join(rest, "\n"))
}

func step(stepType string, keys ...string) string {
	return fmt.Sprintf("[[steps]]\ntype = %q\n%s\n", stepType, strings.Join(keys, "\n"))
}

func assert(kind string, keys ...string) string {
	return fmt.Sprintf("[[assertions]]\nkind = %q\n%s\n", kind, strings.Join(keys, "\n"))
}

// cleanup returns a step as a cleanup step.
func cleanup(text string) string { return strings.Replace(text, "[[steps]]", "[[cleanup]]", 1) }

func script(text string, keys ...string) string {
	return step("shell", append(keys, "run = '''\n"+text+"\n'''")...)
}

func examples() []example {
	const empty, axis = "vars = { v = '', n = 0, l = [] }\n", "matrix = { v = [''], n = [0] }\n"
	items := run(`echo '{"items": [{"secret": 1}], "n": 1}'`)
	service := func(keys ...string) string {
		return step("service", append(keys, `id = "s"`, `run = "echo up; sleep 600"`, `ready_log = "up"`)...)
	}
	write := step("write_file", `path = "a"`)
	linked := run("mkdir -p a/b; ln -s a/b l; touch a/f")
	rewritten := run("echo one >a", `id = "first"`) + run("echo two >a")
	const partial = "declared = [{ support = 'partial', fails_at = 'a', reason = 'known' }]\n"
	endsInCleanup := func(how string) string {
		return step("service", `id = "s"`, `run = "mkfifo end; echo up; read line <end; `+how+`"`, `ready_log = "up"`) +
			cleanup(run("echo >end; while kill -0 {pid.s} 2>/dev/null; do sleep 0.01; done"))
	}
	mock := step("mock", `id = "m"`, `routes = [{ path = "/broken", respond = '{"body": request.json.x}' }]`)
	askInCleanup := func(path string) string {
		return cleanup(step("http", `url = "http://127.0.0.1:{port.m}`+path+`"`, `expect_status = "any"`))
	}
	return []example{
		{"empty-variable", "fail: checks nothing", empty + run("true") + assert("stdout_contains", `value = "{v}"`)},
		{"empty-in-a-pattern", "fail: checks nothing", empty + run("true") + assert("stdout_regex", `value = "{v}.*"`)},
		{"empty-in-an-expression", "fail: checks nothing", empty + run("true", `expect = 'stdout contains v'`)},
		{"empty-in-a-condition", "pass", empty + run("true", `if = '"a" contains v'`)},
		{"empty-probe", "fail: checks nothing", empty + step("service", `run = "sleep 600"`, `ready_log = "{v}"`)},
		{"empty-path-probe", "fail: checks nothing", empty + step("service", `run = "sleep 600"`, `ready_path = "{v}"`)},
		{"empty-path-in-an-expression", "fail: empty path", empty + run("true", `expect = '!exists(v)'`)},
		{"empty-name-in-a-path", "fail: checks nothing", empty + run("true") + assert("path_exists", `path = "{project}/{v}"`)},
		{"empty-in-a-function", "fail: checks nothing", empty + run("true", `expect = 'hasPrefix(stdout, v)'`)},
		{"empty-set", "fail: all the members", empty + run("echo []") + assert("stdout_json_set_contains", `path = ""`, `equals = "{l}"`)},
		{"zero-variable", "fail: always holds", empty + run("true") + assert("file_count_min", `path = "."`, `min = "{n}"`)},
		{"empty-axis", "empty-value", axis + run("true") + assert("stdout_contains", `value = "{v}"`)},
		{"empty-axis-in-an-expression", "empty-value", axis + run("true", `expect = 'stdout contains v'`)},
		{"empty-axis-in-a-flow", "empty-value", axis + step("flow", `name = "finds"`, `with = { text = "{v}" }`)},
		{"empty-param", "fail: checks nothing", axis + step("flow", `name = "finds"`, `with = { text = "" }`)},
		{"zero-axis", "empty-value", axis + run("true") + assert("file_count_min", `path = "."`, `min = "{n}"`)},
		{"constant", "always-true", run("true", `expect = '"stdout" != ""'`)},
		{"other-type", "always-true", run("true", `expect = 'returncode != "1"'`)},
		{"or-true", "always-true", run("true", `expect = 'stdout == "a" || true'`)},
		{"all-of-none", "always-true", run("echo []", `expect = 'all(json, .ok)'`)},
		{"number-as-text", "nearly-equal", items + `expect = 'json.n != "1"'`},
		{"number-as-text-in-a-list", "nearly-equal", run("echo [1]", `expect = '"1" not in json'`)},
		{"number-as-text-in-a-condition", "nearly-equal", empty + run("true") + run("false", `if = 'n == "0"'`)},
		{"mistyped-field", "missing-reference", run("echo a", `id = "a"`) + run("true", `expect = 'steps.a?.stdot == nil'`)},
		{"only-a-newline", "nearly-equal", run("echo bad", `expect = 'stdout != "bad"'`)},
		{"no-expressions", "ignored-key", run("true", `expect = []`)},

		{"brackets", "fail: cannot name anything", items + assert("stdout_json_path_absent", `path = "items[0].secret"`)},
		{"absent-parent", "absent-parent", items + assert("stdout_json_path_absent", `path = "itmes.0.secret"`)},
		{"name-in-a-list", "absent-parent", items + assert("stdout_json_path_absent", `path = "items.secret"`)},
		{"really-absent", "pass", items + assert("stdout_json_path_absent", `path = "items.0.token"`) + assert("stdout_json_path_absent", `path = "items.1"`)},

		{"home-is-seen", "fail: ~/.rc exists", run("touch ~/.rc") + assert("path_not_exists", `path = "~/.rc"`)},
		{"home-is-written", "pass", step("write_file", `path = "~/.rc"`) + run(`test -f "$HOME/.rc" && test ! -e "./~"`, `expect = 'exists("~/.rc") && glob("~/.r*") == [home + "/.rc"]'`)},
		{"home-as-cwd", "pass", run("pwd", `cwd = "~"`, `expect = 'trim(stdout) == home'`)},
		{"parent-of-a-link", "fail: exists", linked + assert("path_not_exists", `path = "l/../f"`)},
		{"parent-of-a-link-is-written", "pass", linked + step("write_file", `path = "l/../g"`) + run("test -f a/g", `expect = 'exists("l/../g") && !exists("g")'`)},
		{"parent-of-a-link-in-a-glob", "fail: after a symlink", linked + run("true", `expect = 'glob("l/../f*") == []'`)},
		{"parent-of-a-folder", "pass", linked + run("true", `expect = 'exists("a/b/../f") && len(glob("a/b/../f*")) == 1 && exists("../home")'`)},
		{"parent-of-nothing", "pass", run("touch f") + assert("path_exists", `path = "missing/../f"`)},
		{"glob-as-path", "literal-path", run("touch a.tmp") + assert("path_not_exists", `path = "*.tmp"`)},
		{"glob-in-exists", "literal-path", run("touch a.tmp", `expect = '!exists("*.tmp")'`)},
		{"shell-variable", "literal-path", run("touch ~/.rc") + assert("path_not_exists", `path = "$HOME/.rc"`)},
		{"untrimmed-path", "literal-path", run("touch a; echo a", `save = { made = "stdout" }`) + assert("path_not_exists", `path = "{made}"`)},
		{"unknown-name-in-a-path", "unknown-placeholder", run("touch out") + assert("path_not_exists", `path = "{project_dir}/out"`)},
		{"unknown-name-in-a-text", "unknown-placeholder", run("true") + assert("stdout_not_contains", `value = "{api_token}"`)},
		{"unknown-name-in-an-expression", "unknown-placeholder", run("true", `expect = 'stdout not contains "{api_token}"'`)},
		{"after-an-at-sign", "unknown-placeholder", "vars = { v = '1' }\n" + run("touch a@1") + assert("path_not_exists", `path = "a@{v}"`)},
		{"of-git", "pass", run("true") + assert("stdout_not_contains", `value = "main@{u}"`)},
		{"other-braces", "pass", run("echo a") + assert("stdout_regex", `value = '\p{Ll}{1}'`) + assert("stdout_not_contains", `value = "${name} {{.State}}"`)},

		{"no-stdout", "fail: collects no stdout", write + assert("stdout_not_contains", `value = "error"`)},
		{"no-stderr", "fail: collects no stderr", step("mock", `expect = 'stderr == ""'`)},
		{"no-stdout-through-a-flow", "fail: collects no stdout", step("flow", `name = "writes"`, `expect = 'stdout == ""'`)},
		{"no-stdout-for-an-effect", "fail: collects no stdout", run("true", `effects = [{ read = { type = "stub", program = "a" }, unchanged = true }]`)},
		{"a-failure-is-collected", "pass", write + step("write_file", `path = "a/b"`, `expect_returncode = 1`, `expect = 'stderr contains "not a directory"'`)},
		{"default-step-runs-nothing", "misplaced-assertion", run("true") + write + assert("returncode", `equals = 0`)},
		{"no-returncode", "fail: still running", service(`expect = 'returncode == 0'`)},
		{"listed-returncode", "still-running", service(`expect_returncode = 0`)},
		{"output-so-far", "still-running", service() + assert("stderr_not_contains", `value = "panic"`)},
		{"output-so-far-later", "still-running", service() + run("true", `expect = 'steps.s.stderr == ""'`)},
		{"found-so-far", "pass", service(`expect = 'running && stdout contains "up"'`, `save = { line = "stdout" }`) + assert("stdout_contains", `value = "up"`)},
		{"output-at-the-end", "pass", service() + step("service", `service = "s"`, `action = "stop"`, `expect = 'stderr == "" && returncode > 0'`)},

		{"between-steps", "misplaced-assertion", run("echo error") + assert("stdout_not_contains", `value = "error"`) + run("true")},
		{"a-file-between-steps", "misplaced-assertion", run("touch a") + assert("path_not_exists", `path = "a"`) + run("rm a")},
		{"named-between-steps", "pass", run("echo a", `id = "a"`) + assert("stdout_contains", `value = "a"`, `step = "a"`) + run("true")},
		{"step-is-not-read", "ignored-key", rewritten + assert("expr", `step = "first"`, `expr = 'read("a") == "two\n"'`)},
		{"both-limits", "fail: less than 100", items + assert("stdout_json_greater_equal", `path = "n"`, `equals = 1`, `min = 100`)},
		{"skipped-flow", "fail: nothing to check", run("true") + step("flow", `name = "skips"`, `expect = "false"`)},
		{"skipped-flow-unchecked", "pass", run("true") + step("flow", `name = "skips"`)},

		{"negation", "ignored-failure", script("echo secret >out\n! grep -q secret out\ntrue")},
		{"and-list", "ignored-failure", script("test -f a && test -f b\ntrue")},
		{"last-negation", "fail: returncode 1", script("echo secret >out\n! grep -q secret out")},
		{"negation-cannot-look", "could-not-look", script("! grep -q secret no-such-file")},
		{"shebang", "ignored-shebang", script("#!/bin/bash\ntrue")},
		{"true-shebang", "pass", script("#!/usr/bin/env bash\ntrue", `shell = "bash"`)},

		{"file-as-its-step-left-it", "pass", rewritten + assert("golden", `step = "first"`, `path = "a"`, `file = "one"`)},
		{"file-as-it-is-later", "fail: differs", rewritten + assert("golden", `step = "first"`, `path = "a"`, `file = "two"`)},
		{"file-made-later", "fail: does not exist", run("true", `id = "first"`) + run("echo two >a") + assert("golden", `step = "first"`, `path = "a"`, `file = "two"`)},

		{"exit-in-cleanup", "ended-in-cleanup", endsInCleanup("exit 3")},
		{"exit-in-cleanup-then-stop", "ended-in-cleanup", endsInCleanup("exit 3") + cleanup(step("service", `service = "s"`, `action = "stop"`))},
		{"crash-in-cleanup", "fail: crashed", endsInCleanup("exit 139")},
		{"shut-down-in-cleanup", "pass", endsInCleanup("exit 0")},
		{"killed-in-cleanup", "pass", endsInCleanup("kill $$")},
		{"mock-fails-in-cleanup", "fail: respond", mock + askInCleanup("/broken")},
		{"unrouted-in-cleanup", "unrouted-request", mock + askInCleanup("/other")},
		{"port-of-another", "always-true", mock + step("service", `run = "sleep 600"`, `ready_port = "{port.m}"`)},

		{"crash-behind-a-shell", "fail: signal 11", run("echo no; exit 139", `refusal = "no"`)},
		{"listed-refusal", "pass", run("echo no; exit 139", `refusal = "no"`, `expect_returncode = 139`)},
		{"declared-typo", "never-started", partial + run("no-such-program", `id = "a"`)},
		{"declared-without-input", "never-started", partial + run("cat", `id = "a"`, `stdin_file = "missing"`)},
		{"declared-failure", "pass", partial + run("false", `id = "a"`)},
		{"slow-flow", "fail: more than 50", step("flow", `name = "slow"`) + assert("duration_ms_max", `max = 50`)},
		{"numbers-as-text", "text-order", run("echo 9", `expect = 'trim(stdout) >= "10"'`)},
		{"empty-matches", "always-true", run("echo a", `expect = 'count_matches("b*", stdout) > 0'`)},
		{"dates-as-text", "pass", run("echo 2020-10-01", `expect = 'trim(stdout) >= "2020-09-01"'`)},
		{"all-scrubbed", "always-true", run("echo two") + assert("golden", `file = "one"`, `scrub = [{ match = ".+", with = "one" }]`)},
		{"word-scrubbed", "pass", run("echo two") + assert("golden", `file = "one"`, `scrub = [{ match = '\w+', with = "one" }]`)},
		{"hard-links-keep-their-content", "pass", run("echo old >c; chmod 750 c; ln c a; ln c b") + write +
			run("echo new", `stdout_to = "b"`) + run("test -x a", `expect = '[read("a"), read("b"), read("c")] == ["", "new\n", "old\n"]'`)},

		{"allowed-by-the-step", "pass", run("echo []", `expect = 'all(json, .ok)'`, `allow = ["always-true"]`) + script("! true\ntrue", `allow = ["ignored-failure"]`)},
		{"allowed-by-the-assertion", "pass", items + assert("stdout_json_path_absent", `path = "a.{bb}"`, `allow = ["absent-parent", "unknown-placeholder"]`)},
		{"allowed-by-the-journey", "pass", "allow = ['absent-parent', 'unknown-placeholder']\n" + items + assert("stdout_json_path_absent", `path = "a.{bb}"`)},
		{"allowed-by-the-caller", "pass", axis + step("flow", `name = "finds"`, `with = { text = "{v}" }`, `allow = ["empty-value"]`)},
		{"allowed-by-another-step", "ignored-failure", run("true", `allow = ["ignored-failure"]`) + script("! true\ntrue")},
		{"only-the-last-try-warns", "pass", run("test -e a && echo [1] || echo []; touch a", `expect = 'all(json, # == 1) && json != []'`, `retry = { within = 60, every = 0.001 }`)},
	}
}

func examplesProject(t *testing.T, settings string, list []example) *testkit.Project {
	files := testkit.Files{
		"journey.toml":          settings + product,
		"e2e/golden/one":        "one\n",
		"e2e/golden/two":        "two\n",
		"e2e/flows/finds.toml":  "params = ['text']\n" + run("true", `expect = 'stdout contains text'`),
		"e2e/flows/writes.toml": step("write_file", `path = "a"`),
		"e2e/flows/slow.toml":   run("sleep 0.06") + run("true"),
		"e2e/flows/skips.toml":  run("true", `if = "false"`),
	}
	for _, e := range list {
		files["e2e/journeys/"+e.name+".toml"] = e.text
	}
	return testkit.New(t, files)
}

func TestAnUntrueJourneyFailsOrWarns(t *testing.T) {
	t.Parallel()
	checkExamples(t, examples())
}

// checkExamples runs examples, of which one at least must fail.
func checkExamples(t *testing.T, list []example) {
	t.Helper()
	checkExamplesWith(t, nil, list)
}

// checkExamplesWith is checkExamples in a project that has more files.
func checkExamplesWith(t *testing.T, files testkit.Files, list []example) {
	t.Helper()
	p := examplesProject(t, "", list)
	p.Write(files)
	doc := p.Run("matrix", "--json", "--keep", "never").Want(1).Report()
	for _, e := range list {
		row := doc.Rows[slices.IndexFunc(doc.Rows, func(r *report.Row) bool { return r.Journey == e.name })]
		var names []string
		for _, w := range doc.Warnings {
			if w.File == row.File || slices.Contains(row.Warnings, w) {
				names = append(names, string(w.Name))
			}
		}
		got := strings.Join(slices.Compact(names), " ")
		switch {
		case row.Verdict != report.Pass:
			got = strings.ToLower(string(row.Verdict)) + ": " + row.Reason
		case got == "":
			got = "pass"
		}
		reason, mustFail := strings.CutPrefix(e.want, "fail: ")
		if got != e.want && (!mustFail || row.Verdict != report.Fail || !strings.Contains(got, reason)) {
			t.Errorf("%s: got %s, want %s", e.name, got, e.want)
		}
	}
}

func only(names ...string) []example {
	return slices.DeleteFunc(examples(), func(e example) bool { return !slices.Contains(names, e.name) })
}

func TestWarningsAreShownAndMerged(t *testing.T) {
	t.Parallel()
	p := examplesProject(t, "", only("shebang", "absent-parent"))
	const atLoad, atRun = "e2e/journeys/shebang.toml:3: the script runs in sh", "e2e/journeys/absent-parent.toml:4: json.itmes.0.secret is absent only"
	p.Run("check").Want(0, "warning: "+atLoad, "[ignored-shebang]")
	p.Run("check", "--strict").Want(2, atLoad)
	if out := p.Run("absent-parent").Want(0, atRun, "[absent-parent]"); strings.Contains(out.Stdout+out.Stderr, atLoad) {
		t.Errorf("a journey that did not run is warned of: %s", out)
	}
	for _, shard := range []string{"1", "2"} {
		p.Write(testkit.Files{shard + ".json": p.Run("matrix", "--json", "--shard", shard+"/2").Want(0).Stdout})
	}
	p.Run("report", "1.json", "2.json").Want(0, atLoad, atRun)
}

func TestStrictMakesAWarningAFailure(t *testing.T) {
	t.Parallel()
	p := examplesProject(t, "strict = true\n", only("shebang", "absent-parent", "allowed-by-the-journey"))
	p.Run("matrix").Want(2, "shebang.toml:3", "[ignored-shebang]")
	p.Write(testkit.Files{"journey.toml": "strict = true\nallow = ['ignored-shebang']\n" + product})
	out := p.Run("matrix", "--json").Want(1)
	if doc := out.Report(); doc.PassCount != 2 || !strings.Contains(out.Row("absent-parent").Reason, "strict refuses a warning") {
		t.Errorf("want only absent-parent to fail, from %s", out)
	}

	p.Write(testkit.Files{
		"e2e/checkpoints/c.toml": run("echo []", `expect = 'all(json, .ok)'`),
		"e2e/journeys/on-c.toml": "seed = 'c'\n" + run("true"),
	})
	p.Run("on-c").Want(1, "c.toml:1", "[always-true]")
	p.Write(testkit.Files{"e2e/journeys/on-c.toml": run("true", `allow = ["always-ture"]`)})
	p.Run("check").Want(2, `on-c.toml:3: there is no warning "always-ture" (did you mean "always-true"?)`)
}

func TestAnUnknownPlaceholderIsWarnedOfInTheOtboxDialect(t *testing.T) {
	t.Parallel()
	p := examplesProject(t, "dialect = 'otbox'\n", only("unknown-name-in-a-path", "unknown-name-in-a-text"))
	p.Run("check").Want(0, "{project_dir} is not a variable", "{api_token} is not a variable", "[unknown-placeholder]")
}

func TestAJourneyThatWouldNeverRunIsWarnedOf(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"journey.toml": product})
	p.Run("check").Want(0, "journey.toml:1: there is no journey", "[no-journeys]")
	stray := testkit.Files{"e2e/misplaced.toml": run("true"), "e2e/journeys/typo.tml": run("true"), "e2e/journeys/bare": run("true"), "e2e/journey/a.toml": run("true")}
	p.Write(stray)
	p.Write(testkit.Files{"e2e/journeys/a.toml": run("true"), "e2e/journeys/README.md": run("true"), "e2e/journeys/input.txt": "a", "e2e/ruff.toml": "a = 1"})
	for name := range stray {
		p.Run("check", "--strict").Want(2, name+":1: ", "[stray-file]")
		if err := os.Remove(filepath.Join(p.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	p.Run("check", "--strict").Want(0)
}

func TestATerminalHasNoStderrAndNoExitCodeYet(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	turns := `turns = [{ expect_regex = "oops" }]`
	p := examplesProject(t, "", []example{
		{name: "stderr", text: step("tmux", `run = "echo oops >&2"`, `wait_exit = true`, `expect = 'stderr == ""'`)},
		{name: "code", text: step("tmux", `run = "echo oops; sleep 600"`, turns, `settle = 0`, `expect = 'returncode == 0'`)},
	})
	p.Run("matrix").Want(1, "collects no stderr", "code.toml:1: the program in the terminal had not exited", "1 passed")
}

func TestTheExamplesAreStrict(t *testing.T) {
	t.Parallel()
	projects, err := filepath.Glob(filepath.Join(testkit.Root(t), "examples", "*", "journey.toml"))
	if err != nil || len(projects) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	p := testkit.New(t, nil)
	for _, path := range append(projects, filepath.Join(testkit.Root(t), "journey.toml")) {
		if !strings.Contains("\n"+p.Read(path), "\nstrict = true") {
			t.Errorf("%s lacks strict = true", path)
		}
		p.Run("-C", filepath.Dir(path), "check").Want(0)
	}
}
