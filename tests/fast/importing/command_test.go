package importing_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

const hello = "# It greets.\nexec tool say hello # politely\ncmp stdout want\n-- want --\nhello\n"

func TestAJourneyHasTheShortFormsAndTheComments(t *testing.T) {
	t.Parallel()
	const want = "# It greets.\n# politely\n[[steps]]\ncmd = \"say hello\"\nexpect_stdout = \"hello\\n\"\n"
	p := newProject(t, testkit.Files{
		"my tests/plain.txt":            hello,
		"my tests/from windows.txtar":   "\uFEFF" + strings.ReplaceAll(hello, "\n", "\r\n"),
		"my tests/more/script/deep.txt": hello,
		"my tests/more/data.txt":        "not a script",
	})
	p.Run("import", "my tests", "--into", "old").Want(0, "Imported 3 of 3 scripts.")
	for _, name := range []string{"plain", "from-windows", "more/script/deep"} {
		if got := p.Read("e2e/journeys/old/" + name + ".toml"); got != want {
			t.Errorf("%s is\n%s", name, got)
		}
	}
}

func TestALineThatHasNoTranslationIsNeverDropped(t *testing.T) {
	t.Parallel()
	p := newProject(t, testkit.Files{
		"s/custom.txt": "tool say one\ntouch made\nstdout one\nexists made\n",
		"s/faults.txt": "[fast] tool say\ntool say $FROM_GO\ntool say 'open\n! mkdir a\nstdout (\nwait nobody\n-- ../outside --\n",
	})
	p.Run("import", "s").Want(0, "s/custom.txt:2: not imported: touch made: touch is not a command of testscript",
		"faults.txt:1: not imported: [fast] tool say: [fast] is not a condition", "faults.txt:2: not imported: tool say $FROM_GO: nothing sets $FROM_GO",
		"a quote is not closed", "its usage is: mkdir DIR...", "missing closing )", "no command in the background is named nobody", "faults.txt:7:",
		"Not imported: 8 lines, in 2 journeys with a disposition.")
	p.Run("run").Want(1, "line 2, `touch made`", "2 skipped")

	// Without its disposition, a custom command is run as a program, and any other line fails.
	for _, file := range []string{"e2e/journeys/custom.toml", "e2e/journeys/faults.toml"} {
		p.Write(testkit.Files{file: strings.SplitN(p.Read(file), "\n", 3)[2]})
	}
	p.Run("custom").Want(0)
	p.Run("faults", "--keep=never").Want(1, "FAIL")
}

func TestASkipAtTheTopSkipsTheJourney(t *testing.T) {
	t.Parallel()
	p := newProject(t, testkit.Files{
		"s/runs.txt":    hello,
		"s/program.txt": "[!exec:no-such-program] skip\ntool fail\n",
		"s/always.txt":  "skip 'it is flaky'\ntool fail\n",
		"s/both.txt":    "[exec:sh] skip\ntool fail\n",
		"s/empty.txt":   "",
	})
	p.Run("import", "s").Want(0)
	p.Run("run").Want(0, "1 passed, 4 skipped", "it is flaky", "no-such-program")
}

func TestTheProjectsEnvironmentAndOtherBinariesAreUsed(t *testing.T) {
	t.Parallel()
	p := newProject(t, testkit.Files{
		"journey.toml": "strict = true\n[cli]\nargv = [\"sh\", \"{repo_root}/tool\"]\nbuild = [\"cp\", \"tool\", \"{stage}/other\"]\n[env]\nWHO = \"Ann\"\n[vars]\nwho = 1",
		"a.txt":        "mine say $WHO '{who}'\nstdout '^Ann\\n.who.$'\nother say two\nstdout two\n",
		"b.txt":        "exec mine say\n",
	})
	p.Run("import", "a.txt", "--name", "mine", "--program", "other").Want(0)
	p.Run("a").Want(0)
	p.Run("import", "b.txt").Want(0, "no script runs the product", "--name")
}

func TestNothingIsOverwrittenAndBadInputIsNamed(t *testing.T) {
	t.Parallel()
	const mine = "steps = [{ cmd = 'say mine' }]\n"
	p := newProject(t, testkit.Files{"s/a.txt": hello, "s/b.txt": hello, "s/c.txt": "\xff\xfee\x00x\x00", "e2e/journeys/a.toml": mine, "none/a.md": "", "cr.txt": "# a\rtool say\r"})
	p.Run("import", "s").Want(1, "e2e/journeys/a.toml is there already", "s/c.txt:1: this is not UTF-8", "Imported 1 of 3 scripts.")
	if got := p.Read("e2e/journeys/a.toml"); got != mine {
		t.Errorf("it became\n%s", got)
	}
	p.Run("import", "cr.txt").Want(1, "cr.txt:1: its lines end in CR alone")
	p.Run("import").Want(2, "name the scripts")
	p.Run("import", "missing").Want(2, "missing")
	p.Run("import", "none").Want(2, "has no .txtar or .txt file")
	p.Run("import", "s", "--into", "../..").Want(2, "--into takes a folder under")
}

func TestAJourneyNamedImportRunsByItsName(t *testing.T) {
	t.Parallel()
	p := newProject(t, testkit.Files{"import.txt": hello, "other.txt": hello})
	p.Run("import", "import.txt").Want(0, "wrote")
	p.Run("import").Want(0, "PASS  import")
	p.Run("import", "other.txt").Want(0, "wrote")
	p.Run("import", "other", "-j", "1").Want(0, "2 passed")
}

func TestTheKeysOfATerminalAreChecked(t *testing.T) {
	t.Parallel()
	p := newProject(t, testkit.Files{"e2e/journeys/a.toml": `steps = [
		{ cmd = "ask", tty_stdin = true },
		{ cmd = "ask", tty_file = "a", tty_stdin = true, stdin = "" },
		{ cmd = "ask", expect = 'tty != ""' },
	]`})
	p.Run("check").Want(2, "a.toml:2: tty_stdin needs a terminal", "a.toml:3: tty_stdin says where", `a.toml:4: unknown name "tty"`)
	p.Write(testkit.Files{"e2e/journeys/a.toml": `steps = [{ cmd = "ask", tty_file = "missing" }]`})
	p.Run("a", "--keep=never").Want(1, "tty_file: ")
	p.Write(testkit.Files{"e2e/journeys/a.toml": `steps = [{ cmd = "sleep 100", tty_file = "{repo_root}/tool", timeout = 0.2 }]`})
	p.Run("a", "--keep=never").Want(1, "timed out")
	p.WantNothingLeft()
}
