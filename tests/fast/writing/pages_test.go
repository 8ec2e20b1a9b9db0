package writing_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/journey/journey/internal/testkit"
)

// follow does what a page says. It saves each file that the page shows from examples/todo and the
// project lacks, and runs each command of a console block, which must print the lines below it.
func follow(t *testing.T, p *testkit.Project, page string) {
	onPath(t, p)
	blocks := regexp.MustCompile("(?ms)(?:<!-- from: examples/todo/(\\S+) -->\n)?^```(\\w*)\n(.*?)^```")
	ran := 0
	for _, block := range blocks.FindAllStringSubmatch(p.Read(filepath.Join(testkit.Root(t), "docs", page)), -1) {
		if _, err := os.Stat(filepath.Join(p.Dir, block[1])); err != nil {
			p.Write(testkit.Files{block[1]: block[3]})
		} else if block[2] != "console" {
			continue
		}
		for _, exchange := range strings.Split("\n"+block[3], "\n$ ")[1:] {
			line, shown, _ := strings.Cut(exchange, "\n")
			cmd := exec.Command("sh", "-c", line)
			cmd.Dir, cmd.Env = p.Dir, p.Command().Env
			out, err := cmd.CombinedOutput()
			if red := regexp.MustCompile(`(?m)^(FAIL|FOOLED)|toml:\d+: `).MatchString(shown); red != (err != nil) || !printed(shown).Match(out) {
				t.Fatalf("%s shows\n$ %s\nbut that gave %v:\n%s", page, exchange, err, out)
			}
			ran++
		}
	}
	if ran == 0 {
		t.Errorf("%s has no commands", page)
	}
}

// printed matches output that has the shown lines in order. An ellipsis, a duration and the box ids stand for any.
func printed(shown string) *regexp.Regexp {
	re := regexp.QuoteMeta(strings.TrimSpace(shown))
	re = regexp.MustCompile(`\d+\\\.\d+s\b`).ReplaceAllLiteralString(re, `\S+`)
	re = regexp.MustCompile(` +`).ReplaceAllLiteralString(re, ` +`)
	return regexp.MustCompile(strings.NewReplacer("\n", ` *\n(?s:.*)`, "…", ".*", "k3f9x2ab", `\w+`, "m8q2w5tz", `\w+`).Replace(re))
}

func TestTheTutorialWorksAsWritten(t *testing.T) {
	t.Parallel()
	p := bare(t, nil)
	follow(t, p, "start/tutorial.md")
	p.WantNothingLeft()
}

func TestTheGuidesWorkAsWritten(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it runs every command of six guides")
	for _, page := range []string{"cases.md", "cli.md", "boxes.md", "letting-an-agent-write-tests.md", "from-bats.md", "from-testscript.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			if page == "from-bats.md" {
				testkit.Need(t, "bats")
			}
			p := testkit.Example(t, "todo")
			follow(t, p, "guides/"+page)
			p.WantNothingLeft()
		})
	}
}

func TestTheTestscriptThatTheManualTranslatesPasses(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(testkit.Root(t), "examples", "todo")
	testscript.Run(t, testscript.Params{Dir: filepath.Join(dir, "testscript"), Setup: func(env *testscript.Env) error {
		env.Setenv("PATH", dir+":"+env.Getenv("PATH"))
		return nil
	}})
}
