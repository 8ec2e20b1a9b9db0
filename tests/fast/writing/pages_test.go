package writing_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/journey/journey/internal/testkit"
)

func TestTheReadmeWorksAsWritten(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bats")
	p := bare(t, nil)
	for _, name := range []string{"todo", "todo.bats"} {
		p.Write(testkit.Files{name: p.Read(filepath.Join(testkit.Root(t), "examples", "fooled", name))})
	}
	p.Follow("../README.md")
	const fix = "sort -o fruit.txt fruit.txt"
	wantText(t, p.Read(filepath.Join(testkit.Root(t), "README.md")), fix)
	p.Write(testkit.Files{"sort.toml": strings.Replace(p.Read("sort.toml"), "sort fruit.txt >fruit.txt", fix, 1)})
	p.Run("sort.toml").Want(0)
	p.Run("down", "--all").Want(0)
	p.WantNothingLeft()
}

func TestTheTutorialWorksAsWritten(t *testing.T) {
	t.Parallel()
	p := bare(t, nil)
	p.Follow("start/tutorial.md")
	p.WantNothingLeft()
}

func TestTheGuidesWorkAsWritten(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it runs every command of the guides")
	for page, c := range map[string]struct {
		example string
		needs   []string
	}{
		"boxes.md":                        {"todo", nil},
		"checkpoints.md":                  {"git", []string{"git"}},
		"cli.md":                          {"todo", nil},
		"fixtures.md":                     {"todo", nil},
		"from-bats.md":                    {"todo", []string{"bats"}},
		"from-testscript.md":              {"todo", nil},
		"journeys.md":                     {"tour", []string{"git"}},
		"letting-an-agent-write-tests.md": {"todo", nil},
		"reports.md":                      {"todo", nil},
		"selection.md":                    {"tour", []string{"git"}},
		"services.md":                     {"redis", []string{"redis-server"}},
		"stubs.md":                        {"todo", nil},
		"terminals.md":                    {"terminal", nil},
		"tracing.md":                      {"todo", nil},
		"troubleshooting.md":              {"todo", nil},
	} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, c.needs...)
			if page == "tracing.md" {
				testkit.LinuxOnly(t, "tracing")
			}
			p := testkit.Example(t, c.example)
			p.Follow("guides/" + page)
			p.WantNothingLeft()
		})
	}
}

func TestTheBuildOfEachLanguageWorks(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it builds Go, Rust and C programs")
	for example, needs := range map[string]string{
		"builds/go": "go", "builds/rust": "cargo", "builds/c": "make", "builds/node": "npm", "builds/python": "python3", "monorepo": "go",
	} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, needs)
			p := testkit.Example(t, example)
			if needs == "python3" {
				testkit.Shell(t, p.Dir, "python3 -m venv --without-pip .venv")
			}
			p.Run("run", "--no-skips").Want(0)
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
