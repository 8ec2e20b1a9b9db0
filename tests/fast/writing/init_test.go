// Package writing_test tries the commands and the pages that a new user meets first.
package writing_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// bare makes a folder that is no project yet.
func bare(t *testing.T, files testkit.Files) *testkit.Project {
	t.Helper()
	p := testkit.New(t, files)
	if err := os.Remove(filepath.Join(p.Dir, "journey.toml")); err != nil {
		t.Fatal(err)
	}
	return p
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in\n%s", part, text)
		}
	}
}

func TestInitWritesAJourneyThatPassesUntilTheProgramChanges(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it builds Go and Rust programs")
	const goMain = "package main\nfunc main() { println(\"usage: hi\") }\n"
	// The build always runs, since two edits may get the same time.
	const makefile = "all: hi\nhi: hi.c force\n\t$(CC) -o $@ hi.c\nforce:\n"
	const cMain = "#include <stdio.h>\nint main(void) { puts(\"usage: hi\"); return 0; }\n"
	for name, c := range map[string]struct {
		needs, source, says string
		args                []string
		files               testkit.Files
	}{
		"Go": {"go", "cmd/hi/main.go", "to test another (./cmd/gen)", nil, testkit.Files{
			"go.mod": "module example.com/hi/v2\ngo 1.22\n", "cmd/hi/main.go": goMain, "cmd/gen/main.go": goMain, "package.json": "{}",
		}},
		"Cargo": {"cargo", "src/main.rs", "found the Cargo program hi", nil, testkit.Files{
			"Cargo.toml": "[package]\nname = \"hi\"\nversion = \"0.1.0\"\n", "src/main.rs": `fn main() { println!("usage: hi"); }`,
		}},
		"npm": {"node", "bin/hi.js", "found the npm program hi", nil, testkit.Files{
			"package.json": "\uFEFF{\r\n\"name\": \"@ann/hi\", \"bin\": \"./bin/hi.js\"}", "bin/hi.js": `console.log("usage: hi")`,
		}},
		"Python entry point": {"python3", "src/hi/cli.py", "found the Python program hi", nil, testkit.Files{
			"pyproject.toml": "[project]\nname = \"hi\"\n[project.scripts]\nhi = \"hi.cli:main\"\n", "src/hi/cli.py": "def main(): print('usage: hi')\n",
		}},
		"Python package": {"python3", "hi/__main__.py", "found the Python program hi", nil, testkit.Files{
			"setup.py": "", "hi/__main__.py": "print('usage: hi')\n",
		}},
		"Make":                                  {"make", "hi.c", "found the Make program hi", nil, testkit.Files{"Makefile": makefile, "hi.c": cMain}},
		"a program that make has not built yet": {"make", "hi.c", "wrote journey.toml", []string{"--cli", "./hi"}, testkit.Files{"Makefile": makefile, "hi.c": cMain}},
		"a lone shell script": {"sh", "hi.sh", "found the shell program hi.sh", nil, testkit.Files{
			"hi.sh": "#!/bin/sh\necho 'usage: hi'\n", "install.sh": "#!/bin/sh\n",
		}},
		"a script that only fails with its usage": {"sh", "my tool", "wrote journey.toml", []string{"--cli", "./my tool"}, testkit.Files{
			"my tool": "#!/bin/sh\necho 'usage: hi' >&2; exit 2\n",
		}},
		"an interpreter and its script": {"sh", "hi.sh", "wrote journey.toml", []string{"--cli", "sh hi.sh"}, testkit.Files{
			"hi.sh": `[ "$1" = --version ] && echo 'usage: hi'`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, c.needs)
			p := bare(t, c.files)
			p.Run(append([]string{"init"}, c.args...)...).Want(0, c.says, "journey smoke")
			p.Run("smoke").Want(0, "1 passed")
			if c.source != "my tool" {
				p.Write(testkit.Files{"e2e/journeys/piped.toml": "[[steps]]\ntype = 'shell'\nrun = 'hi --version 2>&1 | grep usage'\n"})
				p.Run("piped").Want(0)
			}
			p.Write(testkit.Files{c.source: strings.Replace(p.Read(c.source), "usage: hi", "broken", 1)})
			p.Run("smoke", "--keep=never").Want(1, "usage: hi")
			if text := p.Read("journey.toml") + p.Read("e2e/journeys/smoke.toml"); strings.Contains(text, p.Dir) {
				t.Errorf("the files hold only in this checkout:\n%s", text)
			}
			p.WantNothingLeft()
		})
	}
}

func TestPythonInABoxHasWhatTheUsersHomeAndVirtualEnvironmentGiveIt(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	p := bare(t, testkit.Files{"main.py": "import extra; print(extra.text)\n"})
	ask := func(argv ...string) string {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = p.Dir, append(os.Environ(), p.Env...)
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(argv, err)
		}
		return strings.TrimSpace(string(out))
	}
	// As with pyenv or asdf, python3 is a shim that needs the real home.
	python := ask("python3", "-c", "import sys; print(sys._base_executable)")
	p.Write(testkit.Files{"home/shims/python3": "#!/bin/sh\nexec \"$(cat \"$HOME/version\")\" \"$@\"\n", "home/version": python})
	p.Env = []string{"HOME=" + p.Dir + "/home", "PATH=" + p.Dir + "/home/shims:" + os.Getenv("PATH"), "VIRTUAL_ENV=", "PYTHONUSERBASE="}
	install := func(python, where, text string) {
		dir := ask(python, "-c", "import os, site; print(os.path.relpath(site."+where+"))")
		p.Write(testkit.Files{dir + "/extra.py": "text = '" + text + "'"})
	}
	install(python, "getusersitepackages()", "from the user")
	p.Run("init").Want(0)
	wantText(t, p.Read("e2e/journeys/smoke.toml"), "from the user")

	ask(python, "-m", "venv", "--without-pip", ".venv")
	install(p.Dir+"/.venv/bin/python", "getsitepackages()[0]", "from the venv")
	p.Run("smoke", "--keep=never").Want(1, "from the venv")
}

func TestInitOverwritesNothingAndGoesOnAfterAMendedFault(t *testing.T) {
	t.Parallel()
	p := bare(t, testkit.Files{"tool": "#!/bin/sh\necho 'Traceback: no module named x' >&2; exit 1\n", "other": "#!/bin/sh\n", "e2e/schema/journey.json": "mine"}).NotRoot()
	p.Run("init").Want(2, "found no Go, Cargo, npm, Python or Make project", "--cli")
	p.Run("init", "--cli", "no-such-program").Want(2, "no-such-program")
	p.Run("init", "--cli", "tool | less").Want(2, "no shell syntax")
	p.Run("init", "--cli", "tool").Want(1, "no module named x", "run `journey init` again")
	p.Run("smoke").Want(2, `no journey is named "smoke"`)

	edited := p.Read("journey.toml") + "# mine\n"
	p.Write(testkit.Files{"journey.toml": edited, "tool": "#!/bin/sh\necho mended\n"})
	var doc struct{ Files []string }
	p.Run("init", "--json").Want(0).JSON(&doc)
	p.Run("init").Want(2, "overwrites nothing")
	if len(doc.Files) != 1 || p.Read("journey.toml") != edited || p.Read("e2e/schema/journey.json") != "mine" {
		t.Errorf("init wrote %q, or over a file", doc.Files)
	}
	p.Run("smoke").Want(0)
}
