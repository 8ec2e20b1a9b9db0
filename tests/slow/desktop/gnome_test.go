//go:build slow

// Package desktop_test runs the desktop step through the built binary, on the real GNOME Shell.
// The tests run one at a time, because a shell that draws in software is heavy.
package desktop_test

import (
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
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

func TestTheExampleDismissesANotification(t *testing.T) {
	needGNOME(t, "notify-send")
	wantPasses(t, testkit.Example(t, "gnome"), 2)
}

func TestTheOraclesReadTheShellForAUserWhoIsNotRoot(t *testing.T) {
	needGNOME(t, "notify-send")
	p := testkit.New(t, nil)
	if err := os.CopyFS(filepath.Join(p.Dir, "e2e", "journeys"), os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	wantPasses(t, p.NotRoot(), 2)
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
	const read = `action = "read", oracle = `
	failures := []struct{ step, message string }{
		{read + `"notifications", expect = 'json[0].closed == "dismissed"'`, "is false"},
		{read + `"modifiers", expect = '"ctrl" in json.held'`, "is false"},
		{read + `"clipboard-image", expect = "json.present"`, "is false"},
		{read + `"pointer", expect = 'stdout == "1,1"'`, "is false"},
		{read + `"pixel", x = 200, y = 2, expect = 'stdout == "#ffffff"'`, "is false"},
		{read + `"pixel", x = 800, y = 0`, "off the screen"},
		{`action = "hover", x = 0, y = 600`, "off the screen"},
		{`action = "click", name = "Activities", timeout = 2`, "other than gnome-shell"},
	}
	text := `steps = [
  { type = "desktop", action = "start", session = "gnome-wayland", size = "800x600" },
  { type = "shell", run = "notify-send -u critical Open" },
`
	for _, f := range failures {
		text += fmt.Sprintf("  { type = \"desktop\", soft = true, %s },\n", f.step)
	}
	p := testkit.New(t, testkit.Files{"e2e/journeys/fails.toml": text + "]\n"})
	doc := p.Run("fails", "--json").Want(1).Report()
	row := doc.Rows[0]
	if row.Verdict != report.Fail || len(row.Steps) != 2+len(failures) {
		t.Fatalf("want every step to run and the row to fail, got %s: %s", row.Verdict, row.Reason)
	}
	for i, f := range failures {
		if step := row.Steps[2+i]; step.OK || !strings.Contains(step.Message, f.message) {
			t.Errorf("%s\nwant a failure with %q, got ok=%v %q", f.step, f.message, step.OK, step.Message)
		}
	}
	shot := filepath.Join(doc.Dir, filepath.Dir(row.Evidence[0]), "desktop.png")
	picture, err := png.Decode(strings.NewReader(p.Read(shot)))
	if err != nil {
		t.Fatal(err)
	}
	if size := picture.Bounds().Size(); size.X != 800 || size.Y != 600 || picture.At(200, 2) == picture.At(200, 400) {
		t.Errorf("want the top bar on a screen of 800 by 600, got %v", size)
	}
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
