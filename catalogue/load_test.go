package catalogue

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func mustLoad(t *testing.T, o Options) *Catalogue {
	t.Helper()
	c, err := Load(o)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func ids(steps ...*Step) string {
	var list []string
	for _, step := range steps {
		list = append(list, step.ID)
	}
	return strings.Join(list, " ")
}

func TestDefaultsAreFilledIn(t *testing.T) {
	c := mustLoad(t, Options{Dir: write(t, tree{
		"e2e/flows/f.toml":     "[[steps]]\nid = 'inner'",
		"e2e/scenarios/s.toml": "agent = 'echo'\nturns = [{ prompt = '', expect_regex = '.' }]",
		"e2e/journeys/deep/a.toml": `matrix = { z = [1], a = [2], m = [3] }
setup = [{}, { type = "flow", name = "f" }]
cleanup = [{ type = "flow", name = "f" }]
[[steps]]
hint = "look"
expect_returncode = [1, 2]
effects = [{ read = { type = "shell", run = "ls" } }]
[[steps]]
[[steps]]
[[assertions]]
kind = "returncode"
equals = 3
[[assertions]]
kind = "returncode"
step = "cli-0"
equals = 1
[[assertions]]
kind = "files_changed"
step = "cli-1"
created = ["x"]
[[assertions]]
kind = "path_exists"
path = "x"
`})})
	j := c.Journeys[0]
	first, second, last := j.Steps[0], j.Steps[1], j.Steps[2]
	for _, c := range [][2]any{
		{[]string{j.Name, j.Path, j.Lane, j.TierLabel}, "[a e2e/journeys/deep/a.toml core bronze]"},
		{ids(slices.Collect(c.Walk(j.Setup, j.Steps, j.Cleanup))...), "setup-cli-0 flow-1 inner cli-0 cli-0-effect-0 cli-1 cli-2 flow-0"},
		{j.Matrix, "[{z [1]} {a [2]} {m [3]}]"},
		{[]any{first.Pos, second.Pos, j.Assertions[1].Pos.Line}, "[e2e/journeys/deep/a.toml:4 e2e/journeys/deep/a.toml:8 13]"},
		{first.Hint, "[{ look }]"},
		{[]Returncodes{first.ExpectReturncode, second.ExpectReturncode, last.ExpectReturncode}, "[{false [1 2] false } {false [] false } {true [] false }]"},
		{[]bool{first.Compared, second.Compared}, "[false true]"},
		{[]string{j.Assertions[0].Step, j.Assertions[3].Step}, "[cli-2 ]"},
		{c.Scenarios["s"].Capture.ArtifactDir, "s"},
	} {
		if got := fmt.Sprint(c[0]); got != c[1] {
			t.Errorf("got %s, want %s", got, c[1])
		}
	}
}

func TestEachFileKnowsItsOwnVariables(t *testing.T) {
	c := mustLoad(t, Options{Vars: []string{"flag"}, Dir: write(t, tree{
		"journey.toml":           withProduct + "[vars]\nshared = 1",
		"e2e/checkpoints/c.toml": "[[audit]]\nsave.audited = 'stdout'",
		"e2e/flows/f.toml":       "params = ['param']\n" + oneStep,
		"e2e/journeys/a.toml":    "vars.own = 1\nmatrix.axis = [1]\n[[steps]]\ntype = 'flow'\nname = 'f'\nwith.param = 1\nsave.saved = 'stdout'",
		// A near miss of what only another journey saves is plain text.
		"e2e/journeys/b.toml": "[[steps]]\nargv = ['{saves}']",
	})})
	for file, want := range map[*File]string{
		&c.Journeys[0].File:      "nonce flag shared audited own axis saved",
		&c.Journeys[1].File:      "nonce flag shared audited saved",
		&c.Flows["f"].File:       "nonce flag shared audited param own axis saved",
		&c.Checkpoints["c"].File: "shared audited",
	} {
		known := slices.DeleteFunc(strings.Fields("nonce flag shared audited param own axis saved"), func(name string) bool { return !file.Names.Has(name) })
		if got := strings.Join(known, " "); got != want {
			t.Errorf("%s knows %s, want %s", file.Path, got, want)
		}
	}
	if _, err := Load(Options{Dir: c.Root, Vars: []string{"home"}}); err == nil || !strings.Contains(err.Error(), `--var: "home" is built in`) {
		t.Errorf("got %v", err)
	}
}

func TestADefinitionChangesOnlyWithItsMeaning(t *testing.T) {
	definition := func(text string) []byte {
		return mustLoad(t, Options{Dir: write(t, tree{"e2e/checkpoints/c.toml": text})}).Checkpoints["c"].Definition
	}
	const text = "provides.n = 1\n[[steps]]\ntype = 'shell'\nrun = '''\na\nb'''\n"
	for variant, same := range map[string]bool{
		"\ufeff# comment\r\ndescription = 'x'\r\n" + strings.ReplaceAll(text, "\n", "\r\n"): true,
		"steps = [{ run = \"a\\nb\", type = 'shell' }]\n[provides]\nn = 1":                  true,
		strings.Replace(text, "b'''", "c'''", 1):                                            false,
		strings.Replace(text, "= 1", "= 1.0", 1):                                            false,
	} {
		if bytes.Equal(definition(variant), definition(text)) != same {
			t.Errorf("same must be %t for %q", same, variant)
		}
	}
}

func TestJourneysAreFoundByNameAndByPath(t *testing.T) {
	root := write(t, tree{"e2e/journeys/undo.toml": oneStep, "sub/undo.toml": oneStep, "elsewhere/linked.toml": oneStep})
	if err := errors.Join(os.Symlink("../../elsewhere", root+"/e2e/journeys/link"), os.Symlink(".", root+"/e2e/journeys/loop")); err != nil {
		t.Fatal(err)
	}
	c := mustLoad(t, Options{Dir: root + "/sub", Paths: []string{"undo.toml", "undo", "../e2e/journeys/undo.toml"}})
	for arg, want := range map[string]string{
		"undo":                      "e2e/journeys/undo.toml",
		"linked":                    "e2e/journeys/link/linked.toml",
		"./undo.toml":               "sub/undo.toml",
		"../e2e/journeys/undo.toml": "e2e/journeys/undo.toml",
		"udno":                      `no journey is named "udno" (did you mean "undo"?)`,
		"../journey.toml":           "../journey.toml is not a journey: `journey list` shows them",
	} {
		j, err := c.Find(arg)
		if err == nil && j.Path != want || err != nil && err.Error() != want {
			t.Errorf("%s: got %v, %v", arg, j, err)
		}
	}
	if len(c.Journeys) != 3 {
		t.Errorf("got %d journeys", len(c.Journeys))
	}
	if c := mustLoad(t, Options{Dir: t.TempDir(), Paths: []string{root + "/sub/undo.toml"}}); c.Root != root {
		t.Errorf("a file belongs to the project it lies in, not to %s", c.Root)
	}
	if _, err := Load(Options{Dir: root, Paths: []string{"sub/und.toml"}}); err == nil || !strings.Contains(err.Error(), `did you mean "undo.toml"`) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAPathNeedsNoProject(t *testing.T) {
	root := write(t, tree{"t/journeys/a.toml": "seed = 'c'\n" + oneStep, "t/checkpoints/c.toml": "composed_from = 'b'", "t/checkpoints/b.toml": ""})
	if err := os.Remove(filepath.Join(root, "journey.toml")); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(Options{Dir: root}); !errors.Is(err, ErrNoProject) {
		t.Errorf("got %v", err)
	}
	c := mustLoad(t, Options{Dir: root, Paths: []string{"t/journeys/a.toml"}, Product: true})
	if chain := c.Chain("c"); c.Root != root || len(chain) != 2 || chain[0].Name != "b" {
		t.Errorf("got %s and %v", c.Root, chain)
	}
}

func TestAFileOfNothingButFaultsIsNotCheckedToItsEnd(t *testing.T) {
	_, err := Load(Options{Dir: write(t, tree{"e2e/journeys/a.toml": strings.Repeat("[[steps]]\nexpect = 'steps.gone != nil'\n", 1000)})})
	invalid, _ := errors.AsType[*InvalidError](err)
	if invalid == nil || len(invalid.Problems) != maxProblems+1 || !strings.Contains(invalid.Problems[0].Message, "checking stopped after 100") {
		t.Errorf("got %.300v", err)
	}
}

func TestPreconditionsSayWhatIsMissing(t *testing.T) {
	provides := map[string]any{"commits": int64(3), "has_remote": true, "dirty": false, "skills": []any{"a", int64(1)}, "schema": "0.3"}
	for _, c := range []struct {
		Ask
		want string
	}{
		{Ask{"min_commits", int64(3)}, ""},
		{Ask{"min_commits", 3.5}, "needs commits of at least 3.5, has 3"},
		{Ask{"requires_commits_min", int64(4)}, "needs commits of at least 4, has 3"},
		{Ask{"commits", int64(2)}, ""},
		{Ask{"min_tags", int64(1)}, "needs tags of at least 1, has none"},
		{Ask{"requires_remote", true}, ""},
		{Ask{"requires_has_remote", true}, ""},
		{Ask{"requires_remote", false}, "needs has_remote or remote to be false"},
		{Ask{"requires_dirty", true}, "needs has_dirty or dirty to be true"},
		{Ask{"dirty", false}, ""},
		{Ask{"requires_skills", []any{1.0}}, ""},
		{Ask{"requires_skills", []any{"1"}}, `needs ["1"] in skills`},
		{Ask{"schema", "0.3"}, ""},
		{Ask{"schema", "0.4"}, `needs schema = "0.4", has "0.3"`},
	} {
		if got := c.Unmet(provides); !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%v: got %q", c.Ask, got)
		}
	}
}

// BenchmarkLoad reads 1,000 journeys of 5 steps, each with an expression of its own.
func BenchmarkLoad(b *testing.B) {
	files := tree{}
	for i := range 1000 {
		text := "description = \"One of many.\"\n"
		for n := range 5 {
			text += fmt.Sprintf("\n[[steps]]\ntype = \"shell\"\nargv = [\"/bin/echo\", \"hello %d %d\"]\nexpect = 'stdout == \"hello %[1]d %d\\n\"'\n", i, n)
		}
		files[fmt.Sprintf("e2e/journeys/j%d.toml", i)] = text
	}
	dir := write(b, files)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Load(Options{Dir: dir}); err != nil {
			b.Fatal(err)
		}
	}
}
