package checks_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

const inBash = `shell = "bash"`

func TestAnExpectedFailureMustBeThatOfTheLastCommand(t *testing.T) {
	t.Parallel()
	const early, nonzero = "never-started", `expect_returncode = "nonzero"`
	const crash = `printf 'TypeError: invalid\n    at main (a.js:1:31)\n\nNode.js v20.1.0\n' >&2; false`
	checkExamples(t, []example{
		{"nonzero", early, script("cp missing a\nsh -c true", nonzero)},
		{"listed", early, script("cp missing a; sh -c true", `expect_returncode = 1`)},
		{"and-list", early, script("cd missing && sh -c true", nonzero)},
		{"handed-on", early, script("cd missing || exit 1\nsh -c true", nonzero)},
		{"refusal", early, script("cp missing a\nsh -c true", `refusal = "missing"`)},
		{"expected", early, script("false\nsh -c true", `expect = "returncode == 1"`)},
		{"asserted", early, script("false\nsh -c true", `id = "a"`) + assert("returncode", `step = "a"`, `equals = 1`)},
		{"no-script", early, script("sh missing.sh", nonzero)},
		{"no-input", early, script("sh -c true <missing", nonzero)},
		{"no-input-in-bash", early, script("sh -c true <missing", `shell = "bash"`, `refusal = "missing"`)},
		{"no-folder-for-output", early, script(`sh -c true >"$HOME/missing/out"`, nonzero)},
		{"no-script-in-argv", early, step("shell", `argv = ["sh", "missing.sh"]`, nonzero)},

		{"last", "pass", script("touch a\ncd . && sh -c 'exit 3'", `expect_returncode = 3`)},
		{"keeps-the-status", "pass", script("false && true\nsh -c \"exit $(($? + 2))\"", `expect_returncode = 3`)},
		{"only-a-report-follows", "pass", script("true\nsh -c false\necho went on", nonzero)},
		{"must-not-go-on", "pass", script("sh -c false\ntouch marker", nonzero)},
		{"script-is-gone", "pass", script("sh missing.sh", `refusal = "missing.sh"`)},
		{"own-exit", "pass", script("if true; then exit 3; fi\nsh -c true", nonzero)},
		{"any", "pass", script("false\nsh -c true", `expect_returncode = "any"`)},
		{"either", "pass", script("false\nsh -c true", `expect_returncode = [0, 1]`)},
		{"the-product-lacks-input", "pass", script("sh -c 'cat <missing.out' >out", nonzero)},
		{"missing-input", "pass", script("cat missing.sh", nonzero)},

		{"syntax-error-of-busybox", "fail: could not parse", script(`echo 'sh: syntax error: unexpected end of file' >&2; exit 2`, nonzero)},
		{"node-crash", "fail: stack trace", script(crash, nonzero)},
		{"coloured-crash", "fail: stack trace", script(`printf '\033[90m    at main (a.js:1:31)\033[39m\n\nNode.js v20.1.0\n'; false`, nonzero)},
		{"crash-after-a-prompt", "fail: stack trace", script(`printf 'Name? Traceback (most recent call last):\n  File "a"'; false`, nonzero)},
		{"crash-of-a-group", "fail: stack trace", script(`printf '  + Exception Group Traceback (most recent call last):\n  |   File "a"'; false`, nonzero)},
		{"logged-trace", "fail: stack trace", script(`printf 'ERROR Traceback (most recent call last):\nERROR   File "a"'; false`, nonzero)},
		{"caught-node-crash", "fail: stack trace", script(`printf 'TypeError: x is null\n    at main (a.js:1:31)\n'; false`, nonzero)},
		{"node-message", "pass", script(`printf 'TypeError: give a number\n    at config.yml:12\n'; false`, nonzero)},
		{"quoted-trace", "pass", script(`printf '    Traceback (most recent call last):\n      File "a"'; false`, nonzero)},
		{"node-crash-as-refusal", "unchecked-exit", script(crash, `refusal = "invalid"`)},
		{"node-crash-is-meant", "pass", script(crash, `refusal = "invalid"`, `expect_returncode = 1`)},
		{"node-version", "pass", script(`printf 'invalid\n\nNode.js v20.1.0\n'; false`, `refusal = "invalid"`)},
	})
}

func TestAProductThatItsInterpreterCannotFindHasNotFailed(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":        "strict = true\n[cli]\nargv = ['sh', '{repo_root}/app.sh']\n",
		"e2e/journeys/a.toml": "steps = [{ argv = ['pp.sh'], expect_returncode = 'nonzero' }]",
	})
	p.Run("a").Want(1, "never-started", "correct argv under [cli]")
	p.Write(testkit.Files{"app.sh": `sh "$1"`})
	p.Run("a").Want(0)

	p.Write(testkit.Files{"journey.toml": "strict = true\n[cli]\nargv = ['{repo_root}/launcher']\n", "launcher": "#!/bin/sh\nexec sh lost.sh"})
	p.Run("a").Want(1, "never-started", "launcher")
	p.Write(testkit.Files{"launcher": "#!/bin/sh\nexec sh \"$1\""})
	p.Run("a").Want(0)
}

func TestAnErrorIsNotTakenForAnAnswer(t *testing.T) {
	t.Parallel()
	const blind = "could-not-look"
	checkExamples(t, []example{
		{"cmp", blind, script("echo a >a\n! cmp -s a b")},
		{"silenced", blind, script("! grep secret missing 2>/dev/null")},
		{"pattern", blind, script("echo a >f; ! grep -E 'a(' f")},
		{"if", blind, script("if grep -qs a missing; then echo found; exit 1; fi")},
		{"one-round", blind, script("touch b; for f in a b; do ! grep -qs x $f || exit 1; done")},
		{"no-number", blind, script(`X=abc; if [ "$X" -gt 5 ]; then exit 1; fi`)},
		{"no-number-in-bash", blind, script(`X=; ! test "$X" -gt 5`, inBash)},
		{"word-as-zero", blind, script(`x=abc; [[ $x -eq 0 ]]`, inBash)},
		{"input", blind, script("! grep secret <missing")},
		{"input-in-bash", blind, script("! grep secret <missing", inBash)},
		{"listing", blind, script(`test -z "$(ls missing)"`)},
		{"counted", blind, script(`test "$(sed -n /x/p missing | wc -l)" -eq 0`)},
		{"not-executable", blind, script("echo x >p; ! ./p")},
		{"no-script", blind, script("! sh missing.sh")},
		{"last-line", blind, script(`printf bad >f; while read l; do test "$l" = good; done <f`)},

		{"differs", "pass", script("echo a >a; echo b >b\n! cmp -s a b || exit 1\n! grep -q b <<E\na\nE")},
		{"found", "fail: returncode 1", script("echo a >a\n! grep -q a a")},
		{"is-absent", "pass", script("! ls missing")},
		{"empty-glob", "pass", script(`test -z "$(ls *.tmp)"`)},
		{"optional", "pass", script("if grep -qs a g; then echo a; fi\ngrep -q a f || echo a >>f")},
		{"polls", "pass", script(`until grep -q a f && [ "$(cat f)" != b ]; do echo a >f; done`)},
		{"no-log-yet", "pass", script("for n in 1 2; do if grep -qs fatal log; then exit 1; fi; break; done")},
		{"status-is-read", "pass", script("set +e; cat missing; test $? = 1")},
		{"number", "pass", script(`x=$(echo ' 0'); [[ $x -eq 0 ]] || exit 1`, inBash)},
		{"whole-lines", "pass", script("echo a b >f; while IFS=' ' read -r x y; do echo $y; done <f; echo $?", `expect = 'stdout == "b\n0\n"'`)},
	})
}

func TestAFailureInsideACommandIsWarnedOf(t *testing.T) {
	t.Parallel()
	const lost = "ignored-failure"
	checkExamples(t, []example{
		{"argument", lost, script(`test -z "$(sh -c 'exit 3')"`)},
		{"list", lost, script("for f in $(sh -c false); do test -f \"$f\"; done")},
		{"as-files", lost, script("diff <(sh -c false) <(sh -c false)", inBash)},
		{"function", lost, script("f() { false; echo x; }\nf || exit 1")},
		{"required-by-if", lost, script("f() { false; echo x; }\nif ! f; then exit 1; fi")},
		{"subshell", lost, script("(false; echo x) || exit 1")},
		{"substitution", lost, script("x=$(sh -c false; echo a)", inBash)},
		{"found-in-a-pipe", lost, script("! (echo secret; exit 3) | grep -q secret", inBash)},
		{"found-in-a-condition", lost, script("if yes | grep -q y; then exit 1; fi", inBash)},
		{"find", lost, script(`touch a; find . -name a -exec grep -q z {} \;`)},

		{"no-match", "pass", script(`test -z "$(grep x /dev/null)$(command -v missing)"; echo "$(yes | head -1)"`, inBash)},
		{"message", "pass", script(`test "$(sh -c 'echo no; exit 1')" = no; echo "$(sh -c 'exit 1' 2>&1)$(false || true)"`)},
		{"status-is-read", "pass", script(`x=$(sh -c false; echo $?); test "$x" = 1`, inBash)},
		{"message-is-searched", "pass", script(`no=no; [[ $(sh -c 'echo no; false') =~ no ]]; test "$(sh -c 'echo no; false')" = "$no"`, inBash)},
		{"reader-leaves", "pass", script(`echo "$(sh -c 'trap "" PIPE; yes' | head -1)"`, inBash)},
		{"function-is-asked", "pass", script("f() { false; false; }\nif f; then echo x; fi; ! f")},
		{"function-counts", "pass", script("f() { n=$(grep -c x /dev/null); test $n = 0; }\nf || exit 1")},
		{"function-may-fail", "pass", script("f() { false; echo x; }\nf || true")},
		{"function-still-stops", "fail: returncode 1", script("f() { test -e a; echo x; }\ntouch a; f || exit 2; rm a; f")},
		{"same-files", "pass", script("diff <(echo a | cat) <(sh -c 'echo a')", inBash)},
		{"not-found-in-a-pipe", "pass", script("! echo a|grep -q b", inBash)},
		{"find-selects", "pass", script(`touch a; find . -name a -exec grep -q z {} \; -print`)},
	})
}

func TestAShellTestMustBeAbleToFail(t *testing.T) {
	t.Parallel()
	checkExamples(t, []example{
		{"both-unset", "missing-reference", script(`test "$GOT" = "$WANT"`)},
		{"both-unset-in-bash", "missing-reference", script(`[[ $a == $b ]]`, inBash)},
		{"misspelt", "missing-reference", script(`errors=x; [ -z "$erors" ]`)},
		{"journeys-variable", "missing-reference", "vars = { want = 'b' }\n" + script(`echo a >f; grep -q "$want" f`)},
		{"capitals-in-a-search", "missing-reference", script(`echo a | grep -q "$ID"`)},
		{"guarded", "pass", script(`if [ -n "${EXTRA:-}" ]; then grep -q "$EXTRA" f; fi`)},
		{"negation-after-or", "ignored-failure", script("false || ! true\ntrue")},
		{"may-be-unset", "pass", script(`echo a >f; grep -q "a${want-}" f; cat f "f$SUFFIX"; echo "$http_proxy"; sh -c 'cat f $other'`)},
		{"no-quotes", "always-true", script(`X=; test -n $X`)},
		{"no-blanks", "always-true", script(`X=a; [ "$X"=b ]`)},
		{"heredoc", "never-runs", script("cat >f <<EOF\nx\n  EOF\ngrep -q z f")},

		{"set", "pass", script(`for a in x; do read -r b <<E; test "$a" = "$b"; done`+"\nx\nE\n"+`test "$c" = "$PWD$d" || test "$c" != "$HOME"`, `env = { c = "y" }`)},
		{"is-unset", "pass", script(`test -z "$TOKEN"; [ "$CI" != true ]; test "${A-}" = "${B-}"`)},
		{"of-the-environment", "pass", script(`token=a; test -z "$TOKEN"; if [ "$UNSET" = "$token" ]; then echo a; fi`)},
		{"sourced", "pass", script(`echo A=1 B=1 | tr AB ab >f; . ./f; test "$a" = "$b"`)},
		{"quoted", "fail: returncode 1", script(`X=; [[ -n $X ]] || test -n "$X"`, inBash)},
		{"heredoc-with-tabs", "pass", script("cat >f <<-EOF\n\tx\n\tEOF\ngrep -q x f")},
	})
}

func TestACallThatRanCannotSeeIsWarnedOf(t *testing.T) {
	t.Parallel()
	never := func(program, where string) string {
		text := step("stub", `program = "`+program+`"`) + run("git push --force || true") + assert("ran", `program = "`+program+`"`, `times = 0`)
		return text + strings.Repeat("where = '"+where+"'\n", min(1, len(where)))
	}
	checkExamples(t, []example{
		{"name-in-a-list", "never-equal", never("git", `argv == ["git", "push", "--force"]`)},
		{"name-in-a-line", "never-equal", never("git", `join(argv, " ") contains "git push"`)},
		{"name-as-a-member", "never-equal", never("git", `"git" in argv`)},
		{"relative-cwd", "never-equal", never("git", `cwd == "."`)},
		{"slash", "never-equal", never("git", `cwd == project + "/"`)},
		{"bare-path", "never-equal", never("git", `path == "git"`)},
		{"swapped-letters", "could-not-look", never("sotr", "")},

		{"other-call", "pass", never("git", `argv[0] != "push" || len(argv) == 3 || "pull" in argv`)},
		{"other-folder", "pass", never("git", `cwd != project || cwd startsWith project + "/" || !(cwd startsWith "/")`)},
		{"also-a-builtin", "pass", never("kill", "")},
		{"not-installed", "pass", never("sorts", "")},
		{"matches", "fail: git ran once", never("git", `argv == ["push", "--force"] && cwd == project`)},
	})
}
