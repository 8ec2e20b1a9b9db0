package writing_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

const secret = "s3cret-Value-91"

// scripted is a project whose product runs its argument as a script.
func scripted(t *testing.T) *testkit.Project {
	p := testkit.New(t, testkit.Files{
		"journey.toml": "secrets = [\"TOKEN\"]\n[cli]\nargv = [\"sh\", \"-c\"]\n",
		"e2e/checkpoints/used.toml": `
[[steps]]
type = "shell"
run = '''
echo old | tee a.txt b.txt ~/.rc ~/.key ~/.gone
git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm first; git rev-parse HEAD
'''
save = { head = 'trim(stdout)[-40:]' }
`,
	})
	p.Env = []string{"TOKEN=" + secret}
	return p
}

func TestNewWritesJourneysThatPassAtOnceAndSurviveTheChallenge(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it runs each new journey once for each lie")
	testkit.Need(t, "git")
	p := scripted(t)
	for name, c := range map[string]struct {
		script string
		holds  []string
	}{
		"short":   {"echo hi; echo oh >&2; exit 3", []string{`cmd = "'echo hi;`, `expect_stdout = "hi\n"`, `expect_stderr = "oh\n"`, "expect_returncode = 3"}},
		"paths":   {`pwd; echo "$HOME/x"; echo "@$TMPDIR" >&2; pwd >where`, []string{"{project}\n{home}/x\n", "@(?:{tmp})"}},
		"braces":  {`echo '{{home}} {projcet} ${home} {"a": {"b": 1}}' | tee '{{tmp}} [1]'`, []string{`expect_stdout = "{{home}} {{projcet}} ${home} {\"a\": {\"b\": 1}}\n"`}},
		"open":    {`echo "at [$(date +%T)] [..]"; echo ...`, []string{"[[..][..]] [[..]]\n[[...]]\n"}},
		"bytes":   {`printf 'a\r\n\033[1m\377\000 \n' | tee raw`, nil},
		"long":    {"seq 1 900000", []string{"\n20\n'''"}},
		"times":   {`date; date +%s; mktemp -p .; echo x >"$HOME/$(date +%Y%m%d%H%M%S).log"`, []string{"stdout_regex", "file_count_min"}},
		"files":   {"echo new >a.txt; rm b.txt; mkdir -p d/e many; touch $(seq -f many/%g 20)", []string{`["d/e", "many/**"]`, `modified = ["a.txt"]`, `deleted = ["b.txt"]`}},
		"home":    {"echo new >>~/.rc; rm ~/.gone; mkdir ~/.cache; touch ~/.cache/$$", []string{`"cksum", "{home}/.rc"`, "path_not_exists"}},
		"mode":    {"chmod 400 ~/.key", []string{`"ls", "-ld", "{home}/.key"`}},
		"commit":  {"git -c user.name=a -c user.email=a@b commit --allow-empty -m again; git rev-parse {head}", []string{`".git/**"`, "\n{head}\n"}},
		"status":  {"git status", []string{`ignore = [".git/index"]`}},
		"unstage": {"git rm -q --cached a.txt", []string{`modified = [".git/**"]`}},
		"secret":  {`echo "key $TOKEN"; echo "basic $(printf %s "$TOKEN" | base64) ok" >&2; : ` + secret, []string{"key {env.TOKEN}", ": {env.TOKEN}"}},
	} {
		out := p.Run("new", name, "--from", "used", "--", c.script).Want(0, "wrote e2e/journeys/"+name)
		text := p.Read("e2e/journeys/" + name + ".toml")
		wantText(t, text, c.holds...)
		for _, private := range []string{p.Boxes, secret, base64.StdEncoding.EncodeToString([]byte(secret))} {
			if strings.Contains(text+out.Stdout+out.Stderr, private) {
				t.Errorf("%s holds %s:\n%s", name, private, text)
			}
		}
	}
	piped := p.Command("new", "piped", "--stdin", "--timeout", "90", "--", "cat")
	piped.Stdin = strings.NewReader("{home} \r\n")
	if out, err := piped.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	p.Run("matrix", "--no-skips").Want(0, "15 passed")
	p.Run("challenge").Want(0)
	p.WantNothingLeft()
}

func TestNewRunsTheProductOnceAndSaysWhenThatShowedLittle(t *testing.T) {
	t.Parallel()
	p := scripted(t)
	p.Write(testkit.Files{"data.txt": strings.Repeat("too long to bring in\n", 5000)})
	p.Run("new", "idle", "--once", "--", "echo ran >>'{repo_root}/count'").Want(0, "printed nothing and changed no file")
	if p.Read("count") != "ran\n" {
		t.Error("the product did not run exactly once")
	}
	p.Run("new", "list", "--", `cat "$0"`, "data.txt").Want(0, "exited 1", "write {repo_root}/data.txt", "journey run list")
	p.Run("new", "deep/blank").Want(0)
	p.Run("blank").Want(1, "NOTHING_CHECKED")
	p.Run("new", "other/blank", "--json").Want(0, `"other/blank"`)
}

func TestNewRefusesAndWritesNothing(t *testing.T) {
	t.Parallel()
	p := scripted(t)
	p.Write(testkit.Files{"e2e/journeys/a/taken.toml": "[[steps]]\ntype = \"shell\"\nrun = \":\"\n"})
	p.Run("new").Want(2, "name the journey")
	p.Run("new", "x", "add", "milk").Want(2, "journey new x -- add milk")
	p.Run("new", "../x").Want(2, "cannot be the name")
	p.Run("new", "taken").Want(2, "e2e/journeys/a/taken.toml")
	p.Run("new", "x", "--from", "usd").Want(2, `did you mean "used"`)
	p.Run("new", "x", "--", "\xff").Want(2, "UTF-8")
	p.Run("new", "x", "--", "echo {head}").Want(1, "head")
	p.Run("new", "x", "--timeout", "0.2", "--", "sleep 600").Want(1, "still running", "service")
	p.Write(testkit.Files{"journey.toml": ""})
	p.Run("new", "x", "--").Want(2, "names no product")
	if entries, _ := os.ReadDir(filepath.Join(p.Dir, "e2e/journeys")); len(entries) != 1 {
		t.Errorf("the journeys are now %v", entries)
	}
	p.WantNothingLeft()
}
