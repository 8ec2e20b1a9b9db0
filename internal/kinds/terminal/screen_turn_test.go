package terminal

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/journey/journey/internal/base/picture"
)

// showsInput sets some modes, and then prints all that it reads up to a full stop.
func showsInput(modes string) string {
	return `stty raw -echo; printf '` + modes + `ready\r\n'; IFS= read -r -d . got; printf 'got %s\r\n' "$(printf %s "$got" | cat -v)"`
}

func TestInputArrivesAsTheProgramAskedForIt(t *testing.T) {
	keys := func(names ...string) Turn { return Turn{Keys: names} }
	for name, c := range map[string]struct {
		modes string
		turn  Turn
		want  string // what the program reads, or the turn's failure
	}{
		"Shift-Enter for kitty":       {`\e[>1u`, keys("S-Enter"), "got ^[[13;2u\n"},
		"Shift-Enter for xterm":       {`\e[>4;2m`, keys("S-Enter"), "got ^[[27;2;13~\n"},
		"Shift-Enter for neither":     {``, keys("S-Enter"), "the key S-Enter cannot be sent"},
		"Shift-Enter, no more":        {`\e[>1u\e[<u`, keys("S-Enter"), "the key S-Enter cannot be sent"},
		"an escape in a text":         {``, Turn{Text: "a\x1bb é"}, "got a^[b M-CM-)\n"},
		"a paste":                     {`\e[?2004h`, Turn{Paste: "a b"}, "got ^[[200~a b^[[201~\n"},
		"a paste with no brackets":    {``, Turn{Paste: "a b"}, "got a b\n"},
		"a click on a text":           {`\e[?1000;1006h  `, Turn{Pointer: &Pointer{Text: "ready"}}, "got ^[[<0;5;1M^[[<0;5;1m\n"},
		"the wheel":                   {`\e[?1000;1006h`, Turn{Pointer: &Pointer{Row: 2, Col: 3, Notches: -2}}, "got ^[[<64;3;2M^[[<64;3;2M\n"},
		"a click that nobody wants":   {``, Turn{Pointer: &Pointer{Text: "ready"}, Timeout: shortQuiet}, "has not turned the mouse on"},
		"a click on one of two texts": {`\e[?1000hready `, Turn{Pointer: &Pointer{Text: "ready"}, Timeout: shortQuiet}, "2 times, first at [1, 1] and [1, 7]"},
		"a click off the screen":      {`\e[?1000h`, Turn{Pointer: &Pointer{Row: 11, Col: 1}, Timeout: shortQuiet}, "outside the screen"},
	} {
		onEachDevice(t, name, func(t *testing.T, open opener) {
			terminal := open(t, Options{}, showsInput(c.modes))
			got := play(t, terminal, wait("ready$"), wait(""), c.turn).Failure
			if got == "" {
				got = play(t, terminal, Turn{Text: ".", Expect: "got "}, wait("")).Picture.String()
			}
			if !strings.Contains(got, c.want) {
				t.Fatalf("want %q in %q", c.want, got)
			}
		})
	}
}

func TestTurnsWaitForAStateOfTheScreen(t *testing.T) {
	const sidebar = `stty -echo; echo "files | old news"; read l; printf '\e[H%s\n%s\n' 'a.go  | the quick brown fox jumps' 'b.go  | over the lazy dog'`
	pane := &picture.Region{Top: 1, Bottom: 10, Left: 9, Right: 34}
	in := func(region *picture.Region, turn Turn) Turn {
		turn.Region = region
		return turn
	}
	has := func(want string) func(*picture.Picture) error {
		return func(p *picture.Picture) error {
			got := fmt.Sprintf("%v %q %+v", p.Cursor, p.Title, p.Shown())
			if !strings.Contains(got, want) {
				return errors.New(got)
			}
			return nil
		}
	}
	enter := []string{"Enter"}
	for name, c := range map[string]struct {
		script  string
		turns   []Turn
		failure string
	}{
		"a dialog that goes":            {`echo Sure; read l; clear; read l`, []Turn{{Keys: enter, Gone: "Sure"}}, ""},
		"a dialog that stays":           {`echo Sure; read l`, []Turn{{Keys: enter, Gone: "Sure"}}, "`Sure` is still on the screen"},
		"a dialog that is drawn again":  {`echo Sure; read l; printf '\e[H\e[2J'; for i in {1..999}; do :; done; echo Sure`, []Turn{{Keys: enter, Gone: "Sure"}}, "still on the screen"},
		"a dialog that never was":       {`echo Sure; read l`, []Turn{{Keys: enter, Gone: "Shure"}}, "was never on the screen"},
		"a spinner that came and went":  {`read l; printf 'busy\r\e[Kdone'; read l`, []Turn{say("x", "done"), {Gone: "busy"}}, ""},
		"a sentence beside a sidebar":   {sidebar, []Turn{in(pane, say("x", "fox jumps over the lazy"))}, ""},
		"the sidebar is not the pane":   {sidebar, []Turn{in(pane, say("x", `b\.go`))}, "outside the region"},
		"old text in a region":          {`echo "files | old news"; read l; echo more`, []Turn{in(pane, say("x", "old news"))}, "older output"},
		"a region is matched once":      {sidebar, []Turn{in(pane, say("x", "lazy")), in(pane, wait("lazy"))}, "older output"},
		"an echo in a region":           {`printf 'files | '; read l`, []Turn{in(pane, say("hello", "hello"))}, "the echo"},
		"a region off the screen":       {`echo a; read l`, []Turn{in(&picture.Region{Top: 11, Bottom: 12, Left: 1, Right: 2}, Turn{Check: has("")})}, "outside the screen"},
		"typed text is no answer":       {`read l`, []Turn{{Text: "hello\n", Expect: "hello"}}, "the echo"},
		"nor is it once it is sent":     {field + `draw() { printf '\e[H\e[2J%s\n' "$log"; frame "$typed"; }; log=chat; field; log="You: $typed"; draw`, []Turn{{Text: "say PONG"}, press("PONG", "Enter")}, "the echo"},
		"the cursor and the title":      {`printf '\e]2;a; b\a\e[3;7H\e[?25l'; read l`, []Turn{{Check: has(`{3 7 false} "a; b"`)}}, ""},
		"a check that stays false":      {`echo a`, []Turn{{Check: has("no such thing")}}, "exited with code 0 before the screen was as expected"},
		"a resize":                      {`trap 'stty size' WINCH; echo up; while read -t 0.05 l; [ $? -gt 128 ]; do :; done`, []Turn{wait("up"), {Resize: &Size{Cols: 30, Rows: 5}, Expect: "^5 30$"}}, ""},
		"wide characters take two rows": {`printf 一二三四五六七八九十一二三四五六七八九十甲; read l`, []Turn{{Check: has("九十\n甲\n")}}, ""},
	} {
		onEachDevice(t, name, func(t *testing.T, open opener) {
			outcome := play(t, open(t, Options{}, c.script), c.turns...)
			if !strings.Contains(outcome.Failure, c.failure) || c.failure == "" && outcome.Failure != "" {
				t.Fatalf("failure %q, with the screen\n%s", outcome.Failure, outcome.Picture)
			}
		})
	}
}

func TestBothDevicesSeeTheSameStyles(t *testing.T) {
	onEachDevice(t, "", func(t *testing.T, open opener) {
		script := `printf '\e[1;31mred\e[m \e[4;38;5;196;104mloud\e[m \e(0q\e(B \e[7;38;2;1;2;3mend\e[m'; read l`
		var got []string
		for _, span := range play(t, open(t, Options{}, script), wait("end")).Picture.Rows[0].Text {
			got = append(got, fmt.Sprintf("%s:%s", span.Text, span.Style))
		}
		want := "red:fg=red bold| :|loud:fg=#ff0000 bg=bright-blue underline| ─ :|end:fg=#010203 reverse"
		if strings.Join(got, "|") != want {
			t.Fatalf("got %q", got)
		}
	})
}

func TestAFrameIsSeenOnlyWhole(t *testing.T) {
	t.Parallel()
	terminal := openEmulated(t, Options{}, `read l; printf '\e[?2026hHALF'; sleep 0.1; printf '\r\e[Kwhole\e[?2026l'`)
	if outcome := play(t, terminal, say("x", "HALF")); outcome.Failure == "" || outcome.Picture.String() != "x\nwhole\n" {
		t.Fatalf("failure %q, with the screen\n%s", outcome.Failure, outcome.Picture)
	}
}

func TestAQueryIsAnsweredToTheProgram(t *testing.T) {
	t.Parallel()
	terminal := openEmulated(t, Options{}, `stty raw -echo; printf '\e[2;4H\e[6n'; read -r -d R at; echo "at ${at#??}"`)
	if outcome := play(t, terminal, wait("at 2;4")); outcome.Failure != "" {
		t.Fatal(outcome.Failure)
	}
}

func TestInputThatIsNeverReadFailsItsTurn(t *testing.T) {
	t.Parallel()
	terminal := openEmulated(t, Options{}, `stty raw -echo; echo ready; exec sleep 100`)
	outcome := play(t, terminal, wait("ready"), Turn{Paste: strings.Repeat("x", 1<<20), Timeout: shortQuiet})
	if !strings.Contains(outcome.Failure, "stopped reading") {
		t.Fatal(outcome.Failure)
	}
}

// macOS does not say what a process is doing.
func TestTurnsWorkWhereProcessesCannotBeInspected(t *testing.T) {
	onEachDevice(t, "", func(t *testing.T, open opener) {
		terminal := open(t, Options{}, `trap '' HUP; echo ready; while read l; do echo "got: $l"; done; sleep 100`)
		terminal.inspect = nil
		if outcome := play(t, terminal, wait("ready"), say("hello", "hello"), say("again", "got: again")); outcome.Failure != "" {
			t.Fatal(outcome.Failure)
		}
		terminal.started = false
		if quiet := terminal.quietBeforeInput(activity{lineMode: true}, true); quiet > longQuiet {
			t.Errorf("a program with no greeting is waited for %v", quiet)
		}
		if err := terminal.Kill(); err != nil || len(terminal.device.processes()) > 0 {
			t.Errorf("%v, left %v", err, terminal.device.processes())
		}
	})
}

func TestARecordingHidesASecretThatIsDrawnInColours(t *testing.T) {
	path := t.TempDir() + "/a.cast"
	cast := `{"version":2,"width":9,"height":2}` + "\n"
	for _, char := range "key hunter2-hunter2 end" {
		cast += fmt.Sprintf(`[0.1,"o","\u001b[31m%c"]`+"\n", char)
	}
	if err := os.WriteFile(path, []byte(cast), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := NewConcealer(map[string]string{"KEY": "hunter2-hunter2"}).Recording(path); err != nil {
		t.Fatal(err)
	}
	masked, _ := os.ReadFile(path)
	if strings.Contains(string(masked), `mt"`) || !strings.Contains(string(masked), `mk"`) || !strings.Contains(string(masked), `md"`) {
		t.Fatalf("the recording is\n%s", masked)
	}
}

func TestARecordingEndsBeforeItsScreenAssemblesASecret(t *testing.T) {
	for drawn, wantCut := range map[string]bool{"hunter2-hunter2": true, "nothing-private": false} {
		path := t.TempDir() + "/a.cast"
		cast := `{"version":2,"width":80,"height":5}` + "\n"
		for i, char := range drawn {
			cast += fmt.Sprintf(`[%d,"o","\u001b[1;%dH%c\u001b[2;1Htyped %[1]d"]`+"\n", i, i+1, char)
		}
		if err := os.WriteFile(path, []byte(cast), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := NewConcealer(map[string]string{"KEY": "hunter2-hunter2"}).Recording(path); err != nil {
			t.Fatal(err)
		}
		masked, _ := os.ReadFile(path)
		if got := string(masked); !strings.Contains(got, "typed 6") || strings.Contains(got, "typed 7") == wantCut || strings.Contains(got, "ends here") != wantCut {
			t.Errorf("the recording of %s is\n%s", drawn, got)
		}
	}
}

func TestASecretIsHiddenWhenItWrapsAtABlank(t *testing.T) {
	concealer := NewConcealer(map[string]string{"PHRASE": "open sesame now"})
	for text, want := range map[string]string{
		"say open\nsesame now\n": "say ***\n***\n",
		`"say open\nsesame now"`: `"say ***\n***"`,
		"say open\nsesame\n":     "say open\nsesame\n",
	} {
		if got := concealer.Text(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAScreenOfTmuxKeepsItsLastRowWhateverTheWidthOfAnEmoji(t *testing.T) {
	const full = "\u26a0\ufe0f234|" // five columns for tmux 3.3, and six for a person
	screen := picture.Picture{Rows: rowsOfView([]string{full, full, "end"}, 5, 3)}
	if got := screen.String(); got != full+"\n"+full+"\nend\n" {
		t.Errorf("the screen is %q", got)
	}
}
