package desktop_test

import (
	"bytes"
	"fmt"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

// failure is a step, and a part of the message that it must fail with.
type failure struct{ step, message string }

// softly gives a journey that runs every failure after the first steps.
func softly(first []string, failures []failure, last ...string) string {
	for i, f := range failures {
		first = append(first, fmt.Sprintf(`%s, id = "case-%d", soft = true`, f.step, i))
	}
	return journey(append(first, last...)...)
}

func wantFailures(t *testing.T, row *report.Row, failures []failure) {
	t.Helper()
	for i, f := range failures {
		if step := stepOf(t, row, fmt.Sprintf("case-%d", i)); step.OK || !strings.Contains(step.Message, f.message) {
			t.Errorf("%s\nwant a failure with %q, got ok=%v %q", f.step, f.message, step.OK, step.Message)
		}
	}
}

func evidence(t *testing.T, p *testkit.Project, doc *report.Document, row *report.Row, name string) (text string, found bool) {
	t.Helper()
	for _, path := range row.Evidence {
		if filepath.Base(path) == name {
			return p.Read(filepath.Join(doc.Dir, path)), true
		}
	}
	return "", false
}

func TestEveryActionAndOracleCanFail(t *testing.T) {
	needDesktops(t, "gtk3-widget-factory", "featherpad")
	const read = `action = "read", oracle = `
	failures := []failure{
		{`action = "launch", argv = ["false"]`, "before it was ready"},
		{`action = "launch", argv = ["sleep", "600"], timeout = 0.3`, "its window to show"},
		{`action = "launch", argv = ["no-such-application"]`, "not on the PATH"},
		{`action = "click", app = "featherpad", name = "Relaod", timeout = 3`, "the nearest are:\n  push button \"Reload\""},
		{`action = "click", app = "featherpad", name = "Save", timeout = 3`, "is disabled"},
		{`action = "click", app = "nobody", name = "Page 2", timeout = 2`, "there are: FeatherPad, gtk3-widget-factory"},
		{`action = "click", name = "page 2"`, "4 elements match"},
		{`action = "hover", role = "slider"`, `index 4: slider ""`},
		{`action = "click", name = "Groove", role = "label"`, "set physical = true"},
		{`action = "type", name = "Page 2", text = "x"`, "is not editable"},
		{`action = "press", name = "Groove", role = "label", keys = "a"`, "cannot take the keyboard focus"},
		{`action = "hover", x = 1280, y = 0`, "off the screen"},
		{`action = "scroll", role = "push button", name = "Close"`, "off the screen"},
		{`action = "drag", x = 1, y = 1, to = { x = -1, y = 1 }`, "off the screen"},
		{read + `"element", name = "Page 2", expect = '"checked" in json.states'`, "is false"},
		{read + `"tree", app = "nobody", timeout = 2`, `no application is named "nobody"`},
		{read + `"windows", app = "nobody", expect = "len(json) > 0"`, "is false"},
		{read + `"pointer", expect = "len(json.buttons) > 0"`, "is false"},
		{read + `"clipboard", expect = 'stdout != ""'`, "is false"},
		{read + `"clipboard-image", expect = "json.present"`, "is false"},
		{read + `"modifiers", expect = "len(json.held) > 0"`, "is false"},
		{read + `"pixel", x = 0, y = 800`, "off the screen"},
		{read + `"processes", expect = 'any(json, .pid == 1)'`, "is false"},
		{read + `"notifications", expect = "len(json) > 0"`, "is false"},
		{read + `"tray", expect = "len(json) > 0"`, "is false"},
		{read + `"setting", schema = "org.gnome.desktop.interface", key = "nothing"`, "No such key"},
		{read + `"dbus", destination = "org.example.Nobody", path = "/", interface = "a.b", property = "C"`, "cannot be read"},
	}
	first := []string{`action = "start"`, `action = "launch", argv = ["featherpad"]`, `action = "launch", argv = ["gtk3-widget-factory"]`}
	p := testkit.New(t, testkit.Files{"e2e/journeys/fails.toml": softly(first, failures)})
	doc := p.Run("fails", "--json").Want(1).Report()
	row := doc.Rows[0]
	wantFailures(t, row, failures)
	if row.Verdict != report.Fail {
		t.Errorf("these are the application's faults, but the row is %s: %s", row.Verdict, row.Reason)
	}
	if tree, _ := evidence(t, p, doc, row, "desktop-5-tree.txt"); !strings.Contains(tree, `radio button "Page 1" [checked]`) {
		t.Errorf("want the tree in the evidence %v, got %q", row.Evidence, tree)
	}
	file, _ := evidence(t, p, doc, row, "desktop-5.png")
	picture, err := png.Decode(bytes.NewReader([]byte(file)))
	if err != nil {
		t.Fatalf("the screenshot: %v", err)
	}
	if size := picture.Bounds().Size(); size.X != 1280 || size.Y != 800 || picture.At(640, 400) == picture.At(640, 799) {
		t.Errorf("want a window on a screen of 1280 by 800, got %v", size)
	}
}

func TestAFrozenApplicationCostsOnlyItsOwnSteps(t *testing.T) {
	needDesktops(t, "mousepad", "featherpad")
	const frozen = "mousepad does not answer"
	failures := []failure{
		{`action = "click", app = "mousepad", name = "File", timeout = 1`, frozen},
		{`action = "read", oracle = "tree", timeout = 2`, "does not answer"},
		{`action = "read", oracle = "clipboard", timeout = 1`, "the clipboard's owner does not answer"},
		{`action = "press", keys = "a", timeout = 1`, "does not read its input"},
	}
	p := testkit.New(t, testkit.Files{"e2e/journeys/frozen.toml": softly([]string{
		`action = "start"`,
		`action = "launch", argv = ["featherpad"]`,
		`action = "launch", argv = ["mousepad"], id = "editor"`,
		`action = "press", app = "mousepad", keys = "x ctrl+a ctrl+c"`,
		`action = "read", oracle = "clipboard", expect = 'stdout == "x"', retry = { within = 60 }`,
		`type = "service", service = "editor", action = "signal", signal = "STOP"`,
	}, failures, `action = "click", app = "featherpad", name = "New", id = "other"`)})
	doc := p.Run("frozen", "--json").Want(1).Report()
	row := doc.Rows[0]
	wantFailures(t, row, failures)
	for i := range failures {
		if r := stepOf(t, row, fmt.Sprintf("case-%d", i)).Result; !r.TimedOut || r.Returncode != 124 {
			t.Errorf("case %d: want a timeout, got %+v", i, r)
		}
	}
	if other := stepOf(t, row, "other"); !other.OK {
		t.Errorf("the other application: %s", other.Message)
	}
	if tree, _ := evidence(t, p, doc, row, "desktop-tree.txt"); !strings.Contains(tree, frozen) {
		t.Errorf("want the frozen application named in the evidence, got %q", tree)
	}
	if left := p.Processes(); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestWhatADesktopCannotDoIsAnError(t *testing.T) {
	needDesktops(t)
	const wayland, x11 = `action = "start", session = "wayland"`, `action = "start"`
	const unsupported = "not supported on the wayland desktop"
	cases := []struct{ start, step, outcome, reason string }{
		{wayland, `action = "read", oracle = "modifiers"`, report.OutcomeError, unsupported},
		{wayland, `action = "type", text = "é"`, report.OutcomeError, unsupported},
		{x11, x11, report.OutcomeError, "has a desktop already"},
		{`action = "read", oracle = "windows"`, x11, report.OutcomeError, "no desktop yet"},
		{x11 + `, env = { PATH = "{tmp}" }`, x11, report.OutcomeUnavailable, "apt-get install dbus-daemon libglib2.0-bin xvfb dunst openbox"},
		{wayland + `, env = { XDG_DATA_DIRS = "{tmp}" }`, x11, report.OutcomeUnavailable, "apt-get install at-spi2-core dconf-service"},
		{x11 + `, argv = ["sh", "-c", "echo no theme; exit 3"]`, x11, report.OutcomeUnavailable, "ended with code 3; it said:\n  no theme"},
		{x11 + `, argv = ["sleep", "600"], timeout = 1`, x11, report.OutcomeUnavailable, "cannot start"},
	}
	files := testkit.Files{"e2e/journeys/dies.toml": journey(x11,
		`action = "read", oracle = "processes", save = { server = 'find(json, .name == "Xvfb").pid' }`,
		`type = "shell", run = "kill -KILL {server}; while kill -0 {server}; do sleep 0.01; done; echo $DISPLAY", id = "display"`,
		`action = "read", oracle = "windows"`)}
	for i, c := range cases {
		files[fmt.Sprintf("e2e/journeys/case-%d.toml", i)] = journey(c.start, c.step)
	}
	p := testkit.New(t, files)
	out := p.Run("matrix", "--json", "-j", "2").Want(1)
	for i, c := range cases {
		row := out.Row(fmt.Sprintf("case-%d", i))
		said := row.Reason
		for _, step := range row.Steps {
			said += step.Message
		}
		if row.Verdict != report.Error || row.Outcome != c.outcome || !strings.Contains(said, c.reason) {
			t.Errorf("%s, then %s\nwant %s with %q, got %s %q", c.start, c.step, c.outcome, c.reason, row.Outcome, said)
		}
	}
	row := out.Row("dies")
	if row.Verdict != report.Error || !strings.Contains(row.Reason, "Xvfb ended with code 137") {
		t.Errorf("a server that dies: got %s %s", row.Verdict, row.Reason)
	}
	wantGone(t, p, stepOf(t, row, "display").Result.Stdout)
}

func TestOnlyStepsThatReadTheScreenOfBareMutterNeedPipeWire(t *testing.T) {
	needDesktops(t)
	p := testkit.New(t, testkit.Files{"e2e/journeys/bare.toml": journey(
		`type = "shell", run = "for name in dbus-daemon gsettings mutter; do ln -s $(command -v $name) {tmp}; done"`,
		`action = "start", session = "wayland", env = { PATH = "{tmp}" }`,
		`action = "click", x = 1, y = 1`,
		`action = "screenshot", id = "screenshot"`,
	)})
	row := p.Run("bare", "--json").Want(1).Report().Rows[0]
	last := row.Steps[len(row.Steps)-1]
	if row.Verdict != report.Error || last.StepID != "screenshot" || !strings.Contains(last.Message, "apt-get install pipewire-bin") {
		t.Errorf("want an error that names the package, got %s %s", row.Verdict, row.Reason)
	}
}

func TestARowWithSecretsKeepsNoPicture(t *testing.T) {
	needDesktops(t)
	p := testkit.New(t, testkit.Files{
		"journey.toml": `secrets = ["PASSWORD"]`,
		"e2e/journeys/secret.toml": journey(`action = "start"`, `action = "screenshot", path = "mine.png"`,
			`type = "shell", id = "written", run = "grep -q PNG mine.png"`, `type = "shell", run = "false"`),
	})
	p.Env = []string{"PASSWORD=correct-horse"}
	doc := p.Run("secret", "--json").Want(1).Report()
	row := doc.Rows[0]
	tree, _ := evidence(t, p, doc, row, "desktop-tree.txt")
	if strings.Contains(strings.Join(row.Evidence, " "), ".png") || !strings.Contains(tree, "holds secrets") {
		t.Errorf("want no picture and the reason, got %v and %q", row.Evidence, tree)
	}
	if !stepOf(t, row, "written").OK {
		t.Error("want the picture at the path that the step gives")
	}
}

func TestMistakesAreRefusedWithTheirLine(t *testing.T) {
	cases := []failure{
		{`action = "clik"`, "click"},
		{`action = "start", session = "kde"`, `"kde" is not a kind of desktop`},
		{`action = "start", size = "big"`, `"big" is not a size`},
		{`action = "launch"`, "needs argv"},
		{`action = "click"`, "pick the element"},
		{`action = "click", name = "OK", text = "x"`, "takes no text"},
		{`action = "click", name = "OK", button = "top"`, "not a button"},
		{`action = "click", name = "OK", count = 0`, "count must be"},
		{`action = "click", name = "OK", index = -1`, "counts from 0"},
		{`action = "hover", x = 1`, "both x and y"},
		{`action = "hover", x = "left", y = 1`, "not a number"},
		{`action = "type", name = "Name"`, "needs text"},
		{`action = "press", keys = "ctrl+Retrun"`, `did you mean "return"`},
		{`action = "scroll", to = "away"`, "not a direction"},
		{`action = "drag", name = "A", to = { namee = "B" }`, `did you mean "name"`},
		{`action = "drag", name = "A", to = 3`, "to must be"},
		{`action = "read"`, "needs oracle"},
		{`action = "read", oracle = "setting", schema = "a.b"`, "needs key"},
		{`action = "read", oracle = "clipboard-image", x = 1`, "both x and y"},
		{`action = "read", oracle = "clipboard", name = "x"`, "takes no name"},
	}
	var steps []string
	for _, c := range cases {
		steps = append(steps, c.step)
	}
	out := testkit.New(t, testkit.Files{"e2e/journeys/bad.toml": journey(steps...)}).Run("check").Want(2)
	for i, c := range cases {
		_, message, _ := strings.Cut(out.Stdout+out.Stderr, fmt.Sprintf("bad.toml:%d: ", i+2))
		if message, _, _ = strings.Cut(message, "\n"); !strings.Contains(message, c.message) {
			t.Errorf("%s\nwant %q, got %q", c.step, c.message, message)
		}
	}
}

func TestAnOracleLeavesNothingOutUnnoticed(t *testing.T) {
	needDesktops(t, "gnome-calculator", "mousepad", "xdotool", "xclip")
	const read = `action = "read", oracle = `
	keeps := func(oracle, script string) string {
		return `type = "shell", run = "` + script + `", effects = [{ read = { type = "desktop", ` + read + oracle + ` }, unchanged = true }]`
	}
	offers := func(format string) string {
		return `type = "shell", run = "printf secret | xclip -selection clipboard -t '` + format + `' >/dev/null 2>&1; ` +
			`until xclip -o -selection clipboard -t TARGETS | grep -qxF '` + format + `'; do sleep 0.01; done"`
	}
	steps := []struct{ step, want string }{
		{`action = "start"`, ""},
		{keeps(`"modifiers"`, "xdotool key Caps_Lock"), "has changed"},
		{keeps(`"modifiers"`, "xdotool key Caps_Lock Caps_Lock"), ""},
		{keeps(`"pointer"`, "xdotool mousedown 1"), "could-not-look"},
		{`type = "shell", run = "xdotool mouseup 1"`, ""},
		{`type = "shell", run = "xdotool key Caps_Lock", effects = [{ read = { type = "desktop", ` + read + `"modifiers" }, after = 'json.locked == []', restored = true }]`, "after cleanup"},

		{offers("text/plain;charset=UTF-8"), ""},
		{read + `"clipboard", expect = 'stdout == "secret"'`, ""},
		{offers("TEXT"), ""},
		{read + `"clipboard", expect = 'stdout == "secret"'`, ""},
		{offers("text/html"), ""},
		{read + `"clipboard", expect = 'stdout == "" && "text/html" in json.types'`, ""},

		{`action = "launch", argv = ["gnome-calculator"]`, ""},
		{read + `"tree", expect = 'stdout not contains "Undo"'`, "is false"},
		{read + `"tree", expect = 'stdout not contains "Save As"'`, ""},
		{read + `"processes", expect = 'any(json, .name == "gnome-calculator")'`, ""},
		{keeps(`"element", role = "push button", name = "7 7"`, "xdotool key Tab"), ""},

		{`action = "launch", argv = ["mousepad"], env = { NO_AT_BRIDGE = "1" }`, ""},
		{read + `"tree", timeout = 4, expect = 'stdout not contains "File"'`, "could-not-look"},
		{read + `"tree", expect = 'stdout contains "Undo"'`, ""},
		{read + `"tree", app = "gnome-calculator", expect = 'stdout not contains "File"'`, ""},
	}
	var list []string
	for _, s := range steps {
		list = append(list, s.step+", soft = true")
	}
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/all.toml": journey(list...),
	})
	row := p.Run("all", "--json", "--keep=never").Want(1).Row("all")
	if len(row.Steps) != len(steps) {
		t.Fatalf("%d steps ran: %s", len(row.Steps), row.Reason)
	}
	for i, s := range steps {
		got := row.Steps[i].Message
		for _, w := range row.Warnings {
			if w.Line == i+2 {
				got += string(w.Name)
			}
		}
		if (got == "") != (s.want == "") || !strings.Contains(got, s.want) {
			t.Errorf("%s\nwant %q, got %q", s.step, s.want, got)
		}
	}
}
