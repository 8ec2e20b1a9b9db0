//go:build slow

package desktop_test

import (
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/kinds/desktop"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func needMutter(t *testing.T, programs ...string) {
	t.Helper()
	if err := desktop.Wayland.Check(os.Environ()); err != nil {
		testkit.Missing(t, err.Error())
	}
	testkit.Need(t, append(programs, "pipewire")...)
}

func TestBareMutterHasAPointerAndPixelsForAUserWhoIsNotRoot(t *testing.T) {
	needMutter(t, "gtk3-widget-factory", "gnome-calculator", "featherpad", "gjs")
	wantPasses(t, withJourneys(t, "testdata/mutter").NotRoot(), 2)
}

func TestEveryCheckOfTheScreenCanFailOnBareMutter(t *testing.T) {
	needMutter(t, "mousepad")
	p := testkit.New(t, nil)
	doc := wantFailures(t, p, []string{
		`type = "desktop", action = "start", session = "wayland", size = "801x601"`,
		`type = "desktop", action = "launch", argv = ["mousepad"]`,
	}, []failure{
		{read + `"pointer", expect = 'stdout == "1,1"'`, "is false"},
		{read + `"pointer", expect = 'json.buttons == []'`, "buttons"},
		{read + `"pointer", expect = '"left" not in json.buttons'`, "buttons"},
		{read + `"pixel", x = 800, y = 600, expect = 'stdout == "#ffffff"'`, "is false"},
		{read + `"pixel", x = 801, y = 0`, "off the screen"},
		{`action = "hover", x = 0, y = 601`, "off the screen"},
		{`action = "hover", role = "text", x = 2000, y = 0, timeout = 10`, "outside the window"},
	})
	shot := filepath.Join(doc.Dir, filepath.Dir(doc.Rows[0].Evidence[0]), "desktop-7.png")
	picture, err := png.Decode(strings.NewReader(p.Read(shot)))
	if err != nil {
		t.Fatal(err)
	}
	r, g, b, _ := picture.At(400, 300).RGBA()
	if size := picture.Bounds().Size(); size.X != 801 || size.Y != 601 || r&g&b != 0xffff || picture.At(800, 600) == picture.At(400, 300) {
		t.Errorf("want a white page in the middle of a screen of 801 by 601, got %v and %v", size, picture.At(400, 300))
	}
}

func TestBareMutterRefusesToPointIntoAMenu(t *testing.T) {
	needMutter(t, "mousepad", "featherpad", "gnome-calculator")
	for app, names := range map[string][2]string{
		"mousepad": {"File", "New Window"}, "featherpad": {"Help", "About"}, "gnome-calculator": {"Basic", "Advanced"},
	} {
		p := testkit.New(t, testkit.Files{"e2e/journeys/menu.toml": `steps = [
  { type = "desktop", action = "start", session = "wayland" },
  { type = "shell", argv = ["gsettings", "set", "org.gnome.calculator", "refresh-interval", "0"] },
  { type = "desktop", action = "launch", argv = ["` + app + `"] },
  { type = "desktop", action = "click", name = "` + names[0] + `", index = 0, physical = true },
  { type = "desktop", action = "click", name = "` + names[1] + `", index = 0, physical = true },
]`})
		row := p.Run("menu", "--json").Want(1).Report().Rows[0]
		if last := row.Steps[len(row.Steps)-1]; row.Verdict != report.Error || !strings.Contains(last.Message, names[1]+`", which is in a menu`) {
			t.Errorf("%s: got %s %s", app, row.Verdict, row.Reason)
		}
	}
}
