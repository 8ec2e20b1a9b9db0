//go:build slow

// Package importing_test imports the scripts of two real suites, and holds the journeys to what the scripts do.
package importing_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

// edit replaces a text in a file of the module.
type edit struct{ file, old, new string }

type suite struct {
	module, product string
	scripts         string
	build, flags    []string
	needGo          []string // the scripts that depend on the suite's Go code
	quicken         []edit
	faults          []edit
}

var age = suite{
	module: "filippo.io/age@v1.3.2", product: "age", scripts: "cmd/age/testdata",
	build: []string{"./cmd/age", "./cmd/age-keygen", "./cmd/age-plugin-batchpass", "./extra/age-plugin-pq"},
	flags: []string{"--program", "age-keygen", "--program", "age-plugin-pq"},
	// TestMain has the plugin of the first, and fixes the random words of the second.
	needGo: []string{"plugin", "scrypt"},
	// Each passphrase would take a second. TestMain lowers this too.
	quicken: []edit{{"scrypt.go", "workFactor: 18", "workFactor: 10"}},
	faults: []edit{
		{"cmd/age/age.go", "input and output file are the same", "oops"},
		{"cmd/age/age.go", "Enter passphrase", "Say the word"},
		{"cmd/age/tui.go", "os.Exit(1)", "os.Exit(0)"},
		{"cmd/age/age.go", "if _, err := io.Copy(out, r); err != nil {", "if _, err := io.Copy(out, io.LimitReader(r, 3)); err != nil {"},
	},
}

var shfmt = suite{
	module: "mvdan.cc/sh/v3@v3.14.1", product: "shfmt", scripts: "cmd/shfmt/testdata/script",
	build:  []string{"./cmd/shfmt"},
	needGo: []string{"walk"},
	faults: []edit{
		{"cmd/shfmt/main.go", "syntax.Simplify(node)", "_ = node"},
		{"cmd/shfmt/main.go", "maybeio.WriteFile(path, res, perm)", "maybeio.WriteFile(path, src, perm)"},
		{"cmd/shfmt/main.go", "os.Exit(status)", "os.Exit(0 * status)"},
	},
}

// imported is a copy of a suite's module, as a project with the journeys of its scripts.
type imported struct {
	suite
	*testkit.Project
}

func (s suite) open(t *testing.T) imported {
	t.Helper()
	testkit.Need(t, "go")
	download := exec.Command("go", "mod", "download", "-json", s.module)
	download.Dir = t.TempDir()
	out, err := download.Output()
	var module struct{ Dir string }
	if err != nil || json.Unmarshal(out, &module) != nil {
		testkit.Missing(t, fmt.Sprintf("%s could not be downloaded: %v: %s", s.module, err, out))
	}
	build, _ := json.Marshal(append([]string{"go", "build", "-buildvcs=false", "-o", "{stage}/"}, s.build...))
	p := imported{s, testkit.New(t, testkit.Files{"journey.toml": fmt.Sprintf("strict = true\n[cli]\nargv = [%q]\nbuild = %s\n", s.product, build)})}
	p.Env = []string{"GOTOOLCHAIN=local"}
	if err := os.CopyFS(p.Dir, os.DirFS(module.Dir)); err != nil {
		t.Fatal(err)
	}
	for _, e := range s.quicken {
		p.apply(t, e)
	}
	p.Run(append([]string{"import", s.scripts}, s.flags...)...).Want(0)
	return p
}

func (p imported) apply(t *testing.T, e edit) (undo func()) {
	t.Helper()
	text := p.Read(e.file)
	if !strings.Contains(text, e.old) {
		t.Fatalf("%s lacks %q", e.file, e.old)
	}
	p.Write(testkit.Files{e.file: strings.ReplaceAll(text, e.old, e.new)})
	return func() { p.Write(testkit.Files{e.file: text}) }
}

// redJourneys returns the journeys that do not pass, apart from those that need Go code.
func (p imported) redJourneys() (red []string) {
	for _, row := range p.Run("run", "--json", "--keep=never").Report().Rows {
		if row.Verdict != report.Pass && !slices.Contains(p.needGo, row.Journey) {
			red = append(red, row.Journey)
		}
	}
	slices.Sort(red)
	return red
}

// redScripts is redJourneys for the suite's own test.
func (p imported) redScripts(t *testing.T) (red []string) {
	t.Helper()
	cmd := exec.Command("go", "test", "-json", "-vet=off", "-count=1", "-run=^TestScript$", "./cmd/"+p.product)
	cmd.Dir, cmd.Env = p.Dir, append(os.Environ(), p.Env...)
	out, _ := cmd.Output() // It fails when a script does.
	ran := 0
	for line := range bytes.Lines(out) {
		var event struct{ Action, Test string }
		if err := json.Unmarshal(line, &event); err != nil {
			t.Fatal(err)
		}
		name, isScript := strings.CutPrefix(event.Test, "TestScript/")
		if isScript && event.Action == "run" {
			ran++
		}
		if isScript && event.Action == "fail" && !slices.Contains(p.needGo, name) {
			red = append(red, name)
		}
	}
	if ran == 0 {
		t.Fatalf("no script ran:\n%s", out)
	}
	slices.Sort(red)
	return red
}

func (p imported) checkLength(t *testing.T) {
	t.Helper()
	var theirs, ours string
	scripts, _ := os.ReadDir(filepath.Join(p.Dir, p.scripts))
	for _, script := range scripts {
		theirs += p.Read(filepath.Join(p.scripts, script.Name()))
		ours += p.Read("e2e/journeys/" + strings.TrimSuffix(script.Name(), filepath.Ext(script.Name())) + ".toml")
	}
	inLines, inBytes := float64(strings.Count(ours, "\n"))/float64(strings.Count(theirs, "\n")), float64(len(ours))/float64(len(theirs))
	t.Logf("the %d journeys have %.2f times the lines, and %.2f times the bytes", len(scripts), inLines, inBytes)
	if len(scripts) == 0 || max(inLines, inBytes) > 1.3 {
		t.Error("that is too long")
	}
}

func TestTheJourneysPassAndFailWhereTheScriptsDo(t *testing.T) {
	for _, s := range []suite{age, shfmt} {
		t.Run(s.product, func(t *testing.T) {
			p := s.open(t)
			p.checkLength(t)
			if red := p.redJourneys(); len(red) > 0 {
				t.Fatalf("these do not pass unedited: %q", red)
			}
			for _, fault := range s.faults {
				undo := p.apply(t, fault)
				ours, theirs := p.redJourneys(), p.redScripts(t)
				t.Logf("%q fails %q", fault.new, theirs)
				if len(theirs) == 0 || !slices.Equal(ours, theirs) {
					t.Errorf("but as journeys it fails %q", ours)
				}
				undo()
			}
			p.WantNothingLeft()
		})
	}
}

// holes returns the arguments of the commands that could do nothing unnoticed, by journey.
func (p imported) holes(names ...string) map[string][]string {
	var doc report.Challenge
	p.Run(append([]string{"challenge", "--json"}, names...)...).Want(1).JSON(&doc)
	holes := map[string][]string{}
	for _, row := range doc.Rows {
		for _, lie := range row.Lies {
			if lie.Outcome == "fooled" {
				holes[row.Journey] = append(holes[row.Journey], strings.Join(lie.Argv[1:], " "))
			}
		}
	}
	return holes
}

func TestChallengeFindsThatAgeNeedNotEncrypt(t *testing.T) {
	holes := age.open(t).holes("x25519", "ed25519", "rsa", "pkcs8")
	t.Log(holes)
	if got := slices.Sorted(maps.Keys(holes)); !slices.Equal(got, []string{"ed25519", "rsa", "x25519"}) {
		t.Errorf("the holes are in %q", got)
	}
	for name, commands := range holes {
		if !slices.ContainsFunc(commands, func(line string) bool { return strings.HasPrefix(line, "-e ") }) {
			t.Errorf("the holes of %s are %q", name, commands)
		}
	}
}

func TestChallengeFindsThatShfmtNeedNotWrite(t *testing.T) {
	// The script has one custom command, which this does as its user would.
	p := shfmt.open(t)
	const file = "e2e/journeys/walk.toml"
	p.Write(testkit.Files{file: strings.SplitN(p.Read(file), "\n", 3)[2]})
	p.apply(t, edit{file, `cmd = "trim-newline`, `cmd = "truncate -s -1`})
	holes := p.holes("walk", "basic")
	if len(holes) != 1 || !slices.Equal(holes["walk"], []string{"-l -w ."}) {
		t.Errorf("the holes are %q", holes)
	}
}
