package engine_test

import (
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestTheKeysOfEveryStep(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":              shellProduct + "[vars]\nstate = '{home}/.state'\ncount = 1\n[env]\nSTATE = '{state}'\n",
		"e2e/templates/app/a/b.txt": "copied\n",
		"e2e/flows/greet.toml":      `params = ["who"]` + "\n" + `steps = [{id = "say", type = "shell", run = "echo hello {who}", save = {said = "trim(stdout)"}}]`,
		"e2e/flows/break.toml":      `steps = [{id = "bad", argv = ["exit 4"]}, {argv = ["touch late"]}]`,
		"e2e/flows/again.toml":      "params = ['who']\n" + `steps = [{argv = ["echo new"], save = {who = "trim(stdout)"}}, {argv = ["echo {who}"]}]`,
		"e2e/flows/hang.toml":       `steps = [{argv = ["sleep 600"]}]`,
		"bin/tool":                  "#!/bin/sh\n",
		"e2e/flows/idle.toml":       `steps = [{if = "false", argv = ["true"]}]`,
	})
	rows := runCases(t, p, []journeyCase{
		{"cli-fails", "fail", "returncode 3, expected 0", `steps = [{argv = ["exit 3"]}]`},
		{"codes", "pass", "", `steps = [{argv = ["exit 3"], expect_returncode = [2, 3]}, {argv = ["exit 9"], expect_returncode = "any"}]`},
		{"codes-fail", "fail", "expected 2 or 3", `steps = [{argv = ["true"], expect_returncode = [2, 3]}]`},
		{"any-is-no-timeout", "fail", `"returncode":124`, `steps = [{argv = ["sleep 600"], timeout = 0.2, expect_returncode = "any"}]`},
		{"any-is-no-missing-program", "fail", `"returncode":127`, `steps = [{type = "shell", argv = ["no-such-program"], expect_returncode = "any"}]`},
		{"any-is-no-missing-program-of-a-script", "fail", "not found", `steps = [{type = "shell", run = "no-such-program", expect_returncode = "any"}]`},
		{"the-journeys-timeout-cannot-be-asked-for", "fail", "journey's timeout", "timeout = 0.3\nsteps = [{argv = ['sleep 600'], expect_returncode = 124}]"},
		{"write-file-stays-in-the-box", "error", "outside the box", `steps = [{type = "write_file", path = "../../stray"}]`},
		{"a-stub-is-not-the-product", "pass", "", `steps = [{type = "stub", program = "sh", stdout = "fake"}, {argv = ["echo real"], expect = 'stdout == "real\n"'}]`},
		{"declared-and-more", "fail", "at step \\\"b\\\" too", `declared = [{when = "true", support = "partial", fails_at = "a", reason = "known"}]
			steps = [{id = "a", argv = ["false"], soft = true}, {id = "b", argv = ["false"]}]`},
		{"declared-and-an-earlier-assertion", "fail", "too", `declared = [{when = "true", support = "partial", fails_at = "b", reason = "known"}]
			steps = [{id = "a", argv = ["true"]}, {id = "b", argv = ["false"]}]
			assertions = [{kind = "stdout_contains", step = "a", value = "x"}]`},
		{"a-skipped-assertion-owns-no-code", "fail", "returncode 3, expected 0", "steps = [{argv = ['exit 3']}]\nassertions = [{kind = 'returncode', equals = 3, if = 'false'}]"},
		{"late-output", "pass", "", `steps = [{argv = ["(sleep 0.05; echo late) &"], retry = {within = 100}, expect = 'stdout == "late\n"'}]`},
		{"requires-on-its-own-path", "pass", "", "requires = ['tool']\nenv = {PATH = '{repo_root}/bin:{env.PATH}'}\nsteps = [{argv = ['tool']}]"},
		{"a-flow-saves-over-its-param", "pass", "", `steps = [{type = "flow", name = "again", with = {who = "old"}, expect = 'stdout == "new\n"'}]`},
		{"a-flow-times-out", "fail", "timed out after 300ms", `steps = [{type = "flow", name = "hang", timeout = 0.3}]`},
		{"a-timeout-can-be-asked-for", "pass", "", `steps = [{argv = ["sleep 600"], timeout = "200ms", expect_returncode = 124}]`},
		{"an-assertion-owns-the-code", "pass", "", "steps = [{argv = ['exit 5']}]\nassertions = [{kind = 'returncode', equals = 5}]"},
		{"a-signal-is-128-and-more", "pass", "", `steps = [{argv = ["kill -9 $$"], expect_returncode = 137}]`},
		{"env-cwd-stdin", "pass", "", `steps = [{argv = ["cat; echo $A $PWD $STATE"], stdin = "in ", env = {A = "{count}"}, cwd = "{tmp}",
			expect = 'stdout == "in 1 " + tmp + " " + home + "/.state\n"'}]`},
		{"stdin-is-empty", "pass", "", `steps = [{argv = ["cat"], expect = 'stdout == ""'}]`},
		{"stdin-unread", "pass", "", `steps = [{argv = ["head -c 300000 /dev/zero | tr '\\0' x"], save = {big = "stdout"}}, {argv = ["true"], stdin = "{big}"}]`},
		{"a-missing-cwd", "fail", "its folder", `steps = [{argv = ["true"], cwd = "nowhere"}]`},
		{"dev-stdout", "pass", "", `steps = [{argv = ["echo a; echo b >/dev/stdout"], expect = 'stdout == "a\nb\n"'}]`},
		{"sh-stops", "fail", "returncode 1", `steps = [{type = "shell", run = "false; true"}]`},
		{"bash-pipefail", "fail", "returncode 1", `steps = [{type = "shell", shell = "bash", run = "false | cat"}]`},
		{"expect-fails", "fail", `"name":"stdout"`, `steps = [{argv = ["echo a"], expect = ['true', 'stdout == "b"']}]`},
		{"a-json-typo", "fail", "typo", `steps = [{argv = ["echo '{}'"], expect = 'json.typo == nil'}]`},
		{"exact-integers", "pass", "", `steps = [{argv = ["echo '[9007199254740993]'"], save = {n = "json[0]"}}, {argv = ["echo {n}"], expect = 'stdout == "9007199254740993\n"'}]`},
		{"saving-nil", "fail", "it has no value", `steps = [{argv = ["echo '{}'"], save = {nothing = "json?.x"}}]`},
		{"never-saved", "fail", "has no value in this row", `steps = [{if = "false", argv = ["true"], save = {late = "stdout"}}, {argv = ["echo {late}"]}]`},
		{"bytes-survive", "pass", "", `steps = [{argv = ["printf 'a\\377b'"], save = {odd = "stdout"}}, {type = "shell", run = "printf %s {odd} | od -An -tx1", expect = 'stdout contains "61 ff 62"'}]`},
		{"a-value-is-data", "pass", "", `vars = {evil = "$(touch pwned); '\" *"}
			steps = [{type = "shell", run = "printf '%s\n' {evil} \"{evil}\" '{evil}'", expect = ['stdout == repeat(evil + "\n", 3)', '!exists("pwned")']}]`},
		{"journey-vars-win", "pass", "", "vars = {count = 2, state = '{state}/x'}\nsteps = [{argv = ['true'], expect = 'count == 2 && state == home + \"/.state/x\"'}]"},
		{"a-cycle-of-vars", "error", "defined by itself", "vars = {left = '{right}', right = '{left}'}\nsteps = [{argv = ['{left}']}]"},
		{"ports", "pass", "", `steps = [{argv = ["echo {port} {port.web}"], expect = ['port != ports.web', 'stdout == string(port) + " " + string(ports.web) + "\n"']}]`},
		{"retry", "pass", `"attempts":3`, `steps = [{argv = ["echo >>n; test $(wc -l <n) = 3"], retry = {within = 100, every = 0.01}}]`},
		{"retry-ends", "fail", `"attempts"`, `steps = [{argv = ["false"], retry = {within = 0.1}}]`},
		{"soft", "fail", `"stdout":"next\n"`, `steps = [{argv = ["false"], soft = true}, {argv = ["echo next"]}]`},
		{"hint", "fail", `"hint":"second"`, `steps = [{argv = ["echo b; false"], hint = [{match = "a", say = "first"}, {match = "b", say = "second"}]}]`},
		{"hint-blames-the-network", "error", "offline", `steps = [{argv = ["echo no route >&2; false"], hint = [{match = "no route", say = "offline", outcome = "error"}]}]`},
		{"no-step-ran", "skipped", "no step ran", `steps = [{if = "false", argv = ["true"]}, {type = "flow", name = "idle"}]`},
		{"if-must-be-a-condition", "fail", "neither true nor false", `steps = [{if = "count", argv = ["true"]}]`},
		{"asserting-a-skipped-step", "fail", "never ran", "steps = [{argv = ['true']}, {if = 'false', argv = ['true']}]\nassertions = [{kind = 'stdout_not_contains', value = 'x'}]"},
		{"a-skipped-assertion", "pass", `"skipped":true`, "steps = [{argv = ['true']}]\nassertions = [{kind = 'expr', expr = 'false', if = 'count == 7'}]"},
		{"setup-fails", "error", "setup step", "setup = [{argv = ['false']}]\nsteps = [{argv = ['true']}]"},
		{"every-cleanup-runs", "error", `"stdout":"last\n"`, "steps = [{argv = ['false']}]\ncleanup = [{argv = ['false']}, {argv = ['echo last']}]"},
		{"cleanup-lacks-a-variable", "fail", "was skipped: it needs made", "steps = [{argv = ['false'], save = {made = 'stdout'}}]\ncleanup = [{argv = ['rm {made}']}]"},
		{"journey-timeout", "fail", "the journey's timeout", "timeout = 0.3\nsteps = [{argv = ['sleep 600']}]\ncleanup = [{argv = ['sleep 0.4']}]"},
		{"write-file", "pass", "", `steps = [{type = "write_file", path = "a/b", content = "#!/bin/sh\necho {count}", mode = "0755"}, {type = "shell", argv = ["a/b"], expect = 'stdout == "1\n"'}]`},
		{"write-file-fails", "fail", "not a directory", `steps = [{type = "write_file", path = "a"}, {type = "write_file", path = "a/b"}]`},
		{"copy", "pass", "", `steps = [{type = "copy", from = "templates/app", to = ".", expect = 'read("a/b.txt") == "copied\n"'}]`},
		{"flow", "pass", "", `steps = [{type = "flow", name = "greet", with = {who = "you"}, expect = ['stdout == "hello you\n"', 'said == "hello you"']}]`},
		{"flow-fails", "fail", "of flow break: returncode 4", "steps = [{type = 'flow', name = 'break'}]\nassertions = [{kind = 'path_not_exists', path = 'late'}]"},
		{"requires", "skipped", "no-such-program", "requires = ['sh', 'cli', 'no-such-program']\nsteps = [{argv = ['true']}]"},
		{"manual", "skipped", "--manual", "manual = true\nsteps = [{argv = ['true']}]"},
		{"tier-one", "skipped", "--tier 1", "tier = 1\nsteps = [{argv = ['true']}]"},
		{"disposition", "blocked", "not yet", "disposition = 'blocked'\nreason = 'not yet'"},
	})
	if !rows["flow-fails"].Assertions[0].OK {
		t.Error("a flow went on after its step failed")
	}
	p.Run("manual").Want(0, "PASS")
	p.Run("tier-one", "--tier", "1").Want(0, "PASS")
	p.Run("tier-one").Want(1, "NOTHING_CHECKED")
	p.Run("env-cwd-stdin", "--var", "count=two").Want(2, "--var count")
	p.Run("journey-vars-win", "--var", "count=3", "--var", "cuont=3", "--keep", "never").Want(1, "cuont changes nothing", "count", "3", "journey journey-vars-win --var count=3")
	p.WantNothingLeft()
}

func TestEveryAssertionKindReachesItsRow(t *testing.T) {
	t.Parallel()
	const steps = `steps = [{id = "a", argv = ["echo '{\"n\": 2, \"l\": [1, 2], \"s\": \"text\"}'; echo err >&2; echo body >f"], save = {two = "json.n"}}]`
	var cases []journeyCase
	for _, kind := range [][3]string{
		{"returncode", "equals = 0", "equals = 1"},
		{"stdout_contains", "value = 'text'", "value = 'err'"},
		{"stdout_not_contains", "value = 'err'", "value = 'text'"},
		{"stderr_contains", "value = 'err'", "value = 'text'"},
		{"stderr_not_contains", "value = 'text'", "value = 'err'"},
		{"stdout_regex", "value = 't.xt'", "value = 'e.r'"},
		{"stderr_regex", "value = 'e.r'", "value = 't.xt'"},
		{"stdout_json", "path = 'l.-1', equals = 2.0", "path = 'n', equals = '2'"},
		{"stdout_json_equals_var", "path = 'n', equals_var = 'a:l.1'", "path = 's', equals_var = 'two'"},
		{"stdout_json_array_equals", "path = 'l', equals = [1, 2]", "path = 'l', equals = [2, 1]"},
		{"stdout_json_set_contains", "path = 'l', equals = [2]", "path = 'l', equals = [3]"},
		{"stdout_json_length_equals", "path = 'l', equals = 2", "path = 's', equals = 4"},
		{"stdout_json_path_absent", "path = 'x'", "path = 'n'"},
		{"stdout_json_greater_equal", "path = 'n', min = 2", "path = 'n', min = 3"},
		{"stdout_json_contains", "path = 'l', value = '1, 2'", "path = 's', value = 'x y'"},
		{"duration_ms_max", "max = 600000", "max = 0.001"},
		{"max_rss_mb", "max = 4000", "max = 0.01"},
		{"path_exists", "path = 'f'", "path = 'g'"},
		{"path_not_exists", "path = 'g'", "path = 'f'"},
		{"file_count_min", "path = '.', min = 1", "path = '.', min = 2"},
		{"file_contains", "path = 'f', value = 'body'", "path = 'f', value = 'text'"},
		{"files_changed", "created = ['f']", "created = []"},
		{"golden", "file = 'err.txt', stream = 'stderr'", "file = 'err.txt'"},
		{"expr", "expr = 'json.n == two'", "expr = 'json.n != two'"},
	} {
		for i, outcome := range []string{"pass", "fail"} {
			cases = append(cases, journeyCase{kind[0] + "-" + outcome, outcome, kind[0], steps + "\nassertions = [{kind = '" + kind[0] + "', " + kind[i+1] + "}]"})
		}
	}
	runCases(t, testkit.New(t, testkit.Files{"journey.toml": shellProduct, "e2e/golden/err.txt": "\ufefferr\r\n"}), cases)
}

func TestUpdateRewritesGoldenFilesOfSoundRowsOnly(t *testing.T) {
	t.Parallel()
	golden := func(name string) string { return "\nassertions = [{kind = 'golden', file = '" + name + "'}]" }
	p := testkit.New(t, testkit.Files{
		"journey.toml":             shellProduct,
		"e2e/journeys/sound.toml":  "steps = [{argv = ['echo {home} {port} {nonce}']}]" + golden("sound.txt"),
		"e2e/journeys/broken.toml": "steps = [{argv = ['echo crash; false']}]" + golden("broken.txt"),
		"e2e/journeys/shared.toml": "matrix = {n = [1, 2]}\nsteps = [{argv = ['echo {n}']}]" + golden("shared.txt"),
		"e2e/golden/broken.txt":    "as it was\n",
		"e2e/golden/shared.txt":    "as it was\n",
	})
	p.Run("sound").Want(1, "--update")
	p.Run("sound", "broken", "--update").Want(1, "e2e/golden/sound.txt")
	p.Run("shared", "--update").Want(1, "shared.txt")
	p.Run("sound").Want(0)
	sound := p.Read("e2e/golden/sound.txt")
	p.Write(testkit.Files{"e2e/golden/sound.txt": sound + "\n"})
	p.Run("sound").Want(1, "only in blanks or line ends")
	p.Write(testkit.Files{"e2e/golden/sound.txt": sound})
	if got := p.Read("e2e/golden/sound.txt") + p.Read("e2e/golden/broken.txt") + p.Read("e2e/golden/shared.txt"); got != "{home} {port} {nonce}\nas it was\nas it was\n" {
		t.Fatalf("the golden files hold %q", got)
	}
}
