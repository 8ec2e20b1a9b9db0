// Package desktop_test runs the desktop step through the built binary, on real desktops.
package desktop_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/kinds/desktop"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func needDesktops(t *testing.T, programs ...string) {
	t.Helper()
	for _, kind := range []desktop.Kind{desktop.Openbox, desktop.Mutter, desktop.Wayland} {
		if err := kind.Check(os.Environ()); err != nil {
			testkit.Missing(t, err.Error())
		}
	}
	testkit.Need(t, programs...)
	t.Parallel() // much of the time goes on waiting for timeouts and animations
}

// journey is a file with these steps, each the inside of an inline table. A step with no type is a desktop one.
func journey(steps ...string) string {
	var text strings.Builder
	text.WriteString("steps = [\n")
	for _, step := range steps {
		if !strings.HasPrefix(step, "type =") {
			step = `type = "desktop", ` + step
		}
		fmt.Fprintf(&text, "  { %s },\n", step)
	}
	return text.String() + "]\n"
}

func stepOf(t *testing.T, row *report.Row, id string) *report.Step {
	t.Helper()
	at := slices.IndexFunc(row.Steps, func(s *report.Step) bool { return s.StepID == id })
	if at < 0 || row.Steps[at].Result == nil {
		t.Fatalf("step %s of %s did not run: %s", id, row.ID, row.Reason)
	}
	return row.Steps[at]
}

func wantAllPass(t *testing.T, doc *report.Document, rows int) {
	t.Helper()
	for _, row := range doc.Rows {
		if row.Outcome != report.OutcomePass || len(row.Leaks) > 0 {
			t.Errorf("%s: %s %s, leaks %v", row.ID, row.Outcome, row.Reason, row.Leaks)
		}
	}
	if len(doc.Rows) != rows {
		t.Errorf("%d rows ran, want %d", len(doc.Rows), rows)
	}
}

func TestTheExamplesPassSideBySide(t *testing.T) {
	needDesktops(t, "gnome-calculator", "mousepad", "featherpad", "notify-send", "xdotool")
	p := testkit.Example(t, "desktop")
	wantAllPass(t, p.Run("matrix", "--json", "-j", "3").Report(), 11)
	p.WantNothingLeft()
}

func TestAWebPageIsTestedInChromium(t *testing.T) {
	needDesktops(t, "chromium", "python3")
	p := testkit.Example(t, "browser")
	wantAllPass(t, p.Run("matrix", "--json").Report(), 1)
	p.WantNothingLeft()
}

func TestTheXdotoolExamplesCatchALiar(t *testing.T) {
	needDesktops(t, "gnome-calculator", "xdotool")
	p := testkit.Example(t, "desktop")
	doc := p.Run("matrix", "--json", "-j", "3", "--journey", "xdotool-*", "--lying-actions").Want(0).Report()
	for _, row := range doc.Rows {
		failed := slices.IndexFunc(row.Steps, func(s *report.Step) bool { return !s.OK })
		if !row.Lied || failed < 0 || row.Steps[failed].Type != "cli" || row.Steps[failed].Effects[0].OK {
			t.Errorf("%s: want an effect to catch the lie, got %s %s", row.ID, row.Verdict, row.Reason)
		}
	}
	if len(doc.Rows) != 3 {
		t.Errorf("%d rows ran, want 3", len(doc.Rows))
	}
}

func TestEveryActionAndOracleWorksForAUserWhoIsNotRoot(t *testing.T) {
	needDesktops(t, "gtk3-widget-factory", "gnome-calculator", "mousepad", "featherpad", "qlipper", "notify-send", "xclip")
	p := testkit.New(t, nil)
	if err := os.CopyFS(filepath.Join(p.Dir, "e2e", "journeys"), os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	wantAllPass(t, p.NotRoot().Run("matrix", "--json", "-j", "2").Report(), 9)
	p.WantNothingLeft()
}
