//go:build slow

// Package desktop_test runs the desktop step through the built binary, on the real GNOME Shell, and on mutter with PipeWire.
// The tests run one at a time, because a shell that draws in software is heavy.
package desktop_test

import (
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/kinds/desktop"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func needGNOME(t *testing.T, programs ...string) {
	t.Helper()
	if err := desktop.GNOMEX11.Check(os.Environ()); err != nil {
		testkit.Missing(t, err.Error())
	}
	testkit.Need(t, programs...)
}

// wantPasses runs every row of the project, and wants that many to pass and leave nothing behind.
func wantPasses(t *testing.T, p *testkit.Project, rows int, flags ...string) {
	t.Helper()
	p.Run(append([]string{"matrix", "-j", "1", "--no-skips"}, flags...)...).Want(0, fmt.Sprintf("%d passed", rows))
	p.WantNothingLeft()
}

// withJourneys returns a project with the files of dir as its journeys.
func withJourneys(t *testing.T, dir string) *testkit.Project {
	t.Helper()
	p := testkit.New(t, nil)
	if err := os.CopyFS(filepath.Join(p.Dir, "e2e", "journeys"), os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return p
}

const read = `action = "read", oracle = `

// failure is a desktop step, as the inside of an inline table, and a part of the message that it fails with.
type failure struct{ step, message string }

// wantFailures runs one row with the steps of setup and then the failures, and wants each of those to fail.
func wantFailures(t *testing.T, p *testkit.Project, setup []string, failures []failure) *report.Document {
	t.Helper()
	steps := slices.Clone(setup)
	for _, f := range failures {
		steps = append(steps, `type = "desktop", soft = true, `+f.step)
	}
	p.Write(testkit.Files{"e2e/journeys/fails.toml": "steps = [\n{ " + strings.Join(steps, " },\n{ ") + " },\n]\n"})
	doc := p.Run("fails", "--json").Want(1).Report()
	row := doc.Rows[0]
	if row.Verdict != report.Fail || len(row.Steps) != len(steps) {
		t.Fatalf("want every step to run and the row to fail, got %s: %s", row.Verdict, row.Reason)
	}
	for i, f := range failures {
		if step := row.Steps[len(setup)+i]; step.OK || !strings.Contains(step.Message, f.message) {
			t.Errorf("%s\nwant a failure with %q, got ok=%v %q", f.step, f.message, step.OK, step.Message)
		}
	}
	return doc
}

func TestTheExampleDismissesANotification(t *testing.T) {
	needGNOME(t, "notify-send")
	wantPasses(t, testkit.Example(t, "gnome"), 2)
}

func TestTheOraclesReadTheShellForAUserWhoIsNotRoot(t *testing.T) {
	needGNOME(t, "notify-send")
	wantPasses(t, withJourneys(t, "testdata/gnome").NotRoot(), 2)
}

func TestTheJourneysOfTheOtherDesktopsPass(t *testing.T) {
	needGNOME(t, "gtk3-widget-factory", "gnome-calculator", "mousepad", "featherpad", "xclip")
	sessions := regexp.MustCompile(`(?m)^session = \[.*`)
	files := testkit.Files{}
	for _, name := range []string{"pointer.toml", "toolkits.toml", "elements.toml"} {
		text, err := os.ReadFile(filepath.Join(testkit.Root(t), "tests", "system", "desktop", "testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		files["e2e/journeys/"+name] = sessions.ReplaceAllString(string(text), `session = ["gnome-x11", "gnome-wayland"]`)
	}
	wantPasses(t, testkit.New(t, files), 6)
}

func TestTheBrowserExamplePassesOnWaylandAndCatchesABrokenPage(t *testing.T) {
	needGNOME(t, "chromium", "python3")
	p := testkit.Example(t, "browser")
	wantPasses(t, p, 1, "--var", "session=gnome-wayland")
	p.Write(testkit.Files{"site/index.html": strings.Replace(p.Read("site/index.html"), `"change"`, `"submit"`, 1)})
	p.Run("shopping", "--var", "session=gnome-wayland").Want(1, "FAIL", `step "tick"`, "1 to buy")
}

func TestEveryOracleCanFailOnWayland(t *testing.T) {
	needGNOME(t, "notify-send")
	p := testkit.New(t, nil)
	doc := wantFailures(t, p, []string{
		`type = "desktop", action = "start", session = "gnome-wayland", size = "800x600"`,
		`type = "shell", run = "notify-send -u critical Open"`,
	}, []failure{
		{read + `"notifications", expect = 'json[0].closed == "dismissed"'`, "is false"},
		{read + `"modifiers", expect = '"ctrl" in json.held'`, "is false"},
		{read + `"clipboard-image", expect = "json.present"`, "is false"},
		{read + `"pointer", expect = 'stdout == "1,1"'`, "is false"},
		{read + `"pixel", x = 200, y = 2, expect = 'stdout == "#ffffff"'`, "is false"},
		{read + `"pixel", x = 800, y = 0`, "off the screen"},
		{`action = "hover", x = 0, y = 600`, "off the screen"},
		{`action = "click", name = "Activities", timeout = 2`, "other than gnome-shell"},
	})
	shot := filepath.Join(doc.Dir, filepath.Dir(doc.Rows[0].Evidence[0]), "desktop.png")
	picture, err := png.Decode(strings.NewReader(p.Read(shot)))
	if err != nil {
		t.Fatal(err)
	}
	if size := picture.Bounds().Size(); size.X != 800 || size.Y != 600 || picture.At(200, 2) == picture.At(200, 400) {
		t.Errorf("want the top bar on a screen of 800 by 600, got %v", size)
	}
}

// A drag takes longer than this timeout, because it waits 20 ms before each of its 14 motions.
func TestADragThatTimesOutLetsGoOfTheButton(t *testing.T) {
	needGNOME(t)
	p := testkit.New(t, testkit.Files{"e2e/journeys/drag.toml": `matrix.session = ["gnome-x11", "gnome-wayland"]
steps = [
  { type = "desktop", action = "start", session = "{session}", size = "800x600" },
  { type = "desktop", action = "drag", x = 100, y = 100, to = { x = 200, y = 200 }, timeout = 0.25, soft = true },
  { type = "desktop", action = "read", oracle = "pointer", expect = "json.buttons == []" },
]`})
	for _, row := range p.Run("drag", "--json", "-j", "1").Want(1).Report().Rows {
		if len(row.Steps) != 3 || row.Steps[1].OK || !row.Steps[2].OK {
			t.Errorf("%s: want only the drag to fail, got %s after %d steps: %s", row.ID, row.Verdict, len(row.Steps), row.Steps[len(row.Steps)-1].Message)
		}
	}
}

func TestLaunchWaitsForPixelsAndOnlyTheShellClosesANotification(t *testing.T) {
	needGNOME(t, "notify-send", "dbus-send")
	wantPasses(t, withJourneys(t, "testdata/drawn"), 2)
}

func TestACoverStopsOnlyThePointer(t *testing.T) {
	needGNOME(t, "chromium", "python3")
	p := testkit.Example(t, "browser")
	p.Write(testkit.Files{"site/index.html": p.Read("site/index.html") + `<div style="position:fixed; inset:0; background:red"></div>`})
	p.Run("shopping", "--var", "session=gnome-x11").Want(1, "FAIL", `step "tick"`, "1 to buy")
}

func TestTheShellStartsAsAnotherWindowManager(t *testing.T) {
	needGNOME(t)
	wantPasses(t, testkit.New(t, testkit.Files{"e2e/journeys/argv.toml": `steps = [
  { type = "desktop", action = "start", session = "x11-mutter", argv = ["gnome-shell", "--x11"] },
  { type = "desktop", action = "read", oracle = "element", app = "gnome-shell", role = "label", name = "Activities", expect = 'json.name == "Activities"' },
]`}), 1)
}

// gdbus is the only client of the bus, until the shell connects.
func TestTheShellUsesASystemBusThatTheJourneyNames(t *testing.T) {
	needGNOME(t)
	wantPasses(t, testkit.New(t, testkit.Files{"e2e/journeys/bus.toml": `
env = { DBUS_SYSTEM_BUS_ADDRESS = "unix:path={tmp}/system" }
steps = [
  { type = "write_file", path = "bus.conf", content = '<busconfig><listen>unix:path={tmp}/system</listen><policy context="default"><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>' },
  { type = "service", run = "dbus-daemon --nofork --config-file=bus.conf", ready_path = "{tmp}/system" },
  { type = "shell", run = "gdbus call -y -d org.freedesktop.DBus -o / -m org.freedesktop.DBus.ListNames", expect = 'len(split(stdout, ":1.")) == 2' },
  { type = "desktop", action = "start", session = "gnome-wayland" },
  { type = "shell", run = "gdbus call -y -d org.freedesktop.DBus -o / -m org.freedesktop.DBus.ListNames", expect = 'len(split(stdout, ":1.")) > 2' },
]`}), 1)
}
