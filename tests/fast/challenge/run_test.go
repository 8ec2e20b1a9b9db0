package challenge_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func TestTheScoreDecidesTheExitCode(t *testing.T) {
	t.Parallel()
	p := project(t, testkit.Files{"e2e/journeys/sound.toml": sound, "e2e/journeys/weak.toml": weak})
	p.Run("challenge", "-v").Want(1, "SOUND   sound  caught 2/2", "FOOLED  weak  caught 1/2", `caught    hollow "cli-0": step "cli-0"`, "FAIL  caught 3/4 lies (75%)")
	for score, code := range map[string]int{"75": 0, "75.1": 1, "0.75": 0, "0.8": 1, "1": 1, "1%": 0, "101": 2, "NaN": 2, "most": 2} {
		p.Run("challenge", "--min-score", score).Want(code)
	}
	p.Run("challenge", "s*").Want(0, "caught 2/2 lies (100%)")
	p.Run("challenge", "waek").Want(2, `did you mean "weak"`)
	p.Run("challenge", "--product-sha256", "00").Want(2, "--product-sha256")
}

// once is a setup step that saves whether this is the first run of its journey.
func once(t *testing.T) string {
	return fmt.Sprintf("[[setup]]\ntype = 'shell'\nrun = 'mkdir %s/once'\nexpect_returncode = 'any'\nsave = {first = 'returncode == 0'}\n", t.TempDir())
}

func TestOnlyAFailureAfterTheLieIsACatch(t *testing.T) {
	t.Parallel()
	const errors = "cli-0:error silent:error"
	cases := []journeyCase{
		{"cleanup-breaks", errors, "cleanup step", "cleanup = [{argv = ['rm f']}]\n" + sound},
		{"blames-the-machine", errors, "", sound + "hint = [{say = 'no disk', outcome = 'error'}]"},
		{"setup-breaks", "error", "does not pass honestly", "setup = [{argv = ['false']}]\n" + sound},
		{"fails-before-the-lie", "cli-1:error silent:error", "flaky", once(t) + "[[steps]]\ntype = 'shell'\nrun = '{first}'\n" + weak},
		{"fails-softly-before-the-lie", "cli-1:error silent:error", "flaky", once(t) + "[[steps]]\ntype = 'shell'\nrun = '{first}'\nsoft = true\n" + weak},
		{"sound", caught, "", sound},
	}
	p := project(t, nil, cases...)
	doc := challenge(p, 1, "--min-score", "0")
	if checkCases(t, doc, cases); doc.Verdict != report.Error || doc.Caught != 2 || doc.Total != 10 {
		t.Errorf("got %s with %d of %d", doc.Verdict, doc.Caught, doc.Total)
	}
	p.Run("challenge", "sound", "setup-breaks").Want(1, "ERROR   setup-breaks")
	p.Write(testkit.Files{"e2e/journeys/early.toml": "[[steps]]\nargv = ['false']\nsoft = true\n" +
		"[[steps]]\nargv = ['touch f']\neffects = [{read = {type = 'shell', run = 'date +%N'}}]"})
	p.Run("early", "--lying-actions", "--keep=never").Want(1, "another reason than the lie")
	p.WantNothingLeft()
}

func TestALieDoesNotWaitOutATimeoutAndSlownessIsNoCatch(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it waits for timeouts")
	const act = "[[steps]]\nargv = ['touch f']\n"
	cases := []journeyCase{
		{"blocks", caught, "timed out", act + "[[steps]]\ntype = 'shell'\nrun = 'test -e f || sleep 3600'\ntimeout = 3600"},
		{"retries", caught, "", act + "[[steps]]\ntype = 'shell'\nrun = 'test -e f'\nretry = {within = 3600}"},
		{"polls", caught, "", act + "effects = [{read = {type = 'shell', run = 'ls'}, within = 3600}]"},
		{"gets-slower", "silent:fooled", "", once(t) + "[[steps]]\nargv = ['true']\n[[steps]]\ntype = 'shell'\nrun = '{first} || sleep 2'"},
		{"has-a-setup-that-gets-slower", caught, "", once(t) + "[[setup]]\ntype = 'shell'\nrun = '{first} || sleep 2'\n" + sound},
	}
	p := project(t, nil, cases...)
	checkCases(t, challenge(p, 1, "--min-timeout", "1s"), cases)
	p.WantNothingLeft()
}

func TestLiesLeaveTheProjectAsItWas(t *testing.T) {
	t.Parallel()
	builds := filepath.Join(t.TempDir(), "builds")
	p := project(t, testkit.Files{
		"e2e/checkpoints/c.toml":   "steps = [{argv = ['echo built >>" + builds + "; echo seeded >s']}]",
		"e2e/golden/out.txt":       "seeded\n",
		"e2e/journeys/golden.toml": "seed = 'c'\n[[steps]]\nargv = ['cat s; rm s']\n[[assertions]]\nkind = 'golden'\nfile = 'out.txt'",
		"e2e/journeys/broken.toml": "steps = [{argv = ['false']}]",
	})
	p.Run("matrix", "--keep=never").Want(1)
	state := func() string {
		runs, _ := filepath.Glob(p.Dir + "/.journey/runs/*")
		snapshots, _ := filepath.Glob(p.Dir + "/.journey/snapshots/[mp]*/*")
		return fmt.Sprint(runs, snapshots, p.Read(builds), p.Read(".journey/history.json"), p.Read("e2e/golden/out.txt"))
	}
	before := state()
	p.Run("challenge").Want(1, "caught 1/2 lies")
	if after := state(); after != before {
		t.Errorf("before: %s\nafter: %s", before, after)
	}
	p.WantNothingLeft()
}

func TestSecretsStayOutOfTheReport(t *testing.T) {
	t.Parallel()
	const secret, private = "open-sesame-word", "private-words"
	p := project(t, testkit.Files{
		"journey.toml":                "secrets = ['TOKEN']\n" + shellProduct,
		"e2e/journeys/names.toml":     "steps = [{argv = ['touch {env.TOKEN}']}]",
		"e2e/journeys/prints.toml":    "steps = [{argv = ['echo $TOKEN']}]",
		"e2e/journeys/checks.toml":    "steps = [{argv = ['echo $TOKEN >f; cat f'], expect = 'trim(stdout) == env.TOKEN'}]",
		"e2e/journeys/sensitive.toml": "steps = [{argv = ['echo private_words | tr _ -'], sensitive = true}]",
	})
	p.Env = []string{"TOKEN=" + secret}
	for _, flag := range []string{"--json", "-v"} {
		out := p.Run("challenge", flag).Want(1, "project/***", "stdout_regex")
		if all := out.Stdout + out.Stderr; strings.Contains(all, secret) || strings.Contains(all, private) {
			t.Error(out)
		}
	}
}

func TestAProductThatChangesMeanwhileIsAnError(t *testing.T) {
	t.Parallel()
	const script = "#!/bin/sh\necho hi\n"
	p := project(t, testkit.Files{
		"journey.toml": "cli.argv = ['{repo_root}/tool']", "tool": script,
		"e2e/journeys/a.toml": "steps = [{expect = 'stdout != \"\"'}]",
	})
	if doc := challenge(p, 0); doc.Product.SHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(script))) {
		t.Errorf("the product is %+v", doc.Product)
	}
	p.Write(testkit.Files{"e2e/journeys/a.toml": "steps = [{expect = 'stdout != \"\"'}]\ncleanup = [{type = 'shell', run = 'echo >>{repo_root}/tool'}]"})
	p.Run("challenge").Want(1, "ERROR  caught 1/1", "changed")
}

func TestAnInterruptedChallengeCleansUpAndReports(t *testing.T) {
	t.Parallel()
	waiting := filepath.Join(t.TempDir(), "waiting")
	p := project(t, testkit.Files{"e2e/journeys/a.toml": "steps = [{argv = ['touch f']}, {type = 'shell', run = 'test -e f || (touch " + waiting + "; sleep 3600)'}]"})
	running := p.Start("challenge", "--json", "-j", "1", "--min-timeout", "1h")
	testkit.Eventually(t, "a lie is told", func() bool {
		_, err := os.Stat(waiting)
		return err == nil
	})
	if err := running.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	var doc report.Challenge
	if running.Wait().Want(130).JSON(&doc); !doc.Interrupted || doc.Caught != 0 || doc.Verdict != report.Error {
		t.Errorf("got %+v", doc)
	}
	p.WantNothingLeft()
}
