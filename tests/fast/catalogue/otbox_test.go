package catalogue_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

const (
	otboxJourneys  = "tests/otbox/catalogue/journeys/"
	otboxScenarios = "tests/otbox/simulated_users/scenarios/"
)

// otboxProject returns a project whose catalogue is laid out as otbox's is.
func otboxProject(t *testing.T, files testkit.Files) *testkit.Project {
	t.Helper()
	t.Parallel()
	testkit.Need(t, "git")
	files["journey.toml"] = "dialect = 'otbox'\ncatalogue = 'tests/otbox'\n[cli]\nargv = ['git']\n"
	files["tests/otbox/checkpoints/_smoke.py"] = "pass\n"
	files["tests/otbox/templates/SKILL.md"] = "# Not a template\n"
	return testkit.New(t, files)
}

func TestOtboxsStringsAndNumbersMeanWhatTheyDoThere(t *testing.T) {
	p := otboxProject(t, testkit.Files{otboxJourneys + "a.toml": `
[[steps]]
type = "shell"
argv = ["sh", "-c", 'echo "$N $F $B"; printf "%s\n" "$@"', "sh", "print(f'{tmp}/x', '{home}')", 'echo ${stage}', "{{a}}"]
env = { N = 1, F = 2.0, B = true }

[[steps]]
type = "shell"
argv = ["test", "-d", "{tmp}"]
`})
	if stdout := p.Run("a", "--json").Want(0).Row("a").Steps[0].Result.Stdout; stdout != "1 2.0 True\nprint(f'{tmp}/x', '{home}')\necho ${stage}\n{a}\n" {
		t.Errorf("got %q", stdout)
	}
}

func TestCheckNamesAllThatAnOtboxFolderStillNeeds(t *testing.T) {
	p := otboxProject(t, testkit.Files{
		otboxJourneys + "a.toml": `seed = "smoke"
requires = ["cli", "live_hf"]
status = "draft"
[[steps]]
argv = ["show", "{trace_id}", "print(f'{local}')"]
env = { ROOT = "{fake_remote}/x" }
`,
		otboxJourneys + "b.toml":                fails,
		"tests/otbox/catalogue/QUARANTINE.toml": "[[entries]]\njourneys = ['b', 'gone']\nrules = ['baseline-red']\nreason = 'known'\nissue = 'x'\nadded = 2020-01-01\nexpires = 2999-01-01\n",
	})
	p.Run("check").Want(0, "valid: 2 journeys", `a.toml:1: there is no checkpoint "smoke"`, `a.toml:2: there is no capability "live_hf"`,
		`a.toml:3: unknown key "status"`, "a.toml:5: {trace_id} is not a variable", "a.toml:6: {fake_remote} is not a variable",
		`QUARANTINE.toml:2: there is no journey "gone"`)
	p.Run("check", "--strict").Want(2, "6 problems")
	p.Run("b").Want(0, "quarantined until 2999-01-01: known")

	p.Write(testkit.Files{"tests/otbox/journeys/c.toml": passes})
	p.Run("check").Want(0, "tests/otbox/catalogue/journeys is never read")
}

func TestAnAuditDecidesWhetherACaptureIsWritten(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git", "tmux")
	p := testkit.Example(t, "otbox")
	p.Run("capture-refresh", "add-helper").Want(0, "PASS")
	const metadata, file = "tests/otbox/captures/add-helper/metadata.json", otboxScenarios + "add-helper.toml"
	before := p.Read(metadata)

	p.Write(testkit.Files{file: p.Read(file) + "\n[[audit]]\ntype = 'shell'\nrun = 'test -e absent'\n"})
	p.Run("capture-refresh", "add-helper").Want(3, "FAIL", "add-helper.toml:23")
	if p.Read(metadata) != before {
		t.Error("a capture that failed its audit replaced the old one")
	}
	p.Run("down", "--all").Want(0)
	p.WantNothingLeft()
}

func TestAnOtboxScenarioStartsInARepositoryAndSaysWhatItLeavesOut(t *testing.T) {
	testkit.Need(t, "tmux")
	scenario := func(work string) string {
		return `agent = "claude"
argv = ["sh", "-ec", "read l; ` + work + `; echo worked; read l"]
version_argv = ["true"]
[initial_state]
template = "small"
[[turns]]
prompt = "go"
expect_regex = "worked"
verify_command = ["git", "ls-tree", "--name-only", "main"]
verify_regex = '\A.gitignore\napp.py\n\z'
[capture]
min_traces = 1
require_revert_commit = true
`
	}
	const commit = "echo 2 >app.py; git commit -qam change"
	p := otboxProject(t, testkit.Files{
		otboxScenarios + "reverts.toml":                             scenario(commit + "; git revert --no-edit HEAD"),
		otboxScenarios + "forgets.toml":                             scenario(commit),
		otboxScenarios + "in-turn.toml":                             strings.Replace(scenario(commit), "[capture]\nmin_traces = 1\nrequire", "expect", 1),
		"tests/otbox/simulated_users/templates/small/app.py":        "1\n",
		"tests/otbox/simulated_users/templates/small/.testvenv/big": "",
	})
	p.Run("capture-refresh", "reverts").Want(0, "PASS", "reverts.toml:12: min_traces is not applied")
	p.Run("capture-refresh", "in-turn").Want(3, "git revert, and there is none")
	p.Run("capture-refresh", "forgets").Want(3, "git revert, and there is none", "forgets.toml:12: min_traces is not applied")
	p.Run("down", "--all").Want(0)
}

func TestOtboxsCapturesAreRestored(t *testing.T) {
	const scenario = "agent = 'echo'\n[[turns]]\nprompt = 'hi'\nexpect_regex = 'x'\n"
	p := otboxProject(t, testkit.Files{
		otboxScenarios + "edit.toml": scenario,
		"tests/otbox/captures/edit/metadata.json": fmt.Sprintf(`{"agent": "echo", "binary_version": "", "base_checkpoint": "c-installed-source",
"captured_at": "2026-05-16T10:00:00.123456+00:00", "postprocess": [], "scenario_digest": "%x", "scenario_name": "edit"}`, sha256.Sum256([]byte(scenario))),
		"tests/otbox/checkpoints/base.toml":   "steps = [{ type = 'write_file', path = 'from-the-parent' }]\n",
		"tests/otbox/checkpoints/edited.toml": "composed_from = 'base'\ncapture = 'edit'\n",
		otboxJourneys + "a.toml": `seed = "edited"
[[steps]]
type = "shell"
argv = ["sh", "-c", "cat ~/.tool/config.json .testvenv/bin/tool; readlink .testvenv/bin/python; cat ~/.agent/$(pwd | tr -c 'a-zA-Z0-9\\n' -)/log; ls . ../fake-remote; test ! -e ../meta.json"]
expect_stdout = """
{{"project": "{project}", "source": "{repo_root}/src"}}
#!{project}/.testvenv/bin/python
/opt/homebrew/bin/python3
said
.:

../fake-remote:
dataset
"""
`,
	})
	archive := filepath.Join(p.Dir, "tests/otbox/captures/edit/snapshot.tar.gz")
	testkit.Shell(t, t.TempDir(), `repo='/Users/pat/My Code/tool'; root="$repo/.otbox/boxes/otb_0a1b2c3d"
log=home/.agent/$(echo "$root/project" | tr -c 'a-zA-Z0-9\n' -)
mkdir -p home/.tool project/.testvenv/bin fake-remote/dataset logs "$log"
echo said >"$log/log"
echo '{"box_id": "otb_0a1b2c3d", "notes": {}}' >meta.json
printf '{"project": "%s/project", "source": "%s/src"}\n' "$root" "$repo" >home/.tool/config.json
echo "#!$root/project/.testvenv/bin/python" >project/.testvenv/bin/tool
ln -s /opt/homebrew/bin/python3 project/.testvenv/bin/python
tar -czf "$1" .`, archive)
	p.Run("a", "--require-captures").Want(0, "artifact")
	p.Run("capture-refresh", "--check").Want(0, "otbox recorded this capture")
	p.Write(testkit.Files{otboxScenarios + "edit.toml": scenario + "timeout_s = 1\n"})
	p.Run("capture-refresh", "--check").Want(1, "the scenario has changed")

	data := []byte(p.Read(archive))
	data[len(data)-6] ^= 1 // in the checksum
	if err := os.WriteFile(archive, data, 0o644); err != nil {
		t.Fatal(err)
	}
	p.Run("a").Want(1, "snapshot.tar.gz is damaged")
}

func TestAVariableOfOtboxsIsAnErrorUntilItIsDefined(t *testing.T) {
	const step = "[[steps]]\nargv = ['--version']\n"
	p := otboxProject(t, testkit.Files{
		otboxJourneys + "path.toml": step + "[[assertions]]\nkind = 'path_not_exists'\npath = '{opentraces_dir}/x'",
		otboxJourneys + "text.toml": step + "[[assertions]]\nkind = 'stdout_not_contains'\nvalue = '{trace_id}'",
		otboxJourneys + "step.toml": "[[steps]]\ntype = 'shell'\nargv = ['test', '!', '-e', '{home}/{trace_id}']",
		otboxJourneys + "meant.toml": `[[steps]]
type = "shell"
argv = ["echo", "{{trace_id}}", "${state_dir}", "f'{trace_id}'", '{"id": "{trace_id}"}', "{other}"]
[[steps]]
type = "shell"
raw = true
argv = ["echo", "{trace_id}"]`,
	})
	p.Run("run").Want(1, "1 passed, 3 errors", "{opentraces_dir} is not a variable, though otbox has it")
	p.Run("run", "--var", "opentraces_dir=.ot", "--var", "trace_id=t-1").Want(0, "4 passed")
}

func TestCheckSaysOnceThatThereIsNoProductAndCountsItsWarnings(t *testing.T) {
	const steps = "[[steps]]\nargv = ['a']\n[[steps]]\nargv = ['b']\n"
	p := otboxProject(t, testkit.Files{otboxJourneys + "a.toml": steps, otboxJourneys + "b.toml": "status = 'draft'\n" + steps})
	p.Write(testkit.Files{"journey.toml": "dialect = 'otbox'\ncatalogue = 'tests/otbox'\n"})
	p.Run("check").Want(0, "a.toml:1: this step runs the product", "unknown key", "\n2 warnings\n")
}
