package engine_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestABoxSeesOnlyWhatWasLetIn(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":          "pass_env = ['LET_*']\n[env]\nNAMED = 'yes'\n",
		"e2e/journeys/env.toml": `steps = [{type = "shell", argv = ["env"]}, {type = "shell", run = "ls /proc/self/fd; umask"}]`,
	})
	p.Env = []string{"LET_IN=1", "KEPT_OUT=1", "TZ=Asia/Tokyo", "XDG_CONFIG_HOME=/host"}
	row := p.Run("env", "--json").Want(0).Row("env")
	var names []string
	for line := range strings.Lines(row.Steps[0].Result.Stdout) {
		name, value, _ := strings.Cut(line, "=")
		names = append(names, name)
		if inBox := name == "HOME" || name == "TMPDIR" || strings.HasPrefix(name, "XDG_"); inBox && !strings.HasPrefix(value, row.BoxRoot+"/") || name == "TZ" && value != "UTC\n" {
			t.Errorf("the box has %s", line)
		}
	}
	want := "GIT_CONFIG_PARAMETERS HOME JOURNEY_BOX_ID LANG LET_IN NAMED PATH TMPDIR TZ XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR XDG_STATE_HOME"
	if !slices.Equal(names, strings.Fields(want)) {
		t.Errorf("the box has %v", names)
	}
	if got := row.Steps[1].Result.Stdout; got != "0\n1\n2\n3\n0022\n" {
		t.Errorf("descriptors and umask: %q", got)
	}
}

func TestTheDefaultFolderOfBoxesIsPrivate(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/a.toml": `steps = [{type = "shell", run = "stat -c %a {box_root}/..", expect = 'stdout == "700\n"'}]`})
	p.Env = []string{"JOURNEY_BOXES=", "TMPDIR=" + p.Boxes}
	dir := filepath.Dir(p.Run("a", "--json").Want(0).Row("a").BoxRoot)
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	p.Run("a").Want(1, "not a 0700 folder")
}

func TestNoRowSeesAnothersChanges(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/mess.toml": `
		matrix = {mess = ["touch f .g ../h ~/i $TMPDIR/j $XDG_RUNTIME_DIR/k", "chmod 700 . ~", "cd ..; rmdir tmp; ln -s home tmp", "rm -r $HOME", "touch -d 2001-01-01 .", "true"]}
		[[steps]]
		type = "shell"
		run = "cd {box_root}; find . -mmin -600 -printf '%p %y %m\\n' | sort"
		expect = 'stdout == ". d 700\n./home d 755\n./project d 755\n./run d 700\n./tmp d 755\n"'
		[[steps]]
		type = "shell"
		argv = ["sh", "-c", "{mess}"]`})
	runs := []*testkit.Running{p.Start("matrix", "--repeat", "4", "-j", "1"), p.Start("matrix", "--repeat", "4", "-j", "5")}
	for _, run := range runs {
		run.Wait().Want(0, "24 passed")
	}
	p.WantNothingLeft()
}

func TestRowsThatShareALockNeverOverlap(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/locked.toml": `locks = ["{repo_root}"]
		steps = [{type = "shell", run = "mkdir {repo_root}/held; sleep 0.05; rmdir {repo_root}/held"}]`})
	runs := []*testkit.Running{p.Start("locked", "--repeat", "6", "-j", "4"), p.Start("locked", "--repeat", "6", "-j", "4")}
	for _, run := range runs {
		run.Wait().Want(0, "6 passed")
	}
}
