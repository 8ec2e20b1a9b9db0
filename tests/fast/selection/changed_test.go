package selection_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// run runs a script in the project, with a git that knows nothing of this machine.
func run(t *testing.T, p *testkit.Project, script string) {
	t.Helper()
	testkit.Need(t, "git")
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = p.Dir, append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

const release = "git init -qb main; git add -A; git commit -qm one; git tag v1.0.0"

func TestAChangePicksTheRowsThatRestOnIt(t *testing.T) {
	t.Parallel()
	const narrow = "covers = [\"lib/\"]\n"
	p := testkit.New(t, testkit.Files{
		"journey.toml": "[env]\nCONFIG = \"{catalogue}/app.ini\"",
		".gitignore":   "*.log", "README": "", "lib/x": "", "src/a/é 1.go": "a", "src/b/deep/b.go": "b", "data/rows.csv": "", "shared/f": "",
		"e2e/templates/app/f": "", "e2e/templates/base/f": "", "e2e/golden/a.txt": "", "e2e/golden/b.txt": "", "e2e/fixtures/in.json": "", "e2e/notes.md": "",
		"e2e/flows/outer.toml":       "[[steps]]\ntype = \"flow\"\nname = \"inner\"\nwith = { what = \"app\" }",
		"e2e/flows/inner.toml":       "params = [\"what\"]\n[[steps]]\ntype = \"copy\"\nfrom = \"templates/{what}\"\nto = \".\"",
		"e2e/checkpoints/base.toml":  "capture = \"real\"\ninputs = [\"data/*.csv\"]\n[[steps]]\ntype = \"copy\"\nfrom = \"templates/base\"\nto = \".\"",
		"e2e/checkpoints/child.toml": "composed_from = \"base\"\n" + sh("true"),
		"e2e/checkpoints/other.toml": sh("true"),
		"e2e/checkpoints/first.toml": "provides = { n = 3 }\n" + sh("true"),
		"e2e/checkpoints/spare.toml": "provides = { n = 3 }\n" + sh("true"),
		"e2e/journeys/asks.toml":     "covers = [\"e2e/asked\"]\npreconditions = { min_n = 2 }\n" + sh("true"), "e2e/asked": "",
		"e2e/journeys/any.toml":    sh("true"),
		"e2e/journeys/axis.toml":   "covers = [\"src/{v}/**/*.go\"]\n[matrix]\nv = [\"a\", \"b\"]\n" + sh("true") + "[[assertions]]\nkind = \"golden\"\nfile = \"{v}.txt\"",
		"e2e/journeys/flow.toml":   narrow + "[[steps]]\ntype = \"flow\"\nname = \"outer\"",
		"e2e/journeys/fork.toml":   narrow + "from_checkpoints = [\"child\", \"other\"]\n" + sh("true"),
		"e2e/journeys/lab.toml":    narrow + "[[steps]]\ntype = \"lab\"\nlab = \"l\"\naction = \"up\"\nfrom = \"other\"",
		"e2e/journeys/script.toml": narrow + sh(`cat "{catalogue}"/fixtures/in.json | wc; ls {catalogue}/linked`),
	})
	run(t, p, "ln -s ../shared e2e/linked; "+release)
	p.Run("matrix", "--changed-since").Want(0, "NOTHING_CHANGED")
	for script, want := range map[string]string{
		"touch README; echo >build.log; echo >e2e/golden/unused.txt": "",
		"echo >>e2e/notes.md":                                               "any; asks @ first; axis [v=a]; axis [v=b]; flow; fork @ child; fork @ other; lab; script",
		"echo >>README":                                                     "any",
		"echo >>e2e/checkpoints/spare.toml":                                 "",
		"sed -i s/3/1/ e2e/checkpoints/first.toml":                          "asks @ spare",
		"rm e2e/checkpoints/first.toml":                                     "asks @ spare",
		"echo >>'src/a/é 1.go'; git commit -qam two":                        "any; axis [v=a]",
		"echo >src/b/new.go":                                                "any; axis [v=b]",
		"echo >src/b/new.txt":                                               "any",
		"rm src/b/deep/b.go":                                                "any; axis [v=b]",
		"git mv src/a/*.go src/b/; git commit -qm two":                      "any; axis [v=a]; axis [v=b]",
		"echo >>e2e/golden/b.txt; git add .":                                "axis [v=b]",
		"echo >>e2e/journeys/any.toml":                                      "any",
		"mv e2e/journeys/flow.toml e2e/journeys/moved.toml":                 "moved",
		"echo >>e2e/flows/inner.toml":                                       "flow",
		"echo >e2e/templates/app/new":                                       "flow",
		"echo >>e2e/checkpoints/base.toml":                                  "fork @ child",
		"echo >>e2e/checkpoints/other.toml":                                 "fork @ other; lab",
		"chmod +x e2e/templates/base/f":                                     "fork @ child",
		"mkdir -p e2e/captures/real; echo >e2e/captures/real/metadata.json": "fork @ child",
		"echo >>data/rows.csv":                                              "any; fork @ child",
		"echo >>e2e/fixtures/in.json":                                       "script",
		"echo >>shared/f":                                                   "any; script",
		"echo >e2e/app.ini":                                                 "any; asks @ first; axis [v=a]; axis [v=b]; flow; fork @ child; fork @ other; lab; script",
		"echo >>lib/x":                                                      "any; flow; fork @ child; fork @ other; lab; script",
		"echo >>journey.toml":                                               "any; asks @ first; axis [v=a]; axis [v=b]; flow; fork @ child; fork @ other; lab; script",
	} {
		run(t, p, "git reset -q --hard v1.0.0; git clean -qfd; "+script)
		if got := strings.Join(planned(p, "--changed-since"), "; "); got != want {
			t.Errorf("after %s: got %q, want %q", script, got, want)
		}
	}
	// A file counts as named even if the row that names it is not selected.
	run(t, p, "git reset -q --hard v1.0.0; git clean -qfd; echo >>e2e/fixtures/in.json")
	p.Run("flow", "--changed-since").Want(0, "NOTHING_CHANGED")
	run(t, p, "git reset -q --hard v1.0.0; git clean -qfd; rm src/b/deep/b.go")
	p.Run("matrix", "--changed-since", "HEAD").Want(0, "CHANGED", "src/b/deep/b.go was deleted (it covers src/b/**/*.go)", "2 passed")
}

func TestTheRefIsFoundOrTheRunIsRefused(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"app/journey.toml": "catalogue = \".\"", "app/journeys/any.toml": sh("true"), "app/src": "",
		"app/journeys/typo.toml": "covers = [\"scr/**\"]\n" + sh("true"),
		"app/journeys/up.toml":   "covers = [\"../lib/*\"]\n" + sh("true"), "lib/x": "",
	})
	root := p.Dir
	p.Dir = filepath.Join(root, "app")
	p.Run("matrix", "--changed-since").Want(2, "needs a git repository")
	run(t, p, "cd ..; git init -qb main; git add -A; git commit -qm one; git tag v2.0.0-rc1; git tag latest")
	p.Run("matrix", "--changed-since").Want(2, "no vX.Y.Z tag")
	p.Run("matrix", "--changed-since", "nowhere").Want(2, `there is no commit "nowhere"`)
	p.Run("any", "--changed-since", "nowhere").Want(2, `there is no commit "nowhere"`)
	p.Run("challenge", "--changed-since", "HEAD").Want(0, "NOTHING_CHANGED")
	p.Run("matrix", "--changed-since", "").Want(2, "empty value")
	run(t, p, `git tag v1.9.0; echo >>../lib/x; git commit -qam two; git tag -am ten v1.10.0
		git switch -qc ahead; echo >>../lib/x; git commit -qam three; git tag v3.0.0; git switch -q main`)
	p.Run("matrix", "--changed-since").Want(0, "NOTHING_CHANGED", "it covers scr/**, which matches no file")
	wantList(t, planned(p, "--changed-since=v1.9.0"), "any", "up")
	run(t, p, "echo >>src; git commit -qam four")
	wantList(t, planned(p, "--changed-since", "ahead"), "any")

	run(t, p, `cd ..; git clone -q --depth 1 "file://$PWD" ../shallow`)
	p.Dir = filepath.Join(root, "../shallow/app")
	p.Run("matrix", "--changed-since").Want(2, "shallow clone", "--unshallow")
	p.Run("matrix", "--changed-since", "HEAD~1").Want(2, "shallow clone")
}

func TestAChangePicksTheRowsWhoseExpressionsReadIt(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"e2e/golden/a b": "", "e2e/golden/c": "", "e2e/golden/dir/d": "", "e2e/golden/e": "", "e2e/golden/unread": "",
		"e2e/journeys/expect.toml": sh("true") + `expect = 'read(catalogue + "/golden/a b") == ""'`,
		"e2e/journeys/glob.toml":   sh("true") + `expect = 'len(glob(repo_root + "/e2e/golden/dir/*")) == 1'`,
		"e2e/journeys/if.toml": `vars = { file = "{catalogue}/golden/c" }` + "\n" + sh("true") +
			"[[assertions]]\nkind = 'expr'\nif = 'exists(file)'\nexpr = 'stdout == catalogue'",
		"e2e/journeys/effect.toml": "matrix = { v = ['c', 'e'] }\n" + sh("true") +
			`effects = [{ read = { type = "shell", run = "ls" }, after = 'let p = catalogue + "/golden/" + v; stdout == read(p)' }]`,
	})
	run(t, p, release)
	for file, want := range map[string]string{"a b": "expect", "c": "effect [v=c]; if", "dir/new": "glob", "e": "effect [v=e]", "unread": ""} {
		run(t, p, "git reset -q --hard; git clean -qfd; echo >>'e2e/golden/"+file+"'")
		if got := strings.Join(planned(p, "--changed-since"), "; "); got != want {
			t.Errorf("after a change to %s: got %q, want %q", file, got, want)
		}
	}
}

func TestAFixturePicksTheRowsWhoseScriptsMayReadIt(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"e2e/check.sh": `cat "$(dirname "$0")/input"`, "e2e/input": "", "e2e/other": "",
		"e2e/journeys/names.toml":  sh("cat {catalogue}/input"),
		"e2e/journeys/other.toml":  sh("cat {catalogue}/other"),
		"e2e/journeys/script.toml": sh("sh {catalogue}/check.sh"),
	})
	run(t, p, release+"; echo >>e2e/input")
	wantList(t, planned(p, "--changed-since"), "names", "script")
}
