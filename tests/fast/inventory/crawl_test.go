// Package inventory_test tests the inventory through the binary.
package inventory_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/authoring/inventory"
	"github.com/journey/journey/internal/testkit"
)

func take(p *testkit.Project, code int, flags ...string) (doc inventory.Document) {
	p.Run(append([]string{"inventory", "--json"}, flags...)...).Want(code).JSON(&doc)
	return doc
}

// owners gives each command with its owners, as "name=a,b".
func owners(doc inventory.Document) (list []string) {
	for _, c := range doc.Commands {
		list = append(list, strings.TrimSuffix(c.Name+"="+strings.Join(c.Owners, ","), "="))
	}
	return list
}

func wantList(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func step(args ...string) string {
	return "[[steps]]\nargv = " + strings.ReplaceAll(fmt.Sprintf("%q\n", args), `" "`, `", "`)
}

func build(t *testing.T, name, to string, flags ...string) string {
	t.Helper()
	out, err := exec.Command("go", slices.Concat([]string{"build", "-buildvcs=false", "-o", to}, flags, []string{"./testdata/" + name})...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return to
}

func TestTheSameProductOnEachLibrary(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it builds Go programs, and starts Python for each help page")
	const python = "/usr/bin/python3"
	testkit.Need(t, python)
	for family, want := range map[string][]string{
		"cobra": {
			"add", "completion bash", "completion fish", "completion powershell", "completion zsh", "help",
			"list=behind-flags", "list done", "remote add=nested", "remote remove=alias",
		},
		"urfave":   {"add", "help", "list=behind-flags", "remote add=nested", "remote remove=alias"},
		"argparse": {"add", "list=behind-flags", "remote add=nested", "remote remove=alias"},
		"typer":    {"add", "list=behind-flags", "remote add=nested", "remote remove"},
		"yargs":    {"add", "list=behind-flags", "remote add=nested", "remote remove=alias"},
		"click":    {"add", "list=behind-flags", "remote add=nested", "remote remove"},
	} {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			argv := fmt.Sprintf("%q, %q", python, filepath.Join(testkit.Root(t), "tests/fast/inventory/testdata/todo_"+family+".py"))
			if family == "cobra" || family == "urfave" {
				argv = fmt.Sprintf("%q", build(t, family, filepath.Join(t.TempDir(), "todo")))
			} else if family == "yargs" {
				testkit.Need(t, "node")
				if _, err := os.Stat("/usr/share/nodejs/yargs"); err != nil {
					testkit.Missing(t, "this test needs node-yargs")
				}
				argv = fmt.Sprintf(`"env", "NODE_PATH=/usr/share/nodejs", "node", %q`, filepath.Join(testkit.Root(t), "tests/fast/inventory/testdata/todo_yargs.js"))
			} else if exec.Command(python, "-c", "import "+family).Run() != nil {
				testkit.Missing(t, "this test needs python3-"+family)
			}
			p := testkit.New(t, testkit.Files{
				"journey.toml":                   "[cli]\nargv = [" + argv + "]",
				"e2e/journeys/behind-flags.toml": step("--file", "add", "-v", "list", "add"),
				"e2e/journeys/nested.toml":       step("-vf", "list", "remote", "add", "remove"),
				"e2e/journeys/alias.toml":        step("remote", "rm"),
				"e2e/journeys/help.toml":         step("add", "--help") + step("add", "-h") + step("remote", "help", "add"),
			})
			wantList(t, owners(take(p, 0)), want...)
			flags := owners(inventory.Document{Commands: take(p, 0, "--flags").Flags})
			if !slices.Contains(flags, "--file=behind-flags,nested") {
				t.Errorf("the flags are %q", flags)
			}
			p.WantNothingLeft()
		})
	}
}

func TestRealPrograms(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it reads every help page of four large programs")
	for program, c := range map[string]struct{ args, has, lacks []string }{
		"restic": {[]string{"-r", "init", "backup", "."}, []string{"backup=j", "init", "key", "rebuild-index"}, []string{"Exit", "restic"}},
		"runc":   {[]string{"--root", "run", "list"}, []string{"list=j", "run", "checkpoint"}, []string{"h", "run help"}},
		"sq":     {[]string{"--known-notation", "sign", "key", "generate"}, []string{"key generate=j", "sign", "key userid add"}, []string{"key", "Encrypts", "key help"}},
		"git":    {[]string{"-C", "log", "--no-pager", "status"}, []string{"status=j", "log", "show", "clone", "bisect start"}, []string{"git", "start", "clone git"}},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, program)
			p := testkit.New(t, testkit.Files{"journey.toml": fmt.Sprintf("[cli]\nargv = [%q]", program), "e2e/journeys/j.toml": step(c.args...)})
			got := owners(take(p, 0))
			for _, name := range append(c.has, c.lacks...) {
				if slices.Contains(got, name) != slices.Contains(c.has, name) {
					t.Errorf("wrong about %q in %q", name, got)
				}
			}
		})
	}
}

func TestANewCommandFailsStrictUntilAJourneyRunsIt(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it builds a Go program twice")
	trajectories := `ignore = ["help", "completion *", "remote", "list*"]` + "\n[[trajectories]]\nname = \"daily\"\ncommands = [\"add\"%s]"
	p := testkit.New(t, testkit.Files{
		"journey.toml":          "[cli]\nargv = [\"./todo\"]",
		"e2e/trajectories.toml": fmt.Sprintf(trajectories, ""),
		"e2e/journeys/add.toml": step("add"),
	})
	build(t, "cobra", filepath.Join(p.Dir, "todo"))
	p.Run("inventory", "--strict").Want(0, "1 of 1")
	build(t, "cobra", filepath.Join(p.Dir, "todo"), "-ldflags=-X main.extra=archive-everything")
	p.Run("matrix", "--inventory").Want(0)
	p.Run("matrix", "--inventory", "--strict").Want(1, `command "archive-everything" is in no trajectory`, `no journey runs command "archive-everything"`)
	p.Write(testkit.Files{"e2e/trajectories.toml": fmt.Sprintf(trajectories, `, "archive-everything"`), "e2e/journeys/archive.toml": step("archive-everything", "--help")})
	p.Run("inventory", "--strict").Want(1, `e2e/trajectories.toml:2: no journey runs command "archive-everything"`)
	p.Write(testkit.Files{"e2e/journeys/archive.toml": step("archive-everything")})
	p.Run("inventory", "--strict").Want(0, "2 of 2")
	p.Run("matrix").Want(0)
}

func TestTheCrawlOnlyAsksForHelpInABoxAndOnceForAProduct(t *testing.T) {
	t.Parallel()
	const product = "#!/bin/sh\necho \"$* in ${HOME##*/} ${JOURNEY_BOX_ID:+box}\" >>\"$LOG\"\nprintf 'Usage: x\\n\\nCommands:\\n  wipe  Erase all\\n'\n"
	p := testkit.New(t, testkit.Files{"journey.toml": "[cli]\nargv = [\"./x\"]\n[env]\nLOG = \"{repo_root}/log\"", "x": product}).NotRoot()
	const asked = "--help in home box\nwipe --help in home box\n"
	for round, want := range []string{asked, asked, asked + asked} {
		if round == 2 {
			p.Write(testkit.Files{"x": product + "# changed\n"})
		}
		wantList(t, owners(take(p, 0)), "wipe")
		wantList(t, []string{p.Read("log")}, want)
	}
	p.Write(testkit.Files{".journey/commands.json": "{"})
	wantList(t, owners(take(p, 0)), "wipe")
	p.WantNothingLeft()
}

func TestFindingNoCommandIsAnError(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"endless": "#!/bin/sh\nprintf 'Usage: %s\\nCommands:\\n  more  More\\n' \"$*\""})
	for project, want := range map[string]string{
		"": "there is no product",
		"[cli]\nargv = [\"sh\", \"-c\", \"echo hello\"]":                              "found no command and no flag in the product's --help: set commands under [inventory]",
		"[cli]\nargv = [\"no-such-program\"]":                                         "no-such-program",
		"[cli]\nargv = [\"./endless\"]":                                               "more than 6 deep",
		"[inventory]\ncommands = [\"true\"]":                                          "printed no command",
		"[inventory]\ncommands = [\"sh\", \"-c\", \"echo a; echo oops >&2; exit 3\"]": "exited 3: oops",
	} {
		p.Write(testkit.Files{"journey.toml": project})
		p.Run("inventory").Want(2, want)
	}
	p.WantNothingLeft()
}
