package catalogue

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type tree = map[string]string

const (
	withProduct = "pass_env = ['AWS_*']\n[cli]\nargv = ['git']\n"
	oneStep     = "[[steps]]\nargv = ['status']\n"
)

// write makes a project. It has a product unless files says otherwise.
func write(t testing.TB, files tree) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my project")
	all := tree{"journey.toml": withProduct}
	maps.Copy(all, files)
	for name, text := range all {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// wantMarked loads files in which a comment "# ! text" marks each line that must be refused with
// that text, and "# ? text" each that must be warned of. Anything else that is reported fails the test.
func wantMarked(t *testing.T, files tree) *Catalogue {
	t.Helper()
	c, err := Load(Options{Dir: write(t, files)})
	reported := map[string][]string{}
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		reported["!"], reported["?"] = strings.Split(invalid.Error(), "\n"), invalid.Warnings
	} else if err != nil {
		t.Fatal(err)
	} else {
		reported["?"] = c.Warnings
	}
	for mark, got := range reported {
		wanted := map[string]string{}
		for name, text := range files {
			for i, line := range strings.Split(text, "\n") {
				if _, message, ok := strings.Cut(line, "# "+mark+" "); ok {
					wanted[fmt.Sprintf("%s:%d", name, i+1)] = message
				}
			}
		}
		for _, line := range got {
			pos, message, _ := strings.Cut(line, ": ")
			if want, ok := wanted[pos]; !ok || !strings.Contains(message, want) {
				t.Errorf("%s unexpected: %s", mark, line)
			}
			delete(wanted, pos)
		}
		for pos, message := range wanted {
			t.Errorf("%s not reported: %s: %s", mark, pos, message)
		}
	}
	for name, text := range files {
		if err == nil && strings.Contains(text, "# ! ") {
			t.Errorf("%s was accepted", name)
		}
	}
	return c
}

func TestMistypedKeysAndKindsAreRefusedAtTheirLines(t *testing.T) {
	wantMarked(t, tree{"e2e/journeys/a.toml": `deskription = "x" # ! (did you mean "description"?)
lane = "nightly" # ! one of core, extended, diagnostic
leaks = "{home}" # ! one of report, fail
tier = 2 # ! one of 0, 1
[[steps]]
agrv = ["a"] # ! (did you mean "argv"?)
[[steps]]
run = "true" # ! belongs to a step whose type is
[[steps]]
type = "shel" # ! (did you mean "shell"?)
run = "true"
[[steps]] # ! needs argv, or a script
type = "shell"
[[steps]]
type = "shell"
rnu = "true" # ! (did you mean "run"?)
requires = ["git"] # ! above its first [header]
[[steps]]
type = "write_file"
path = "a"
cwd = "b" # ! starts no process
timeout = 0 # ! cannot be 0
expect_returncode = "all" # ! or "any"
retry = { every = 1 } # ! missing key "within"
hint = [
  { match = "(", say = "x" }, # ! not a regular expression
  { sya = "x" }, # ! (did you mean "say"?)
]
[[steps]]
type = 3 # ! type must be text
[[assertions]]
kind = "stdout_contain" # ! (did you mean "stdout_contains"?)
value = "x"
[[assertions]] # ! missing key "kind"
value = "x"
[[assertions]] # ! missing key "value"
kind = "stdout_contains"
[[assertions]]
kind = "stdout_regex"
value = "[a" # ! not a regular expression
[[assertions]]
kind = "stdout_regex"
value = "^{home}/a" # ? write ^(?:{home})
[[assertions]]
kind = "stdout_regex"
value = "^(?:{home}) HEAD^{tree}"
`,
		"e2e/journeys/b.toml":     "steps = ['x'] # ! must be a table",
		"e2e/journeys/c.toml":     "\n[[steps] # ! not valid TOML\nargv = []",
		"e2e/journeys/.#a.toml":   "an editor's lock",
		"e2e/journeys/README.md":  "not ours",
		"e2e/journeys/empty.toml": "# ! no steps",
	})
}

func TestNamesInStepsAreChecked(t *testing.T) {
	wantMarked(t, tree{"e2e/journeys/a.toml": `record = ["sha", "shaa"] # ! (did you mean "sha"?)
locks = ["{projcet}"] # ! (did you mean {project}?)
covers = ["src/[a"] # ! not a glob
[vars]
home = "x" # ! built in
"a b" = 1 # ! cannot be a variable's name
[[steps]]
id = "first"
argv = ["{env.AWS_REGION}", "${hone}", "{}",
  "{hone}", # ! (did you mean {home}?)
  "{env.TOKEN}", # ! TOKEN is not let in
]
save = { sha = "trim(stdout)", json = "1" } # ! built in
if = 'stdout == ""' # ! has no value yet
expect = [
  'steps["first"].returncode == 0 && ports.web > 0',
  'stdot == ""', # ! (did you mean "stdout"?)
  'stdout ==', # ! unexpected token
  'stdout == "{project}"', # ! takes no placeholders
  'steps["frist"].stdout == ""', # ! (did you mean "first"?)
  'steps["second"].stdout == ""', # ! on line 24, has no result yet
  'env.TOKEN == ""', # ! TOKEN is not let in
]
[[steps]]
id = "second"
challenge = false # ! needs a reason
[[steps]]
id = "second" # ! line 24 already has the id
[[assertions]]
kind = "returncode"
equals = 0
step = "secnd" # ! (did you mean "second"?)
[[assertions]]
kind = "returncode"
equals = 0
step = "last" # ! has no result yet
[[assertions]]
kind = "path_exists"
path = "x"
step = "first" # ! reads no step's result
[[assertions]]
kind = "stdout_json"
equals_var = "frist:a.b" # ! (did you mean "first"?)
[[assertions]]
kind = "stdout_json"
equals_var = "shaa" # ! (did you mean "sha"?)
[[cleanup]]
id = "last"
`})
}

func TestAFlowsServicesOutliveItAndItsResultsDoNot(t *testing.T) {
	wantMarked(t, tree{
		"e2e/flows/serve.toml": `[[steps]]
id = "web"
type = "service"
argv = ["serve"]
if = 'steps["first"].returncode == 0'
[[steps]]
id = "probe"
type = "http"
url = "http://127.0.0.1:{port}/"
`,
		"e2e/journeys/a.toml": `[[steps]]
id = "first"
expect = "status == 200" # ! unknown name "status"
[[steps]]
type = "flow"
name = "serve"
expect = ["status == 200",
  'steps["probe"].status == 200'] # ! is in a flow (e2e/flows/serve.toml:6)
[[steps]]
argv = ["{pid.web}",
  "{pid.wbe}"] # ! (did you mean {pid.web}?)
[[steps]]
type = "service"
service = "web"
action = "stop"
[[steps]]
type = "service"
service = "wbe" # ! no earlier step has the id
action = "stop"
[[steps]]
type = "socket"
address = "service:web"
send = "x"
[[steps]]
type = "socket"
address = "service:wbe" # ! no earlier step has the id "wbe"
send = "x"
`})
}

func TestEffectsAndRefusalsHaveRules(t *testing.T) {
	wantMarked(t, tree{"e2e/journeys/a.toml": `[[steps]]
[[steps.effects]]
read = { argv = ["status"] } # ! cannot be a cli step
[[steps.effects]]
read = { type = "shell", run = "ls" }
before = 'before.stdout == ""' # ! unknown name "before"
after = 'before.stdout != stdout'
unchanged = true # ! not both
[[steps.effects]] # ! missing key "read"
[[steps]]
refusal = "STALE"
expect_returncode = [0, 1] # ! cannot hold 0
[[steps.effects]]
read = { type = "shell", run = "ls {hom}" } # ! (did you mean {home}?)
after = 'stdout == ""' # ! every effect unchanged
`})
}

func TestMatricesAndClaimsAreChecked(t *testing.T) {
	hundred := strings.ReplaceAll(fmt.Sprint(upTo(100)), " ", ",")
	wantMarked(t, tree{
		"e2e/journeys/a.toml": `[matrix]
none = [] # ! has no values
nonce = [1] # ! built in
one = "x" # ! must be a list
twice = ["a", "a"] # ! twice
sh = ["bash"]
how = ["stop", "stoop"]
dir = ["{tpm}"] # ! (did you mean {tmp}?)
tool = [
  { name = "a", argv = ["x"] },
  { argv = ["y"] }, # ! a table with a name
]
[[declared]]
when = 'tool.namr == "a"' # ! (did you mean "name"?)
support = "partial" # ! needs fails_at
[[declared]]
support = "partial"
fails_at = "rnu" # ! (did you mean "run"?)
[[declared]]
when = 'checkpoint == "c"'
support = "none"
fails_at = "run" # ! only with
[[steps]]
id = "run"
argv = ["{tool.argv}",
  "{tool.agrv}"] # ! (did you mean "argv"?)
[[steps]]
type = "shell"
run = "true"
shell = "{sh}" # ! cannot be "{sh}"
[[steps]]
type = "lab"
lab = "guest"
action = "{how}" # ! cannot be "stoop"
`,
		"e2e/journeys/most.toml":     "[matrix]\na = " + hundred + "\nb = " + hundred + "\n" + oneStep,
		"e2e/journeys/too-many.toml": "[matrix] # ! at most 10,000 rows\nc = [1, 2]\na = " + hundred + "\nb = " + hundred + "\n" + oneStep,
		"e2e/journeys/later.toml":    `disposition = "blocked" # ! needs a reason`,
	})
}

func upTo(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

func TestFilesAreCheckedAgainstEachOther(t *testing.T) {
	wantMarked(t, tree{
		"e2e/checkpoints/base.toml":   "[provides]\ncommits = 3\ntags = '2'\nhas_remote = true",
		"e2e/checkpoints/a.toml":      `composed_from = "b" # ! cycle: a -> b -> a`,
		"e2e/checkpoints/b.toml":      `composed_from = "a"`,
		"e2e/checkpoints/c.toml":      `composed_from = "a"`,
		"e2e/checkpoints/orphan.toml": `composed_from = "bsae" # ! (did you mean "base"?)`,
		"e2e/checkpoints/out.toml":    "name = '../x' # ! cannot be a checkpoint's name\ncapture = '../y' # ! cannot be a capture's name",
		"e2e/flows/ping.toml":         "[[steps]]\ntype = 'flow'\nname = 'pong'",
		"e2e/flows/pong.toml":         "[[steps]] # ! cycle: ping -> pong -> ping\ntype = 'flow'\nname = 'ping'",
		"e2e/flows/commit.toml":       "params = ['message']\n[[steps]]\nexpect = 'message != branch'\nif = 'nobody' # ! unknown name",
		"e2e/templates/app/main.c":    "",
		"e2e/journeys/one/a.toml":     oneStep,
		"e2e/journeys/one/b.toml":     "name = 'a' # ! e2e/journeys/one/a.toml is already named\n" + oneStep,
		"e2e/journeys/two/a.toml":     oneStep,
		"e2e/journeys/b.toml": `from_checkpoints = ["base",
  "bas"] # ! (did you mean "base"?)
seed = "base" # ! keep one
vars.branch = "main"
[preconditions]
requires_remote = true
min_tags = 2 # ! write both as one type
min_comits = 1 # ! (did you mean "min_commits"?)
min_commits = "3" # ! must be a number
requires_commits = 3 # ! write min_commits
[[steps]]
type = "flow"
name = "comit" # ! (did you mean "commit"?)
[[steps]]
type = "flow"
name = "commit"
with = { mesage = "x" } # ! (did you mean "message"?)
[[steps]] # ! needs its param "message"
type = "flow"
name = "commit"
[[steps]]
type = "copy"
from = "templates/ap" # ! there is no e2e/templates/ap (did you mean "app"?)
[[steps]]
type = "copy"
from = "app" # ! (did you mean "templates/app"?)
`,
		"e2e/scenarios/s.toml": `agent = "echo"
from_checkpoint = "nowhere" # ! there is no checkpoint
initial_state.template = "../journeys" # ! inside templates/
capture.artifact_dir = "../x" # ! cannot be a capture's name
[[turns]]
prompt = "hi"
expect_regex = "(" # ! not a regular expression
verify_regex = "x" # ! needs a verify_command
`,
		"e2e/trajectories.toml": `[[trajectories]]
name = "undo"
[[trajectories]]
name = "undo" # ! line 2 is already named
min_tier = "golden" # ! (did you mean "gold"?)
`})
}

func TestACheckpointSeesNothingThatItsKeyLacks(t *testing.T) {
	wantMarked(t, tree{
		"journey.toml":        "[cli]\nargv = ['git']\n[vars]\nunique = 'x-{nonce}'",
		"e2e/journeys/a.toml": "vars.mine = 1\n" + oneStep,
		"e2e/flows/f.toml":    "[[steps]] # ! e2e/checkpoints/c.toml runs this flow\nargv = ['{nonce}']",
		"e2e/checkpoints/c.toml": `[[steps]] # ! cannot use nonce
argv = ["{nonce}"]
[[steps]] # ! cannot use nonce
argv = ["{unique}"]
[[steps]] # ! cannot use nonce
expect = "stdout == nonce"
[[steps]]
expect = "mine == 1" # ! unknown name "mine"
[[steps]]
type = "flow"
name = "f"
`,
		"e2e/checkpoints/d.toml": "uses_cli = false\n[[steps]] # ! uses_cli = false\nargv = ['init']",
	})
}

func TestOneBrokenFileIsOneProblem(t *testing.T) {
	wantMarked(t, tree{
		"e2e/checkpoints/c.toml": "[provides # ! not valid TOML",
		"e2e/flows/f.toml":       "params = ['a' # ! not valid TOML",
		"e2e/journeys/a.toml":    "seed = 'c'\npreconditions.min_commits = 1\n[[steps]]\ntype = 'flow'\nname = 'f'\nwith.a = 1\nexpect = 'sha != nil'",
	})
	wantMarked(t, tree{"journey.toml": "[cli]\nagrv = ['git'] # ! (did you mean \"argv\"?)", "e2e/journeys/a.toml": oneStep})
	wantMarked(t, tree{"journey.toml": "[cli # ! not valid TOML", "e2e/journeys/a.toml": "status = 'of another dialect'"})
}

func TestTheProjectIsChecked(t *testing.T) {
	wantMarked(t, tree{"journey.toml": "", "e2e/journeys/a.toml": "\n[[steps]] # ! add [cli] argv"})
	wantMarked(t, tree{"e2e/x": "", "journey.toml": `catalogue = "e2" # ! (did you mean "e2e"?)
pass_env = ["A=1"] # ! a value goes in [env]
secrets = ["TOKEN=hunter2"] # ! never their values
vars.port = 1 # ! built in
env.DIR = "{hmoe}" # ! (did you mean {home}?)
capabilities.gpu = [] # ! needs a command
drivers.ssh.target = "a"
drivers.remote.target = "b" # ! only one
`})
}

func TestOtboxsLooseEndsAreWarnings(t *testing.T) {
	c := wantMarked(t, tree{"journey.toml": "dialect = 'otbox'\n" + withProduct, "e2e/journeys/a.toml": `status = "draft" # ? unknown key "status"
from_checkpoints = ["c-gone"] # ? there is no checkpoint
[preconditions]
min_captured_traces = 1 # ? no checkpoint provides "captured_traces"
context_tree_built = false
[[steps]]
id = "same"
argv = ["{projcet}", '{"a": 1}'] # ? {projcet} is not a variable
session_id = "x" # ? unknown key
[[steps]]
id = "same" # ? already has the id
[[steps]]
type = "write_file"
path = "x"
[[assertions]]
kind = "returncode"
equals = 0
[[assertions]]
kind = "stdout_contains"
step = "same"
value = "x"
`})
	if c == nil {
		return
	}
	j := c.Journeys[0]
	if asks := j.Asks(); len(asks) != 1 || asks[0].Key != "min_captured_traces" {
		t.Errorf("a precondition set to false must ask for nothing: %v", asks)
	}
	if j.Assertions[0].Step != j.Steps[1].ID || j.Assertions[1].Step != j.Steps[0].ID || j.Steps[0].ID == j.Steps[1].ID {
		t.Errorf("the assertions read %q and %q", j.Assertions[0].Step, j.Assertions[1].Step)
	}
}
