package challenge_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

const (
	caught     = "cli-0:caught silent:caught"
	onlySilent = "silent:caught"
	exempt     = "challenge = false\nreason = 'only a log'\n"
)

func TestSoundJourneysAreNotNamedAndTheRestAreListed(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	ran := filepath.Join(t.TempDir(), "ran")
	const repository = "git init -q; echo a >f; git add f; touch -d 2001-01-01 f"
	cases := []journeyCase{
		{"reads-the-file", caught, "", sound},
		{"has-an-effect", caught, "has not changed", "[[steps]]\nargv = ['touch f']\neffects = [{read = {type = 'shell', run = 'ls'}}]"},
		{"acts-where-only-an-effect-sees", caught, "", "[[steps]]\nargv = ['touch {tmp}/f']\neffects = [{read = {type = 'shell', run = 'ls {tmp}'}}]"},
		{"asks-the-product-again", caught, "", "steps = [{argv = ['echo x >f']}, {argv = ['cat f'], expect = 'trim(stdout) == \"x\"'}]"},
		{"only-reads", onlySilent, "", "steps = [{argv = ['echo hi'], expect = 'stdout != \"\"'}]"},
		{"changes-nothing-on-purpose", onlySilent, "", "[[steps]]\nargv = ['echo hi']\nexpect = 'stdout != \"\"'\neffects = [{read = {type = 'shell', run = 'ls'}, unchanged = true}]"},
		{"refuses", onlySilent, "did not refuse", "[[steps]]\nargv = ['touch ~/log; echo NO; exit 1']\nrefusal = 'NO'\neffects = [{read = {type = 'shell', run = 'ls'}}]"},
		{"fills-caches", onlySilent, "", believes(":", "mkdir -p $XDG_CACHE_HOME/x src/__pycache__; touch $TMPDIR/a $XDG_RUNTIME_DIR/lock $XDG_CACHE_HOME/x/b src/__pycache__/c")},
		{"fills-a-moved-cache", onlySilent, "", "env.XDG_CACHE_HOME = '{home}/c'\n" + believes(":", "mkdir ~/c; touch ~/c/b")},
		{"refreshes-the-index", onlySilent, "", believes(repository, "cp .git/index $TMPDIR; git status; cmp -s .git/index $TMPDIR/index && exit 1")},
		{"stages-a-file", "act:caught silent:caught", "", believes(repository, "git rm -q --cached f") + "[[steps]]\ntype = 'shell'\nrun = 'test -z \"$(git ls-files)\"'"},
		{"needs-its-checkpoint-setup-and-cleanup", caught, "", "seed = 'c'\nsetup = [{argv = ['mv seeded set'], expect = 'exists(\"set\")'}]\n" +
			"cleanup = [{argv = ['rm set'], expect = '!exists(\"set\")'}]\n" + sound},
		{"exempts-a-step", "cli-1:caught silent:caught", `"step":"cli-0","file":"e2e/journeys/exempts-a-step.toml","line":1,"reason":"only a log"`,
			"[[steps]]\nargv = ['touch log']\n" + exempt + sound},
		{"exempts-a-flow", "cli-1:caught silent:caught", "only a log", "[[steps]]\ntype = 'flow'\nname = 'log'\n" + exempt + sound},
		{"retries-a-flow", "flow-0/cli-0:caught silent:caught", "", "[[steps]]\ntype = 'flow'\nname = 'log'\nexpect = 'len(read(\"log\")) == 3'\nretry = {within = 100, every = 0.01}"},
		{"is-partly-declared", caught + " | not-scored", "declared to fail", "matrix.n = [1, 2]\ndeclared = [{when = 'n == 2', support = 'partial', fails_at = 'last'}]\n" +
			sound + "[[steps]]\nid = 'last'\ntype = 'shell'\nrun = 'test {n} = 1'"},

		{"exempts-all", "not-scored", "no cli step that is not exempt", weak + exempt},
		{"has-no-cli-step", "not-scored", "no cli step", "setup = [{argv = ['true']}]\nsteps = [{type = 'shell', run = 'true'}]"},
		{"skips-its-cli-step", "not-scored", "no cli step ran", "steps = [{argv = ['true'], if = 'false'}, {type = 'shell', run = 'true'}]"},
		{"fails-honestly", "not-scored", `"rerun":"journey fails-honestly"`, "steps = [{argv = ['false']}]"},
		{"lacks-a-program", "not-scored", "no-such-program", "requires = ['no-such-program']\n" + weak},
		{"is-manual", "not-scored", "manual", "manual = true\nsteps = [{argv = ['touch " + ran + "']}]"},
	}
	p := project(t, testkit.Files{
		"e2e/checkpoints/c.toml": "steps = [{argv = ['touch seeded']}]",
		"e2e/flows/log.toml":     "steps = [{argv = ['printf x >>log']}]",
	}, cases...)
	doc := challenge(p, 0, "--min-timeout", "1s")
	if checkCases(t, doc, cases); doc.Score != 100 || doc.Caught != doc.Total || doc.Verdict != report.Pass {
		t.Errorf("got %s with %d of %d", doc.Verdict, doc.Caught, doc.Total)
	}
	p.Run("challenge", "exempts-a-step", "fails-honestly").Want(0, `exempt    e2e/journeys/exempts-a-step.toml:1  step "cli-0": only a log`, "does not pass honestly")
	p.Run("challenge", "e2e/journeys/is-manual.toml", "has-no-*").Want(1, "NOTHING_CHECKED", "no row could be scored")
	if _, err := os.Stat(ran); err == nil {
		t.Error("the manual journey ran")
	}
	p.WantNothingLeft()
}

// wantFullScore fails on a row that was not scored, too, and on exemptions for more than one lie in ten.
func wantFullScore(t *testing.T, p *testkit.Project, args ...string) {
	t.Helper()
	var doc report.Challenge
	out := p.Run(append([]string{"challenge", "--json", "-j", "4"}, args...)...)
	out.JSON(&doc)
	exemptions := 0
	for _, row := range doc.Rows {
		if exemptions += len(row.Exempt); row.Outcome != report.OutcomeCaught {
			t.Errorf("%s: %s %s", row.ID, story(row), row.Reason)
		}
	}
	if out.Code != 0 || doc.Score != 100 || 10*exemptions > doc.Total {
		t.Errorf("exit %d, with %d of %d caught and %d steps exempt: %s", out.Code, doc.Caught, doc.Total, exemptions, doc.Reason)
	}
	p.WantNothingLeft()
}

func TestTheGitExampleCatchesEveryLie(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it runs a whole catalogue once for each lie")
	testkit.Need(t, "git")
	wantFullScore(t, testkit.Example(t, "git").NotRoot())
}

func TestJourneysOwnJourneysCatchEveryLie(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it runs a whole catalogue once for each lie")
	testkit.Need(t, "git", "tmux", "tar")
	wantFullScore(t, testkit.New(t, nil), "-C", testkit.Root(t), "--product", testkit.StaticBinary(t))
}

func TestTheFooledExamplePrintsWhatTheManualShows(t *testing.T) {
	t.Parallel()
	p := testkit.Example(t, "fooled")
	shown, _, _ := strings.Cut(p.Read("output.txt"), " scored")
	p.Run("matrix").Want(0)
	p.Run("challenge").Want(1, shown)
	testkit.Need(t, "bats")
	p.Run("challenge", "--program", "./todo", "--", "bats", "todo.bats").Want(1, strings.TrimSpace(p.Read("bats-output.txt")))
}
