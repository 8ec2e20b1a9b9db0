package checks_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// In these projects the product is sh -c.

func TestAFailureThatAShellThrowsAwayIsWarnedOf(t *testing.T) {
	t.Parallel()
	const bash, lost = `shell = "bash"`, "ignored-failure"
	checkExamples(t, []example{
		{"export", lost, script("export A=$(sh -c false)")},
		{"readonly", lost, script("true\nreadonly A=\"x$(sh -c false)\"")},
		{"local", lost, script("f() { local a=$(echo a; sh -c 'exit 2'); }\nf")},
		{"declare", lost, script("declare a=$(sh -c false)", bash)},
		{"export-works", "pass", script("export A=$(echo a) B=$(false || true) C=`echo c`\necho $A$B$C", `expect = 'stdout == "ac\n"'`)},
		{"export-of-a-file", "pass", script("echo a >f; export A=$(<f); test $A = a", bash)},
		{"other-programs-answer", "pass", script("f() { local n=$(grep -c x /dev/null); }; f; export A=$(command -v missing) B=$(tty)")},
		{"assignment", "fail: returncode 1", script("A=$(false)\nexport A")},

		{"race", "pass", script("for n in 1 2; do sh -c 'mkdir lock' & done; wait")},

		{"pipe", lost, script("sh -c 'exit 3' | cat")},
		{"pipe-after-env", lost, script("env A=1 sh -c 'exit 3' | cat")},
		{"pipe-after-command", lost, script("command sh -c 'exit 3' | cat")},
		{"pipe-from-a-subshell", lost, script("(cd /; sh -c 'exit 3') | cat")},
		{"pipe-into-a-loop", lost, script("sh -c 'echo a; exit 3' | while read -r x; do test $x = a; done")},
		{"loop-leaves", "pass", script("sh -c yes | while read -r x; do break; done")},
		{"output-after-cd", lost, script(`test -z "$(cd . && sh -c 'exit 3')"`)},
		{"pipe-after-cd", lost, script("(cd . && sh -c 'exit 3') | cat")},
		{"pipe-from-a-loop", lost, script("for n in 1 2; do { sh -c 'exit 3'; }; done | sort")},
		{"pipe-from-a-group-that-asks", "pass", script("{ ! sh -c false; sh -c false || echo no; sh -c 'echo a'; } | cat; (sh -c false) 2>&1 | cat")},
		{"pipe-from-a-group-that-expects-it", "pass", script("(exec 2>&1; sh -c false) | cat; (trap 'echo $?' EXIT; sh -c false) | cat\n{ sh -c false; true; } | cat || exit 1")},
		{"long-pipe", lost, script("n=$(echo a | A=1 '/bin/sh' -c 'exit 3' | sort | wc -l)")},
		{"negated-pipe", lost, script("! sh -c 'exit 3' | grep -q secret")},
		{"negated-pipe-in-bash", lost, script("! sh -c 'exit 3' | grep -q secret", bash)},
		{"negated-pipe-finds", "fail: returncode 1", script("! sh -c 'echo secret' | grep -q secret")},
		{"pipe-works", "pass", script("sh -c cat <<E | tr a b\na\nE\nsh -c 'echo c' \\\n | cat", `expect = 'stdout == "b\nc\n" && stderr == ""'`)},
		{"reader-leaves", "pass", script("yes | head -1\nsh -c yes | cat | head -1\nsh -c yes | grep -q y")},
		{"error-is-read", "pass", script("sh -c 'echo no >&2; exit 1' 2>&1 | cat")},
		{"pipe-may-fail", "pass", script("sh -c false | cat || true")},
		{"other-program", "pass", script("grep x /dev/null | wc -l")},
		{"readers-in-a-row", lost, script("sh -c 'echo a; exit 2' | tee log | gzip | gunzip | sed s/a/b/ | awk '{print}' | grep b")},
		{"reader-before-one-that-leaves", lost, script("sh -c 'echo a; exit 1' | sort | head -1")},
		{"no-broken-pipe", lost, script("sh -c 'echo a; exit 3' | grep -q a")},
		{"broken-pipe", "pass", script("sh -c 'echo a; echo BrokenPipeError >&2; exit 120' | head -1; sh -c 'echo a; exit 1' | sed 1q")},
		{"by-a-variable", lost, script("P=/bin/sh\n\"$P\" -c false | sort")},
		{"by-a-function", lost, script("f() { sh -c false; }\nf | sort")},
		{"function-may-fail-too", "pass", script("f() { sh -c false; }\nf | sort; f || true")},
		{"under-timeout", lost, script("timeout -k 1 9 sh -c false | sort")},
		{"wrapper-with-options", lost, script("timeout -s KILL 9 env -u A sh -c false | sort")},
		{"under-xargs", lost, script("echo false | xargs -I {} sh -c {} | sort")},
		{"an-argument-of-another", "pass", script("timeout 9 grep sh /dev/null | sort")},
		{"search-breaks-down", "could-not-look", script("diff <(grep -E 'a(' /dev/null) <(grep a /dev/null)", bash)},
		{"search-of-optional-files", "pass", script("grep -s a missing | sort; grep a *.log | sort; yes | grep y | od -N4")},
		{"search-finds-nothing", "pass", script("grep a /dev/null | sort; echo a >f; diff f /dev/null | cat")},
		{"both-streams-in-sh", lost, script("false &>/dev/null")},
		{"both-streams-in-bash", "pass", script("true &>/dev/null", bash)},
		{"arithmetic-in-sh", "could-not-look", script("n=5\nif (( n > 3 )); then exit 1; fi")},
		{"expansion-in-sh", "pass", script("n=$((1 + 2)); test $n = 3")},
		{"wrapper-fails", "fail: returncode 125", script("timeout sh -c true", `expect_returncode = "nonzero"`)},
		{"bad-arithmetic", "could-not-look", script("n=3.5\nif (( n > 3 )); then exit 1; fi", bash)},
		{"timeout-is-meant", "pass", script("timeout 0.01 sh -c 'exec sleep 9' | sort")},
		{"function-in-an-assignment", lost, script("f() { sh -c false; echo id; }\nx=$(f)", bash)},
		{"loop-in-an-assignment", lost, script("x=$(for n in 1 0; do sh -c \"exit $n\"; done)", bash)},
		{"caller-goes-on", lost, script("f() { sh -c false || return 1; }\nx=$(f; echo id)", bash)},
		{"only-a-subshell-gives-up", lost, script("x=$( (sh -c false || exit 1); echo id)", bash)},
		{"false-is-no-end", lost, script("x=$(sh -c false || false; echo id)", bash)},
		{"function-gives-up", "pass", script("f() { sh -c false || return 1; echo id; }\nif x=$(f); then exit 1; fi", bash)},
		{"function-ends-in-it", "pass", script("f() { echo id; sh -c false; }\nif x=$(f); then exit 1; fi", bash)},
		{"first-of-two", lost, script(`x="$(sh -c 'exit 2')-$(echo a)"`)},
		{"last-of-two", "pass", script(`if x="$(echo a)-$(sh -c false)"; then exit 1; fi`)},
		{"in-a-branch", lost, script("if true; then sh -c false; fi | sort")},
		{"in-backquotes", lost, script("echo \"`sh -c false`\"")},
		{"in-a-here-document", lost, script("cat <<E\n$(sh -c false)\nE")},
		{"in-a-here-string", lost, script(`read x <<<"$(sh -c false)"`, bash)},
		{"into-a-loop", lost, script("while read -r x; do :; done < <(sh -c false)", bash)},
		{"not-empty", lost, script(`test -n "$(sh -c 'echo no; exit 2')"`)},
		{"finding", "pass", script(`sh -c 'echo E501; false' | grep E501; test -n "$(sh -c 'echo a; false')"`)},
		{"usage-error-of-git", lost, script("! sh -c 'exit 129' | grep -q secret")},
		{"piped-in-an-argument", lost, script(`export A="$(sh -c false | sort)"`, bash)},

		{"crash-as-a-no", lost, script("! sh -c 'exit 139'")},
		{"crash-in-a-condition", lost, script("if sh -c 'exit 134'; then exit 1; fi")},
		{"crash-with-its-errors", lost, script("sh -c 'exit 139' 2>&1 | cat")},
		{"trace-as-a-no", lost, script(`! sh -c 'echo "Traceback (most recent call last):" >&2; false'`)},
		{"hang-as-a-no", lost, script("! timeout 0.01 sh -c 'exec sleep 9'")},
		{"hang-as-a-failure", "fail: timeout ended", script("timeout 0.01 sh -c 'exec sleep 9'", `expect_returncode = "nonzero"`)},
		{"own-timeout", "pass", script("sh -c 'exit 124' --timeout 1", `expect_returncode = "nonzero"`)},
		{"no", "pass", script("if sh -c 'exit 3'; then exit 1; fi; ! sh -c false")},
		{"crash-is-accepted", "pass", script("sh -c 'exit 139' || true")},

		{"polling", "pass", script("until test \"$(sh -c 'cat f' | wc -l)\" -eq 1; do echo >f; done")},
	})
}

func TestAStrictProjectWatchesAScriptThatOutlivesItsStep(t *testing.T) {
	t.Parallel()
	const lost = "ignored-failure"
	piped := func(end string) string {
		return serve("sh -c 'echo up; "+end+"' | tee log", `ready_log = "up"`) + actOn("wait", "expect_returncode = 0")
	}
	checkStrictExamples(t, []example{
		{"pipe-in-a-service", lost, piped("exit 3")},
		{"pipe-in-a-service-works", "pass", piped("true")},
		{"pipe-in-a-terminal", lost, step("terminal", `run = "sh -c 'exit 3' | cat"`, "wait_exit = true")},
		{"killed", "pass", piped("exit 137")},
	})
}

func TestACheckThatLooksPastItsSubjectIsWarnedOf(t *testing.T) {
	t.Parallel()
	const axes = "matrix = { v = ['a'], n = [1, 2] }\n"
	const partial = "declared = [{ support = 'partial', fails_at = 'a', reason = 'known' }]\n"
	declared := func(source string) string { return partial + run("echo {}", `id = "a"`, "expect = '"+source+"'") }
	made := func(source string) string { return run("mkdir build; touch build/a f", "expect = '"+source+"'") }
	talk := func(keys ...string) string {
		return step("service", `id = "s"`, `run = "cat"`) + step("socket", append(keys, `address = "service:s"`, `send = "text"`)...)
	}
	const reply = `replies = [{ when = 'line == "ping"', send = "pong" }]`
	narrow := func(keys ...string) string {
		return step("terminal", append(keys, `run = "echo 'it is an error'"`, `cols = 11`, `wait_exit = true`)...)
	}
	checkExamples(t, []example{
		{"step-never-runs", "never-runs", axes + run("true") + run("false", `if = 'v == "b" || n > 2'`)},
		{"assertion-never-runs", "never-runs", axes + run("true") + assert("path_exists", `path = "a"`, `if = 'v == "b" && stdout == ""'`)},
		{"runs-in-one-row", "pass", axes + run("true") + run("true", `if = 'v == "a" && n == 2'`)},
		{"axis-is-saved", "pass", axes + run("true", `save = { v = '"b"' }`) + run("true", `if = 'v == "b"'`)},
		{"switched-off", "pass", "vars = { full = false }\n" + run("true") + run("false", `if = 'full'`)},

		{"declared-wrong-type", "never-started", declared(`stdout > 1`)},
		{"declared-in-an-assertion", "never-started", partial + run("true", `id = "a"`) + assert("expr", `expr = 'stdout'`)},
		{"declared-sum", "never-started", declared(`stdout + 1 == 2`)},
		{"declared-false", "pass", declared(`stdout == "a"`)},
		{"declared-no-member", "pass", declared(`json.a == 1`)},
		{"declared-no-file", "pass", declared(`read("a") == "a"`)},
		{"declared-no-number", "pass", declared(`int(trim(stdout)) == 1`)},
		{"declared-no-match", "pass", declared(`int(capture("a(.)", stdout)) == 1`)},

		{"misspelt-folder", "absent-parent", made(`len(glob("biuld/x/*")) == 0`)},
		{"folder-never-made", "pass", made(`len(glob("cache/*")) == 0 && len(glob("build/*.tmp")) == 0`)},
		{"detour", "fail: exists", made(`exists("f")`) + assert("path_not_exists", `path = "{project}/no/../f"`)},
		{"relative-detour", "fail: exists", made(`exists("f")`) + assert("path_not_exists", `path = "no/../f"`)},
		{"detour-to-nothing", "pass", made(`!exists(project + "/no/../g")`)},

		{"empty-capture", "always-true", made(`capture("(x*)", stdout) != nil`)},
		{"optional-capture", "pass", run("echo x", `expect = 'capture("(x)?", stdout) != nil'`)},

		{"golden-itself", "always-true", run("true") + assert("golden", `file = "one"`, `path = "{catalogue}/golden/one"`)},
		{"golden-reads-itself", "always-true", run("true") + assert("golden", `file = "one"`, `expr = 'read(catalogue + "/golden/one")'`)},
		{"golden-of-the-box", "pass", run("mkdir golden; echo one >golden/one") + assert("golden", `file = "one"`, `path = "{project}/golden/one"`)},

		{"only-replies", "unused-route", talk(reply, `quiet = 0.01`)},
		{"spare-reply", "pass", talk(reply, `await = 'line == "text"'`)},
		{"never-json", "no-events", talk(`await = "true"`, `never = 'event?.a != nil'`)},

		{"wrapped", "wrapped-text", narrow(`expect = 'screen not contains "error"'`)},
		{"wrapped-earlier", "wrapped-text", narrow(`id = "t"`) + run("true", `expect = '!(steps.t.screen matches "err.r")'`)},
		{"wrapped-other-text", "pass", narrow(`expect = 'screen not contains "panic" && screen contains "er\nror"'`)},
	})
}

func TestAStrictProjectRefusesAnEffectThatShowsByItself(t *testing.T) {
	t.Parallel()
	effect := func(read, more string) string {
		return run("echo a >f", "effects = [{ read = { type = 'shell', run = '"+read+"' }"+more+" }]")
	}
	const counts, grows = "echo >>log; wc -l <log", `, after = 'stdout != before.stdout'`
	list := []example{
		{"changes", "always-true", effect(counts, "")},
		{"grows", "always-true", effect(counts, grows)},
		{"steady", "pass", effect("cat f", "")},
		{"steady-part", "pass", effect(counts+" >&2; cat f", grows)},
		{"allowed", "pass", "allow = ['always-true']\n" + effect(counts, "") + assert("expr", `expr = 'read("log") == "\n\n"'`)},
	}
	checkStrictExamples(t, list)
}

// checkStrictExamples runs examples under strict, where want is "pass" or a part of the reason.
func checkStrictExamples(t *testing.T, list []example) {
	t.Helper()
	out := examplesProject(t, "strict = true\n", list).Run("matrix", "--json", "--keep", "never").Want(1)
	for _, e := range list {
		if reason := out.Row(e.name).Reason; (reason == "") != (e.want == "pass") || reason != "" && !strings.Contains(reason, e.want) {
			t.Errorf("%s: got %q, want %s", e.name, reason, e.want)
		}
	}
}

func TestAnAssertionOnALabsStepMustSayWhereItLooks(t *testing.T) {
	t.Parallel()
	journey := step("lab", `lab = "b"`, `action = "up"`) + run("touch f", `id = "a"`, `on = "b"`) + assert("expr", `step = "a"`, `expr = '!exists("f")'`)
	p := examplesProject(t, "", []example{{name: "a", text: journey}})
	p.Run("check").Want(0, "[misplaced-assertion]", `add on = "b"`)
	p.Write(testkit.Files{"e2e/journeys/a.toml": journey + `on = "b"`})
	p.Run("check", "--strict").Want(0)
}

func TestTheReturnCodeOfAPtyRunnerDoesNotPassForTheProgramsOwn(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	exits := func(code string, keys ...string) string {
		return step("pty_runner", `session = "s"`, `run = "echo a; exit `+code+`"`, `wait_exit = true`, `expect_returncode = `+code) +
			step("pty_runner", append(keys, `session = "s"`, `turns = [{ expect = 'screen contains "a"' }]`)...)
	}
	checkExamples(t, []example{
		{"asserted", "unchecked-exit", exits("3") + assert("returncode", `equals = 0`)},
		{"listed", "unchecked-exit", exits("3", `expect_returncode = 0`)},
		{"success", "pass", exits("0", `expect = 'returncode == 0'`)},
		{"waited-for", "fail: returncode 3", exits("3", `wait_exit = true`)},
	})
}
