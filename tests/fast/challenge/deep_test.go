package challenge_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

const notes = `#!/bin/sh
case $1 in
put) echo "$2" >>notes.txt; echo "put in $PWD" ;;
quiet) cat >>notes.txt ;;
twice) notes put a; notes put b ;;
get) cat notes.txt ;;
fail) : >out.txt; echo "no key" >&2; exit 1 ;;
ask) test -t 1 && printf 'name? ' && read -r name && echo "$name" >notes.txt && echo saved ;;
serve) trap 'exit 0' TERM; echo ready; while :; do [ ! -e ping ] || touch pong; sleep 0.02; done ;;
esac
`

// notesProject has a product that other steps can start, by its name or by its path.
func notesProject(t *testing.T, cases ...journeyCase) *testkit.Project {
	return project(t, testkit.Files{"journey.toml": "pass_env = ['GORACE']\n[cli]\nargv = ['{stage}/notes']\nbuild = ['cp', 'notes', '{stage}']", "notes": notes}, cases...)
}

// deepStory gives a row's lies as "hollow#1:caught output:fooled silent:caught".
func deepStory(row *report.ChallengedRow) string {
	var parts []string
	for _, lie := range row.Lies {
		parts = append(parts, strings.Replace(fmt.Sprintf("%s#%d:%s", lie.Kind, lie.Call, lie.Outcome), "#0", "", 1))
	}
	return strings.Join(parts, " ")
}

func TestADeepChallengeLiesAboutOutputAndInEveryKindOfStep(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	script := func(run string) string { return "[[steps]]\ntype = 'shell'\nrun = '''" + run + "'''\n" }
	ask := func(kind string) string {
		return "[[steps]]\ntype = '" + kind + "'\nargv = ['ask']\nwait_exit = true\nturns = [{expect_regex = 'name\\?'}, {prompt = 'Ann', expect_regex = 'saved'}]\n"
	}
	const serve = "[[steps]]\ntype = 'service'\nargv = ['serve']\nready_log = 'ready'\n"
	const kept = "expect_files = {'notes.txt' = \"Ann\\n\"}\n"
	// macOS does not show that tee has c open, so its writing may be taken for the product's.
	tee := "tee c"
	if !platform.Current().Proc {
		tee = "tee"
	}
	cases := []journeyCase{
		{"reads", "output:fooled silent:caught", "expect_stdout", "files = {'notes.txt' = \"a\\n\"}\n[[steps]]\ncmd = 'get'\nexpect = 'stdout != \"\"'"},
		{"reads-into-a-file", "hollow:caught output:caught silent:caught", "", "files = {'notes.txt' = 'a'}\n[[steps]]\ncmd = 'get'\nstdout_to = 'b'\nexpect_files = {b = 'a'}"},
		{"fails", "output:fooled silent:caught", "no key", "[[steps]]\ncmd = 'fail'\nexpect_returncode = 1"},
		{"second-call-unchecked", "hollow#1:caught hollow#2:fooled output:caught silent:caught", "project/notes.txt",
			script(`test "$(notes put a)" = "put in $PWD"; {stage}/notes put b; grep a notes.txt`)},
		{"redirects", "output:caught silent:caught", "", script("echo a >notes.txt; notes get >b; notes get | " + tee + "; grep a b")},
		{"pipes-in", "hollow#1:fooled silent:caught", "", script("seq 99999 | notes quiet") + "shell = 'bash'\n"},
		{"calls-itself", "hollow#1:caught silent:caught", "", script("notes twice >/dev/null; grep b notes.txt")},
		{"retries", "hollow#1:caught silent:caught", "", script("notes put a >/dev/null; test $(wc -l <notes.txt) = 2") + "retry = {within = '6s'}"},
		{"real-in-setup", "output:caught silent:caught", "", "setup = [{type = 'shell', run = 'notes put a'}]\n" + script("notes get | grep a")},
		{"terminal-weak", "hollow#1:fooled output:caught silent:caught", "notes.txt", ask("terminal")},
		{"terminal-sound", "hollow#1:caught output:caught silent:caught", "", ask("terminal") + kept},
		{"tmux-weak", "hollow#1:fooled output:caught silent:caught", "notes.txt", ask("tmux")},
		{"service-weak", "hollow#1:fooled silent:caught", "while it runs", serve},
		{"service-sound", "hollow#1:caught silent:caught", "", serve + script("touch ping; test -e pong") + "retry = {within = '6s'}"},
		{"no-product", "", "no step ran the product", script("true")},
	}
	p := notesProject(t, cases...)
	doc := challenge(p, 1, "--deep", "--min-timeout", "8s")
	checkStories(t, doc, cases, deepStory)
	p.WantNothingLeft()

	p.Run("challenge", "reads", "redirects").Want(0, "SOUND   reads  caught 1/1, 1 untried",
		"untried   wrong output from 1 call, and the product in 1 step other than cli: add --deep")
	if out := p.Run("challenge", "fails").Want(1, "caught 1/2", "left an empty file"); strings.Contains(out.Stdout, "files_changed") {
		t.Error(out)
	}
}

func TestTheTodoExampleCatchesEveryDeepLie(t *testing.T) {
	t.Parallel()
	wantFullScore(t, testkit.Example(t, "todo"), "--deep")
}
