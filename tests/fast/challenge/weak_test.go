package challenge_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

// believes is a journey that takes the product's word for what a script did.
func believes(setup, script string) string {
	return "setup = [{argv = ['" + setup + "']}]\n[[steps]]\nid = 'act'\nargv = ['" + script + "; echo ok']\nexpect = 'stdout != \"\"'\n"
}

const hollowed = "act:fooled silent:caught"

func TestWeakJourneysAreNamedAndTheSuggestedCheckMendsThem(t *testing.T) {
	t.Parallel()
	cases := []journeyCase{
		{"checks-nothing", "cli-0:fooled silent:fooled", `"unchecked":[{"path":"project/f","kind":"created"}]`, "[[steps]]\nargv = ['touch f']\n"},
		{"creates", hollowed, `"file":"e2e/journeys/creates.toml","line":2`, believes(":", "mkdir d; touch d/f")},
		{"modifies", hollowed, `modified = [\"f\"]`, believes("echo a >f", "echo b >f")},
		{"deletes", hollowed, `deleted = [\"f\"]`, believes("touch f", "rm f")},
		{"makes-a-folder", hollowed, `created = [\"d\"]`, believes(":", "mkdir d")},
		{"makes-many", hollowed, "ignore", believes(":", "touch a b c d e f g")},
		{"fills-a-cache-too", hollowed, "ignore", believes(":", "mkdir __pycache__; touch a __pycache__/b")},
		{"names-at-random", hollowed, `d/**`, believes("mkdir d", "mktemp -p d")},
		{"names-by-nonce", hollowed, `created = [\"{nonce}.txt\"]`, believes(":", "touch {nonce}.txt")},
		{"names-oddly", hollowed, `created = [\"**\"]`, believes(":", `touch "[{{home}}*" "$(printf "a\nb")"`)},
		{"creates-at-home", hollowed, "[[steps.effects]]", believes(":", `touch ~/"my f"`)},
		{"modifies-at-home", hollowed, "cksum", believes("echo a >~/f", "echo b >~/f")},
		{"sets-a-mode-at-home", hollowed, "ls -ld", believes("touch ~/f", "chmod +x ~/f")},
		{"deletes-at-home", hollowed, "returncode != 0", believes("touch ~/f", "rm ~/f")},
		{"names-at-random-at-home", hollowed, "ls -AR", believes(":", "mktemp -p ~")},
		{"modifies-at-random-at-home", hollowed, "xargs", believes("mktemp -p ~", `for f in ~/tmp.*; do echo x >"$f"; done`)},
		{"checks-only-the-last", "cli-0:fooled cli-1:caught silent:caught", "project/first", "[[steps]]\nargv = ['touch first']\n" + sound},
		{"checks-what-setup-did", "cli-0:fooled silent:fooled", "", "setup = [{argv = ['echo old >f']}]\n" + sound},
		{"checks-for-absence", "silent:fooled", `expect_stdout = \"in {project}\\n\"`,
			"[[steps]]\nargv = ['echo in $PWD']\n[[assertions]]\nkind = 'stdout_not_contains'\nvalue = 'error'\n"},
		{"checks-only-memory", "silent:fooled", "expect_stderr", "[[steps]]\nargv = ['echo \"it is \\\"so\\\"\" >&2']\n[[assertions]]\nkind = 'max_rss_mb'\nmax = 9999\n"},
		{"prints-two-lines", "silent:fooled", "stdout_contains", "[[steps]]\nargv = ['echo one; echo two']\n"},
		{"prints-the-time", "silent:fooled", "stdout_regex", "[[steps]]\nargv = ['date +%T']\n"},
		{"takes-any-code", "silent:fooled", "equals = 3", "[[steps]]\nargv = ['exit 3']\nexpect_returncode = 'any'\n"},
		{"inline", "cli-0:fooled silent:fooled", "list of assertions", "steps = [{argv = ['touch f']}]\nassertions = [{kind = 'path_exists', path = '.'}]\n"},
		{"inline-at-home", "cli-0:fooled silent:fooled", "effects = [", "steps = [{argv = ['touch ~/f']}]\n"},
		{"inline-effects", "cli-0:fooled silent:fooled", "list of effects",
			"[[steps]]\nargv = ['touch ~/f']\neffects = [{read = {type = 'shell', run = 'ls'}, unchanged = true}]\n"},
		{"in-a-matrix", "act:fooled silent:caught | act:fooled silent:caught", `if = 'n == \"b\"'`, "matrix.n = ['a', 'b']\n" + believes(":", "touch {n}")},
		{"in-a-flow", "one/make:caught two/make:fooled silent:caught", `"file":"e2e/flows/make.toml"`, `steps = [
  {id = 'one', type = 'flow', name = 'make', with = {file = 'a'}, expect = 'exists("a")'},
  {id = 'two', type = 'flow', name = 'make', with = {file = 'b'}}]`},
		{"silent-in-a-flow", "silent:fooled", `stdout != `, "steps = [{type = 'flow', name = 'greet'}]"},
		{"retries", "act:fooled silent:caught", "project/tried", "[[steps]]\nid = 'act'\nargv = ['test -e tried && echo ok; touch tried']\nexpect = 'stdout != \"\"'\nretry = {within = 100}\n"},

		// These are fooled only by a lie that tells this run's values.
		{"prints-its-box", hollowed, "", `[[steps]]
id = 'act'
argv = ['echo x >f; echo $PWD {home} {nonce} {port} {port.db} {box_id} >&2; exit 4']
expect_returncode = 4
expect = 'trim(stderr) == join([project, home, nonce, string(port), string(ports.db), box_id], " ")'
`},
		{"prints-what-was-saved", hollowed, "", `setup = [{argv = ['mktemp -u'], save = {id = 'sha256(stdout)'}}]
[[steps]]
id = 'act'
argv = ['touch f; echo made {id}']
expect = 'stdout contains id'
`},
		{"prints-a-lot", hollowed, "", `[[steps]]
id = 'act'
argv = ['touch f; head -c 5000000 /dev/zero; echo {nonce}; head -c 100000 /dev/zero']
expect = 'len(stdout) == 5100001 + len(nonce)'
[[assertions]]
kind = 'stdout_contains'
value = '{nonce}'
`},
	}
	p := project(t, testkit.Files{
		"e2e/flows/make.toml":  "params = ['file']\n[[steps]]\nid = 'make'\nargv = ['touch {file}']\n",
		"e2e/flows/greet.toml": "[[steps]]\nargv = ['echo hello']\n",
	}, cases...)
	doc := challenge(p, 1, "--min-timeout", "1s")
	checkCases(t, doc, cases)

	var pasted []report.Fix
	for _, row := range doc.Rows {
		for _, lie := range row.Lies {
			if lie.Fix != nil && !slices.Contains(pasted, *lie.Fix) {
				pasted = append(pasted, *lie.Fix)
				p.Write(testkit.Files{lie.Fix.File: paste(p.Read(lie.Fix.File), lie.Fix)})
			}
		}
	}
	mended := challenge(p, 0, "--min-timeout", "1s")
	if mended.Caught != doc.Total {
		t.Errorf("with the checks pasted, %d of the %d lies are caught", mended.Caught, doc.Total)
	}
	for _, row := range mended.Rows {
		if row.Outcome != report.OutcomeCaught {
			t.Errorf("%s: %s, in\n%s", row.ID, row.Reason, p.Read(row.File))
		}
	}
	p.WantNothingLeft()
}

// paste does what a fix's advice says.
func paste(text string, fix *report.Fix) string {
	if fix.Line == 0 || strings.Contains(fix.Advice, "below the keys") { // each such step here is its file's last
		return text + "\n" + fix.TOML
	}
	lines := strings.Split(text, "\n")
	line := &lines[fix.Line-1]
	switch at := strings.Index(*line, "{"); {
	case at < 0:
		*line += "\n" + fix.TOML
	case strings.Contains(fix.Advice, "list of"):
		*line = (*line)[:at] + fix.TOML + (*line)[at:]
	default:
		*line = (*line)[:at+1] + strings.TrimSpace(fix.TOML) + ", " + (*line)[at+1:]
	}
	return strings.Join(lines, "\n")
}

func TestWhereNoCheckCanBeMadeTheReportSaysWhatToDo(t *testing.T) {
	t.Parallel()
	cases := []journeyCase{
		{"reads-the-clock", "cli-0:fooled silent:fooled", "its effects hold although it did nothing",
			"[[steps]]\nargv = ['true']\neffects = [{read = {type = 'shell', run = 'mktemp -u'}}]"},
		{"does-nothing", "silent:fooled", "no cli step prints anything", "steps = [{argv = ['true']}]"},
	}
	checkCases(t, challenge(project(t, nil, cases...), 1), cases)
}
