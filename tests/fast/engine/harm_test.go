package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestNoSymlinkLeadsAWriteOrARemovalOutOfTheBox(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct, "mine/f": "mine", "mine/run/f": "mine", "e2e/templates/t/f": "theirs", "e2e/templates/deep/l/f": "theirs"})
	p.Write(testkit.Files{"e2e/flows/link.toml": `steps = [{type = "shell", run = "ln -s {repo_root}/mine l; ln -s {repo_root}/mine/new dangling; ln -s l/f file; mkdir d; ln -s d in"}]`})
	after := func(steps string) string { return `steps = [{type = "flow", name = "link"}, ` + steps + `]` }
	runCases(t, p, []journeyCase{
		{"write", "error", "outside the box", after(`{type = "write_file", path = "l/f"}`)},
		{"write-to-the-link", "error", "outside the box", after(`{type = "write_file", path = "file"}`)},
		{"write-to-nothing-yet", "error", "outside the box", after(`{type = "write_file", path = "dangling"}`)},
		{"write-above-the-link", "error", "outside the box", after(`{type = "write_file", path = "{project}/l/../mine/f"}`)},
		{"copy-a-file", "fail", "outside the box", after(`{type = "copy", from = "templates/t/f", to = "l/f"}`)},
		{"copy-a-folder", "fail", "outside the box", after(`{type = "copy", from = "templates/t", to = "l"}`)},
		{"copy-through-a-member", "fail", "is not a folder", after(`{type = "copy", from = "templates/deep", overwrite = true}`)},
		{"inside", "pass", "", after(`{type = "write_file", path = "in/a"}, {type = "copy", from = "templates/t", to = "in"},
			{type = "copy", from = "templates/t/f", to = "file"}, {argv = ["test -f d/a && test -f d/f && test ! -L file"]}`)},
		{"the-root", "pass", "", `steps = [{type = "shell", run = "cd /; rm -r {box_root}; ln -s {repo_root}/mine {box_root}"}]`},
	})
	p.WantNothingLeft()
	p.Run("the-root", "--keep=always").Want(0)
	if got := testkit.Shell(t, p.Dir+"/mine", "find . | sort; cat f run/f"); got != ".\n./f\n./run\n./run/f\nminemine" {
		t.Errorf("the user's folder became:\n%s", got)
	}
}

func TestAReportNeverReplacesAJourneyOrItsOwnInput(t *testing.T) {
	t.Parallel()
	const journey = "steps = [{argv = ['true']}]"
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct, "e2e/journeys/a.toml": journey, "e2e/journeys/b.toml": journey})
	for _, flag := range []string{"--junit", "--html", "--out"} {
		p.Run(flag, "e2e/journeys/a.toml", "e2e/journeys/b.toml").Want(2, "would write over")
	}
	if got := p.Read("e2e/journeys/a.toml"); got != journey {
		t.Errorf("the journey became %q", got)
	}
	p.Run("a", "--out", "run.json").Want(0)
	p.Run("report", "run.json", "--html", "run.json").Want(2, "would write over")
}

func TestOneRowsSecretChangesNoOtherRow(t *testing.T) {
	t.Parallel()
	const save = `steps = [{argv = ["printf admin"], sensitive = true, save = {user = "stdout"}}]`
	p := testkit.New(t, testkit.Files{
		"journey.toml":                 shellProduct,
		"e2e/journeys/a.toml":          save,
		"e2e/journeys/b.toml":          "steps = [{argv = ['echo admin']}]\nassertions = [{kind = 'golden', file = 'b'}]",
		"e2e/checkpoints/plain.toml":   "steps = [{argv = ['echo admin >f']}]",
		"e2e/journeys/c.toml":          "seed = 'plain'\nsteps = [{argv = ['cat f']}]",
		"e2e/checkpoints/private.toml": "cache = false\n" + strings.Replace(save, "admin", "HU''SH-value", 1),
		"e2e/journeys/d.toml":          "seed = 'private'\nsteps = [{argv = ['echo {user}']}]\nassertions = [{kind = 'golden', file = 'd'}]",
	})
	// With no history, one job runs the rows in order.
	p.Run("matrix", "-j", "1", "--update").Want(0, "4 passed")
	if own, inherited := p.Read("e2e/golden/b"), p.Read("e2e/golden/d"); own != "admin\n" || strings.Contains(inherited, "HUSH") {
		t.Errorf("the golden files hold %q and %q", own, inherited)
	}
}

func TestASecretShowsInNoTranscriptOrOperand(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"journey.toml": "secrets = ['KEY', 'TOKEN']\n" + shellProduct})
	p.Env = append(p.Env, "KEY=hush one\nhush two", "TOKEN=hush-token")
	const echo = `steps = [{argv = ["echo $TOKEN"], expect = `
	rows := runCases(t, p, []journeyCase{
		{"socket", "fail", "socket-1.log", `steps = [{id = "s", type = "service", argv = ["echo up; cat"], ready_log = "up"},
			{type = "socket", address = "service:s", send = "{env.KEY}\nend", await = 'line == "end"'}, {argv = ["false"]}]`},
		{"upper", "fail", "computed from a secret", echo + `'upper(stdout) == "x"'}]`},
		{"slice", "fail", "computed from a secret", echo + `'stdout[:7] == "x"'}]`},
		{"let", "fail", "computed from a secret", echo + `'let u = upper(stdout); u == "x"'}]`},
		{"not-a-number", "fail", "computed from a secret", echo + `'int(upper(stdout)) == 1'}]`},
		{"not-a-file", "fail", "computed from a secret", echo + `'read(stdout[:5]) == "x"'}]`},
		{"not-a-member", "fail", "computed from a secret", echo + `'{a: 1}[upper(stdout)] == 1'}]`},
		{"unaltered", "fail", "int(***", echo + `'int(trim(stdout)) == 1'}]`},
		{"no-secret", "fail", "PLAIN", `steps = [{argv = ["echo plain"], expect = 'upper(stdout) == "x"'}]`},
	})
	stored := testkit.Shell(t, p.Dir, "find .journey/runs -type f -exec cat {} +")
	if all := asText(t, rows) + stored; strings.Contains(strings.ToLower(all), "hush") || !strings.Contains(stored, "< ***") {
		t.Errorf("a secret shows, or the transcript is missing: %s", all)
	}
}

func TestALockHoldsAcrossTemporaryFolders(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/a.toml": `locks = ["{repo_root}"]
		steps = [{type = "shell", run = "cd {repo_root}; mkdir held; until [ -e go ]; do sleep 0.02; done; rmdir held"}]`})
	p.Env = []string{"TMPDIR=" + t.TempDir()}
	first := p.Start("a")
	testkit.Eventually(t, "the first run holds the lock", func() bool {
		_, err := os.Stat(p.Dir + "/held")
		return err == nil
	})
	p.Env = []string{"TMPDIR=" + t.TempDir()}
	log, err := os.Create(p.Dir + "/log")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	second := p.Command("a")
	second.Stdout, second.Stderr = log, log
	if err := second.Start(); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "the second run waits or fails", func() bool {
		return strings.Contains(p.Read("log"), "waiting for the lock") || strings.Contains(p.Read("log"), "FAIL")
	})
	p.Write(testkit.Files{"go": ""})
	first.Wait().Want(0)
	if err := second.Wait(); err != nil {
		t.Errorf("%v: %s", err, p.Read("log"))
	}
}

func TestAReadOnlyCheckoutRunsAndTheStateCanMove(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":           shellProduct,
		"e2e/checkpoints/c.toml": "steps = [{argv = ['touch f']}]",
		"e2e/journeys/a.toml":    "seed = 'c'\nsteps = [{argv = ['ls f']}]",
	}).NotRoot()
	base := filepath.Dir(p.Dir)
	p.Env = append(p.Env, "HOME="+base, "XDG_CACHE_HOME=")
	testkit.Shell(t, p.Dir, "chmod -R a-w .")
	p.Run("a").Want(0)
	if !p.Run("a", "--json").Want(0).Row("a").CheckpointCacheHit {
		t.Error("the second run did not find the first one's state")
	}
	p.Run("report").Want(0, "1 passed")
	p.Env = append(p.Env, fmt.Sprintf("JOURNEY_STATE=%s/state", base))
	p.Run("a").Want(0)
	p.Run("a").Want(0)
	p.Read(base + "/state/history.json")
	p.Env = append(p.Env, "JOURNEY_STATE="+base)
	p.Run("a").Want(2, "holds other files")

	testkit.Shell(t, base, "mkdir -p ignored/stage/build bare; echo '*' >ignored/.gitignore; echo '*.log' >bare/.gitignore")
	for _, theirs := range []string{"ignored", "bare"} {
		p.Env = append(p.Env, "JOURNEY_STATE="+filepath.Join(base, theirs))
		p.Run("a").Want(2, "holds other files")
	}
}
