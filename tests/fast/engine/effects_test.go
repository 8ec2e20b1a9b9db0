package engine_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func withEffect(step, read, keys string) string {
	return "setup = [{argv = ['echo old >f']}]\n[[steps]]\n" + step + "\n[[steps.effects]]\nread = {type = 'shell', run = '" + read + "'}\n" + keys + "\n"
}

func TestEffectsAndRefusals(t *testing.T) {
	t.Parallel()
	const (
		write  = `argv = ["echo new >f"]`
		idle   = `argv = ["echo ok"]`
		refuse = "refusal = 'DENIED'\n"
	)
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct})
	runCases(t, p, []journeyCase{
		{"changes", "pass", `"before":"old\n","after":"new\n"`, withEffect(write, "cat f", "")},
		{"does-not-change", "fail", "has not changed", withEffect(idle, "cat f", "")},
		{"after", "pass", "", withEffect(write, "cat f", `before = 'stdout == "old\n"'`+"\n"+`after = 'stdout == "new\n" && before.stdout != stdout'`)},
		{"before-fails", "fail", "before the step", withEffect(write, "cat f", `before = 'stdout == ""'`)},
		{"after-fails", "fail", "after the step", withEffect(write, "cat f", `after = 'stdout == "other"'`)},
		{"after-held-already", "fail", "proves nothing", withEffect(write, "cat f", `after = 'stdout != ""'`)},
		{"after-held-with-what-is-saved", "fail", "proves nothing", withEffect(`argv = ["echo old"]`+"\nsave = {said = 'stdout'}", "cat f", "after = 'stdout == said'")},
		{"a-file-appears", "pass", "", withEffect(`argv = ["echo x >g"]`, "cat g", "")},
		{"a-broken-read-is-no-change", "fail", "did not work", withEffect(`argv = ["rm f"]`, "cat f", "")},
		{"a-code-is-read", "pass", "", withEffect(`argv = ["rm f"]`, "test -e f", "after = 'returncode == 1'")},
		{"two-broken-reads-are-not-unchanged", "fail", "did not work", withEffect(idle, "cat typo", "unchanged = true")},
		{"unchanged", "pass", "", withEffect(idle, "cat f", "unchanged = true")},
		{"unchanged-fails", "fail", "has changed", withEffect(write, "cat f", "unchanged = true")},
		{"unchanged-on-stderr", "fail", "has changed", withEffect(write, "cat f >&2", "unchanged = true")},
		{"a-pipeline-lacks-its-program", "fail", "a program is missing", withEffect(write, "no-such-program f | sort", "unchanged = true")},
		{"refuses-but-writes-runtime-state", "fail", "created run/x", "[[steps]]\n" + refuse + `argv = ["echo DENIED; touch $XDG_RUNTIME_DIR/x; exit 1"]`},
		{"within", "pass", "", withEffect(`argv = ["(until test -e go; do sleep 0.02; done; echo new >f) &"]`, "cat f; test -e seen && touch go; touch seen", "within = 100")},
		{"within-ends", "fail", "has not changed", withEffect(idle, "cat f", "within = 0.2")},
		{"a-read-takes-its-steps-timeout", "fail", "timed out after 300ms", withEffect(idle+"\ntimeout = 0.3", "sleep 600", "")},
		{"restored", "pass", `"restored":"old\n"`, withEffect(write, "cat f", "restored = true\n[[cleanup]]\nargv = ['echo old >f']")},
		{"not-restored", "fail", `"restored":"new\n"`, withEffect(write, "cat f", "restored = true")},
		{"refuses", "asserted-refusal", "", withEffect(refuse+`argv = ["echo DENIED >&2; touch log; exit 2"]`, "cat f", "")},
		{"refuses-but-acts", "fail", "has changed", withEffect(refuse+`argv = ["echo DENIED; echo new >f; exit 2"]`, "cat f", "")},
		{"refuses-cleanly", "asserted-refusal", "", "[[steps]]\n" + refuse + `argv = ["echo DENIED; exit 1"]`},
		{"refuses-but-writes", "fail", "created home/x", "[[steps]]\n" + refuse + `argv = ["echo DENIED; touch ~/x; exit 1"]`},
		{"refuses-but-hides-a-write", "fail", "modified project/f", "setup = [{argv = ['echo a >f; cp -p f g']}]\n[[steps]]\n" + refuse + `argv = ["echo DENIED; echo b >f; touch -r g f; exit 1"]`},
		{"does-not-refuse", "fail", "did not refuse", "[[steps]]\n" + refuse + `argv = ["echo DENIED"]`},
		{"fails-for-another-reason", "fail", "lacks", "[[steps]]\n" + refuse + `argv = ["exit 1"]`},
		{"a-crash-is-no-refusal", "fail", "signal 11", "[[steps]]\n" + refuse + `argv = ["echo DENIED; kill -SEGV $$"]`},
		{"an-empty-refusal", "error", "is empty", "vars = {why = ''}\nsteps = [{argv = ['true'], refusal = '{why}'}]"},
		{"hangs-is-no-refusal", "fail", "timed out", "[[steps]]\ntimeout = 0.3\n" + refuse + `argv = ["echo DENIED; sleep 600"]`},
	})
	p.WantNothingLeft()
}

func TestLyingActionsIsGreenOnlyWhenEveryLieIsCaught(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":             shellProduct,
		"e2e/journeys/sound.toml":  withEffect(`argv = ["echo new >f"]`, "cat f", ""),
		"e2e/journeys/fooled.toml": withEffect(`argv = ["echo new >f"]`, "date +%N", ""),
		"e2e/journeys/plain.toml":  `steps = [{argv = ["true"]}]`,
		"e2e/journeys/early.toml":  "[[steps]]\nargv = ['false']\n[[steps]]\nargv = ['touch f']\neffects = [{read = {type = 'shell', run = 'ls'}}]",
	})
	p.Run("sound", "fooled", "plain").Want(0)
	if row := p.Run("sound", "plain", "--lying-actions", "--json").Want(0).Row("sound"); !row.Lied || row.Verdict != "FAIL" {
		t.Errorf("got %s", asText(t, row))
	}
	p.Run("sound", "fooled", "--lying-actions").Want(1, "still passed")
	p.Run("sound", "early", "--lying-actions", "--keep=never").Want(1, "another reason")
	p.Run("plain", "--lying-actions").Want(1, "no row was lied to")
	p.Run("matrix", "--failed").Want(0, "no rows")
	p.WantNothingLeft()
}

func TestARowThatLeftOutsideStateChangedIsNotRunAgain(t *testing.T) {
	t.Parallel()
	// The first try of each fails, and only one cleans up.
	journey := func(name, cleanup string) string {
		return strings.ReplaceAll(`reruns = 1
cleanup = [{ type = "shell", run = "`+cleanup+`" }]
[[steps]]
type = "shell"
run = "echo x >>{repo_root}/NAME.tries; touch {repo_root}/NAME/made; cp {repo_root}/NAME.tries {repo_root}/NAME/tries"
effects = [{ read = { type = "shell", run = "ls {repo_root}/NAME" }, restored = true }]
[[steps]]
type = "shell"
run = "test $(wc -l <{repo_root}/NAME.tries) = 2"
`, "NAME", name)
	}
	p := testkit.New(t, testkit.Files{
		"leaks/.keep": "", "e2e/journeys/leaks.toml": journey("leaks", "rm {repo_root}/NAME/tries"),
		"flaky/.keep": "", "e2e/journeys/flaky.toml": journey("flaky", "rm {repo_root}/NAME/*"),
	})
	p.Run("leaks", "--keep=never").Want(1, "it was not run again")
	p.Run("flaky", "--keep=never").Want(0, "1 passed (1 flaky)")
}
