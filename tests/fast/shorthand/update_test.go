package shorthand_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func randomOutput(r *rand.Rand) string {
	pieces := []string{"a", "b c", " ", "\n", "\n", "\n...\n", "[..]", "[[..]]", "[[...]]", "[", "]", "{project}", "{{home}}", "{projcet}", "{", "}",
		"$", "'", "'''", `"`, `"""`, `\`, `\n`, "\r\n", "\t", "é", "\x1b[0m", "#", "took 12ms"}
	var out strings.Builder
	for range r.IntN(12) {
		out.WriteString(pieces[r.IntN(len(pieces))])
	}
	return out.String()
}

func TestUpdateChangesOnlyTheExpectedTextsAndIsThenGreen(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(19, 1))
	oldTexts := []string{`"old"`, `''`, "'''\nold\n...\nend\n'''", "\"\"\"\ntook [..]ms\n\"\"\"", `"a[..]\n"`}
	files := testkit.Files{"journey.toml": "[cli]\nargv = ['cat']\n"}
	frames := map[string]*regexp.Regexp{}
	for style, restyle := range map[string]*strings.Replacer{"lf": strings.NewReplacer(), "crlf": strings.NewReplacer("\n", "\r\n", "# top", "\ufeff# top")} {
		// Each \x00 marks an expected text.
		frame := "# top: expect_stdout = \"x\"\n"
		for i := range testkit.Rounds(20, 300) {
			frame += fmt.Sprintf("\n[[cases]] # case\n  name='c%d'\nraw = %t\ncmd   = 'f'\nfiles.f.base64 = '%s'\nexpect_stdout =\t\x00  # why\nexpect_files = {  'f' = \x00 }\n",
				i, r.IntN(4) == 0, base64.StdEncoding.EncodeToString([]byte(randomOutput(r))))
		}
		name := "e2e/journeys/" + style + ".toml"
		files[name] = restyle.Replace(regexp.MustCompile("\x00").ReplaceAllStringFunc(frame, func(string) string { return oldTexts[r.IntN(len(oldTexts))] }))
		const tomlString = `(?s:'''.*?'''|""".*?"""|'[^'\n]*'|"(?:[^"\\\n]|\\.)*")`
		frames[name] = regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(restyle.Replace(frame)), "\x00", tomlString) + "$")
	}
	p := testkit.New(t, files)
	p.Run("matrix", "--update").Want(0, "lf.toml", "crlf.toml")
	for name, frame := range frames {
		text := p.Read(name)
		mixesLineEnds := strings.Contains(text, "\r") && strings.Count(text, "\n") != strings.Count(text, "\r\n")
		if text == files[name] || !frame.MatchString(text) || mixesLineEnds {
			t.Errorf("%s has not changed in just its expected texts:\n%s", name, text)
		}
	}
	p.Run("matrix").Want(0)
	if again := p.Run("matrix", "--update", "--json").Want(0).Report().Updated; len(again) > 0 {
		t.Errorf("a second --update rewrote %v", again)
	}
}

func TestUpdateWritesOnlyWhatIsSafeToCommit(t *testing.T) {
	t.Parallel()
	const stale = "[[steps]]\ncmd = 'new'\nexpect_stdout = 'old'\n"
	untouched := testkit.Files{
		"e2e/journeys/later-step.toml": stale + "[[steps]]\ntype = 'shell'\nrun = 'false'\n",
		"e2e/journeys/assertion.toml":  stale + "[[assertions]]\nkind = 'path_exists'\npath = 'none'\n",
		"e2e/journeys/cleanup.toml":    stale + "[[cleanup]]\ntype = 'shell'\nrun = 'false'\n",
		"e2e/journeys/code.toml":       stale + "expect_returncode = 1\n",
		"e2e/journeys/sensitive.toml":  stale + "sensitive = true\n",
		"e2e/journeys/declared.toml":   stale + "[[declared]]\nsupport = 'partial'\nfails_at = 'cli-0'\nreason = 'known'\n",
		"e2e/journeys/secret.toml":     "[[steps]]\ncmd = 'key={env.TOKEN}'\nexpect_stdout = 'old'\n",
		"e2e/journeys/path.toml":       "[[steps]]\ntype = 'shell'\nrun = 'echo \"@$PWD\"'\nexpect_stdout = 'old'\n",
		"e2e/journeys/binary.toml":     "[[steps]]\nargv = ['\\377']\nexpect_stdout = 'old'\n",
		"e2e/journeys/matrix.toml":     "[matrix]\nv = ['old', 'new']\n[[steps]]\ncmd = '{v}'\nexpect_stdout = 'old'\n",
		"e2e/journeys/flow.toml":       "[[steps]]\ntype = 'flow'\nname = 'shared'\n",
		"e2e/flows/shared.toml":        stale,
	}
	rewritten := map[string][3]string{ // the journey up to its expected text, that text, and what it must become
		"paths":     {"[[steps]]\ncmd = 'in:{project}/a:{nonce}'", `"old"`, `"in:{project}/a:{nonce}"`},
		"raw-paths": {"[[steps]]\ntype = 'shell'\nraw = true\nrun = 'echo {home} $PWD'", `"old"`, `"{home} [..]\n"`},
		"raw-brace": {"[[steps]]\ncmd = '{{home}}'\nraw = true", `"{home}"`, `"{{home}}"`},
		"values":    {"[matrix]\nv = ['one', 'two']\n[[steps]]\ncmd = 'new:{v}'", `"old:{v}"`, `"new:{v}"`},
		"retried":   {"[[steps]]\ncmd = 'new'\nretry = { within = 0.01 }", `"old"`, `"new"`},
		"wildcards": {"[[steps]]\nargv = ['id 7\\nx\\ny\\n4 files in 9ms\\n']", "'''\nid [..]\n...\n3 files in [..]ms\n'''", "'''\nid [..]\n...\n4 files in [..]ms\n'''"},
	}
	p := testkit.New(t, untouched)
	p.Env = []string{"TOKEN=a-long-secret"}
	p.Write(testkit.Files{"journey.toml": "secrets = ['TOKEN']\n" + printfProduct})
	for name, texts := range rewritten {
		p.Write(testkit.Files{"e2e/journeys/" + name + ".toml": texts[0] + "\nexpect_stdout = " + texts[1] + "\n"})
	}
	out := p.Run("matrix", "--update", "--keep", "never")
	for _, want := range []string{"holds a secret", "path of the box", "binary", "rows that share it disagree"} {
		if !strings.Contains(out.String(), want) || strings.Contains(out.String(), "a-long-secret") {
			t.Errorf("the run does not say %q, or shows the secret:\n%s", want, out)
		}
	}
	for name, text := range untouched {
		if got := p.Read(name); got != text {
			t.Errorf("%s was rewritten:\n%s", name, got)
		}
	}
	for name, texts := range rewritten {
		if got := p.Read("e2e/journeys/" + name + ".toml"); got != texts[0]+"\nexpect_stdout = "+texts[2]+"\n" {
			t.Errorf("%s does not expect %s:\n%s", name, texts[2], got)
		}
	}
}

func TestUpdateKeepsATextThatARedRowStillMatches(t *testing.T) {
	t.Parallel()
	const journey = `matrix.word = ["one", "two"]
steps = [{ cmd = "{word}", expect_stdout = "one" }, { type = "shell", run = "test {word} = two" }]
`
	p := testkit.New(t, testkit.Files{"journey.toml": printfProduct, "e2e/journeys/a.toml": journey})
	p.Run("a", "--update", "--keep=never").Want(1, "the rows that share it disagree")
	if got := p.Read("e2e/journeys/a.toml"); got != journey {
		t.Errorf("the file is now\n%s", got)
	}
}

func TestUpdateTellsOfACaseThatSharesTheTextAndDidNotRun(t *testing.T) {
	t.Parallel()
	const journey = `steps = [{ cmd = "new", expect_stdout = "old" }]
cases = [{ name = "one" }, { name = "two" }]
`
	p := testkit.New(t, testkit.Files{"journey.toml": printfProduct, "e2e/journeys/a.toml": journey, "e2e/journeys/b.toml": journey})
	p.Run("a/one", "--update").Want(0, "a.toml:1: expect_stdout was rewritten", "such as a/two")
	if out := p.Run("b", "--update").Want(0, "b.toml"); strings.Contains(out.String(), "not tried") {
		t.Errorf("both cases ran:\n%s", out)
	}
}
