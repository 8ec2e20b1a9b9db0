// Package catalogue_test runs the examples of the pages on writing journeys, and files as people save them.
package catalogue_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func wantPasses(t *testing.T, p *testkit.Project, rows int) {
	t.Helper()
	outcome := p.Run("matrix", "--json", "--no-skips").Want(0)
	if got := outcome.Report().PassCount; got != rows {
		t.Fatalf("want %d passes from %s", rows, outcome)
	}
}

func TestTheTourPassesHoweverItWasSaved(t *testing.T) {
	testkit.Need(t, "git")
	p := testkit.Example(t, "tour").NotRoot()
	wantPasses(t, p, 6)

	err := fs.WalkDir(os.DirFS(p.Dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if filepath.Ext(name) == ".toml" {
			p.Write(testkit.Files{name: "\ufeff# Saved on Windows.\r\n\r\n" + strings.ReplaceAll(p.Read(name), "\n", " \r\n")})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if row := p.Run("push", "--json").Want(0).Row("push"); !row.CheckpointCacheHit {
		t.Error("a checkpoint that means the same was built again")
	}
}

func TestTheOtboxExamplePasses(t *testing.T) {
	testkit.Need(t, "git")
	p := testkit.Example(t, "otbox")
	wantPasses(t, p, 1)

	p.Write(testkit.Files{"tests/otbox/catalogue/journeys/later.toml": "status = 'draft'\nseed = 'c-not-yet'\n[[steps]]\nargv = ['status']\n"})
	p.Run("check").Want(2, `unknown key "status"`)
	p.Write(testkit.Files{"journey.toml": strings.Replace(p.Read("journey.toml"), "strict = true", "", 1)})
	p.Run("check").Want(0, `warning: tests/otbox/catalogue/journeys/later.toml:1: unknown key "status"`, "valid: 2 journeys")
	if row := p.Run("matrix", "--json").Want(0).Row("later"); row.Verdict != "SKIP" || !strings.Contains(row.Reason, "c-not-yet") {
		t.Errorf("got %s: %s", row.Verdict, row.Reason)
	}
}

func TestAnInvalidFileStopsEverythingBeforeTheBuild(t *testing.T) {
	p := testkit.New(t, testkit.Files{
		"journey.toml":           "[cli]\nargv = ['true']\nbuild = ['touch', 'built']\n",
		"e2e/journeys/good.toml": "[[steps]]\n",
		"e2e/journeys/bad.toml":  "[[steps]]\n[[steps]]\nexpcet = 'false'\n[[steps]]\n",
	})
	for _, command := range []string{"bad", "run", "matrix", "check"} {
		p.Run(command).Want(2, `e2e/journeys/bad.toml:3: unknown key "expcet"`)
	}
	if _, err := os.Stat(filepath.Join(p.Dir, "built")); err == nil {
		t.Error("the product was built")
	}
	p.WantNothingLeft()
}
