package terminal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/journey/journey/internal/kinds/emulator"
	"github.com/journey/journey/internal/testkit"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == LaunchMode {
		os.Exit(Launch(os.Args[2:]))
	}
	os.Exit(m.Run())
}

// opener starts a bash script on one kind of device.
type opener func(t *testing.T, o Options, script string) *Terminal

func withScript(t *testing.T, o Options, kind, script string) Options {
	testkit.Need(t, "bash")
	env := []string{"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "TERM=" + kind, "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	o.Program = Program{Argv: []string{"bash", "-c", script}, Env: env, Dir: t.TempDir()}
	if o.Cols == 0 {
		o.Cols, o.Rows = 40, 10
	}
	return o
}

func openTmux(t *testing.T, o Options, script string) *Terminal {
	t.Helper()
	testkit.Need(t, "tmux")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	o = withScript(t, o, TmuxType, script)
	server := NewServer(t.TempDir(), self, o.Program.Env)
	t.Cleanup(server.Close)
	terminal, err := server.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return terminal
}

func openEmulated(t *testing.T, o Options, script string) *Terminal {
	t.Helper()
	terminal, err := Start(withScript(t, o, emulator.Type, script))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(terminal.Close)
	return terminal
}

// onEachDevice runs a test on tmux and on the emulator, in parallel with the others.
func onEachDevice(t *testing.T, name string, test func(t *testing.T, open opener)) {
	for device, open := range map[string]opener{"tmux": openTmux, "emulator": openEmulated} {
		t.Run(strings.TrimSpace(name+" on "+device), func(t *testing.T) {
			t.Parallel()
			test(t, open)
		})
	}
}

func say(prompt, expect string) Turn           { return Turn{Prompt: &prompt, Expect: expect} }
func press(expect string, keys ...string) Turn { return Turn{Keys: keys, Expect: expect} }
func wait(expect string) Turn                  { return Turn{Expect: expect} }

// play plays turns of which all but the last must match, and returns the last one's outcome.
func play(t *testing.T, terminal *Terminal, turns ...Turn) (outcome Outcome) {
	t.Helper()
	for i, turn := range turns {
		if outcome.Failure != "" {
			t.Fatalf("turn %d: %s\n%s", i, outcome.Failure, outcome.Picture)
		}
		if turn.Settle = 10 * time.Second; turn.Timeout == 0 {
			turn.Timeout = testkit.Patience / 4
		}
		var err error
		if outcome, err = terminal.Play(t.Context(), turn); err != nil {
			t.Fatal(err)
		}
	}
	return outcome
}

const (
	long  = "please add a farewell helper to the application, and then tell me all about what you did"
	shell = `PS1='$ ' exec bash --norc --noprofile`
	// field reads a line key by key and draws it, framed and wrapped, with draw.
	field = `stty -icanon -echo
frame() { printf '%s\n' "$1" | fold -s -w 24 | while IFS= read -r l; do printf '│ %-24s │\n' "$l"; done; }
field() { typed=; draw; while IFS= read -r -n1 c && [ -n "$c" ]; do typed+=$c; read -t 0 || draw; done; }
`
)

// Each program exits after its last output, so no case waits for a timeout.
func TestATurnMatchesNeitherItsEchoNorOlderOutput(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		turns  []Turn
	}{
		"the kernel's echo":                     {`read l`, []Turn{say("hello", "hello")}},
		"a part of the echo":                    {`read l`, []Turn{say("say hello now", "hel+o")}},
		"the echo with its prompt":              {`printf 'name? '; read l`, []Turn{say("bob", `name\? \w+`)}},
		"anything but the echo":                 {`printf '> '; read l`, []Turn{say("bob", `\S`)}},
		"a wrapped echo":                        {`read l`, []Turn{say(long, "tell me")}},
		"an echo taller than the screen":        {`read l`, []Turn{say("first "+strings.Repeat(long, 8), "first|did")}},
		"an echo of several lines":              {`read a; read b; read c`, []Turn{say("one\ntwo\none", "one|two")}},
		"an echo in Unicode":                    {`read l`, []Turn{say(strings.Repeat("日本語のécho", 6), "本語")}},
		"an echo of signs alone":                {`read l`, []Turn{say(">>>", ">")}},
		"the signs at the ends of an echo":      {`read a; read b`, []Turn{say("> a |\n<b>", "[|>]")}},
		"the echo of keys":                      {`read l`, []Turn{press("hello", "h", "e", "l", "l", "o", "Enter")}},
		"the echo of keys with others":          {`read l`, []Turn{press("hello", "x", "BSpace", "h", "e", "l", "l", "o", "Enter")}},
		"readline's echo":                       {shell, []Turn{say("exit # "+long, "farewell|did")}},
		"readline's echo of a paste":            {shell, []Turn{say(": farewell\nexit", "farewell")}},
		"a second echo of what was typed ahead": {`echo busy; sleep 1; read -e -p 'now$ ' l`, []Turn{say("hello", "hello")}},
		"an echo that comes only after Enter":   {`stty -echo; read l; echo "you: $l"`, []Turn{say("hello", "hello")}},
		"a quoted copy":                         {`read l; echo "> $l"`, []Turn{say("hello", "hello")}},
		"an echo in a frame":                    {field + `draw() { printf '\e[H\e[2Jchat\n'; frame "$typed"; }; field`, []Turn{say(long, "farewell")}},
		"an echo that moves into the transcript": {
			field + `draw() { printf '\e[H\e[2J%s\n' "$log"; frame "$typed"; }; log=chat; field; log="You: $typed"; typed=; draw`,
			[]Turn{say(long, "farewell")},
		},
		"an echo in the field and the transcript": {
			field + `draw() { printf '\e[H\e[2J%s\n' "$log"; frame "$typed"; }; log=chat; field; log="You: $typed"; draw`,
			[]Turn{say(long, "farewell")},
		},
		"an echo that is shortened": {
			field + `draw() { printf '\e[H\e[2J%s\n' "$log"; frame "$typed"; }; log=chat; field; log="${typed:0:25}…"; typed=; draw`,
			[]Turn{say(long, "farewell")},
		},
		"an echo of which only the end shows": {
			field + `draw() { printf '\r\e[K> %s' "${typed: -20}"; }; field; echo`, []Turn{say(long, "what you did")},
		},
		"an echo rendered as Markdown": {`stty -echo; read -r l; echo "You: ${l//[^a-zA-Z ]/}"`, []Turn{say("Reply with `PONG`", "PONG")}},
		"an echo that scrolled away":   {`read l; seq 100`, []Turn{say("hello", "hello")}},
		"a greeting":                   {`echo READY; read l`, []Turn{say("x", "READY")}},
		"the last answer":              {`read l; echo DONE; read l; echo no`, []Turn{say("a", "DONE"), say("b", "DONE")}},
		"what was matched already":     {`echo DONE; echo more`, []Turn{wait("DONE"), wait("DONE")}},
		"what was overwritten, twice":  {`read l; printf 'working\r\e[Kdone\n'`, []Turn{say("x", "working"), wait("done"), wait("working|done")}},
		"what came before a match":     {`echo one; echo two`, []Turn{wait("two"), wait("one")}},
		"output that scrolled away":    {`echo OLD; read l; seq 100`, []Turn{say("x", "OLD")}},
		"old and new together":         {`echo OLD; read l; echo NEW`, []Turn{say("x", "(?s)OLD.*NEW")}},
		"a redraw":                     {`echo OLD; read l; clear; echo title; echo OLD`, []Turn{say("x", "OLD")}},
		"a redraw in place":            {`echo OLD; read l; printf '\e[2A\e[Jtitle\nOLD\n'`, []Turn{say("x", "OLD")}},
		"a redraw taller than the screen": {
			`draw() { printf '\e[H\e[2J'; echo OLD; seq 30; }; draw; read l; draw; draw`, []Turn{say("x", "OLD")},
		},
		"a redraw that brings it back into view":  {`echo OLD; seq 30; read l; printf '\e[H\e[2JOLD\n'`, []Turn{say("x", "OLD")}},
		"a line with a clock":                     {`stty -echo; printf 'DONE 1s'; read l; printf '\rDONE 2s\n'`, []Turn{say("x", "DONE")}},
		"a line wrapped anew":                     {`printf 'all is\nwell\n'; read l; clear; echo all is well`, []Turn{say("x", "is well")}},
		"the screen behind a full-screen program": {`echo OLD; printf '\e[?1049hfull'; read l; printf '\e[?1049l'`, []Turn{say("x", "OLD")}},
	} {
		onEachDevice(t, name, func(t *testing.T, open opener) {
			outcome := play(t, open(t, Options{}, c.script), c.turns...)
			if !strings.Contains(outcome.Failure, "exited with code 0 before its output matched") {
				t.Fatalf("failure %q, with the screen\n%s", outcome.Failure, outcome.Picture)
			}
		})
	}
}

func TestATurnMatchesWhatIsNew(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		turns  []Turn
	}{
		"a copy that cat prints":              {`cat`, []Turn{say("hello", "hello"), say("hello", "^hello$"), say("one\ntwo", "one\ntwo")}},
		"a prompt sign after one was typed":   {`while read -p '> ' l; do :; done`, []Turn{say("<b>", ">"), say(">", ">")}},
		"an answer after rendered Markdown":   {`stty -echo; read -r l; echo "You: ${l//[^a-zA-Z ]/}"; echo PONG; read l`, []Turn{say("Reply with **PONG**", "PONG")}},
		"an answer that quotes":               {`while read l; do echo "got: $l"; done`, []Turn{say("a", "got: a"), say("hello", "hello")}},
		"an answer with no echo":              {`stty -echo; read l; echo "got: $l"; read l`, []Turn{say("hello", "got: hello")}},
		"the same answer again":               {`while read l; do echo DONE; done`, []Turn{say("a", "DONE"), say("a", "DONE"), say("", "DONE")}},
		"the same question again":             {`while read -p 'Go on [y,n]? ' l; do :; done`, []Turn{say("y", `on \[y,n\]\? $`), say("y", `\[y,n\]\?$`)}},
		"the shell's next prompt":             {shell, []Turn{say("true", `^\$ $`), say("echo hello", "^hello$"), say("clear; echo farewell-all", "farewell-all")}},
		"an answer that wraps":                {`read l; echo "` + long + `"; read l`, []Turn{say("x", "^"+long+"$")}},
		"an answer that scrolls away":         {`read l; echo FIRST; seq 5000; read l`, []Turn{say("x", "FIRST"), wait("^5000$")}},
		"an answer that is wiped at once":     {`read l; printf 'FLASH\n\e[H\e[2Jcalm\n'; read l`, []Turn{say("x", "FLASH")}},
		"an answer that is overwritten":       {`read l; printf 'working\r\e[Kdone\n'; read l`, []Turn{say("x", "working"), wait("done")}},
		"an answer that leaves a full screen": {`printf '\e[?1049hfull'; read l; printf 'FIRST\n%s\n' "$(seq 50)"; read l`, []Turn{say("x", "FIRST")}},
		"an answer in colour":                 {`read l; printf 'all \e[1;32mgreen\e[m now\n'; read l`, []Turn{say("x", "all green now")}},
		"a value changed in place":            {`stty -echo; printf 'count: 1'; read l; printf '\b2'; read l; printf 0; read l`, []Turn{say("", ""), wait("count: 2"), say("", "count: 20")}},
		"an answer to a single key":           {`read -s -n1 -p 'sure? ' c; echo Really deleted; read l; read l`, []Turn{say("y", "Really deleted")}},
		"the same answer in a redraw": {
			field + `draw() { printf '\e[H\e[2J%s\n' "$log"; frame "$typed"; }; log=chat; while field; do log+=$'\n'"> $typed"$'\nfarewell added'; done`,
			[]Turn{say("add a farewell", "farewell"), say("add a farewell", "farewell added")},
		},
		"one output in two turns":              {`echo one two; echo three; read l`, []Turn{wait("one"), wait("two"), wait("three")}},
		"a program that starts late":           {`sleep 0.5; read -t 0 && exit; read -p 'name? ' l; echo "hi $l"; read l`, []Turn{say("bob", "hi bob")}},
		"a greeting, by an empty first prompt": {`echo READY; read l; echo "got: [$l]"; read l; echo "then: [$l]"`, []Turn{say("", "READY"), say("a", `got: \[a\]`), say("", `then: \[\]`)}},
		"an interrupt":                         {`trap 'echo caught' INT; echo ready; sleep 100; sleep 100`, []Turn{wait("ready"), press("caught", "C-c")}},
	} {
		onEachDevice(t, name, func(t *testing.T, open opener) {
			if outcome := play(t, open(t, Options{}, c.script), c.turns...); outcome.Failure != "" {
				t.Fatalf("%s\n%s", outcome.Failure, outcome.Picture)
			}
		})
	}
}

func TestPromptsAreTypedLiterally(t *testing.T) {
	t.Parallel()
	onEachDevice(t, "", func(t *testing.T, open opener) {
		received := t.TempDir() + "/received"
		terminal := open(t, Options{}, `while IFS= read -r l; do printf '%s\n' "$l" >>`+received+`; echo noted; done`)
		prompts := []string{"-n", "-- x", "ls;", ";", `\;`, "Enter", "C-c", "héllo 日本語 🎉", `"a" 'b' $HOME ~ #{pane_id} %1 \033`, " a\tb ", "one\n\nthree", strings.Repeat("x", lineLimit)}
		for _, prompt := range prompts {
			expect := strings.Repeat("noted(?s:.*)", strings.Count(prompt, "\n")) + "noted"
			if outcome := play(t, terminal, say(prompt, expect)); outcome.Failure != "" {
				t.Fatalf("%q: %s\n%s", prompt, outcome.Failure, outcome.Picture)
			}
		}
		if got, _ := os.ReadFile(received); string(got) != strings.Join(prompts, "\n")+"\n" {
			t.Errorf("the program read %q", got)
		}
		if outcome := play(t, terminal, say(strings.Repeat("x", lineLimit+1), "noted")); !strings.Contains(outcome.Failure, "break it up") {
			t.Errorf("a line that the kernel would cut gave %q", outcome.Failure)
		}
	})
}

func TestAProgramThatExitsLeavesItsCodeAndItsLastScreen(t *testing.T) {
	for script, want := range map[string]int{
		`seq 3000; exit 3`:                  3,
		`seq 3000; kill -9 $$`:              137,
		`seq 3000; (sleep 100 &); exit 0`:   0,
		`seq 3000; printf '\e[1'; exit 127`: 127,
	} {
		onEachDevice(t, script, func(t *testing.T, open opener) {
			terminal := open(t, Options{}, script)
			terminal.Wait(t.Context())
			state, err := terminal.State()
			if err != nil || !state.Exited || state.NotStarted || state.Exit.Code != want || strings.Count(state.Text, "\n") != 3000 || !strings.HasSuffix(state.Picture.String(), "\n3000\n") {
				t.Fatalf("%v, exit %+v, screen\n%s", err, state.Exit, state.Picture.String())
			}
		})
	}
}

func TestOutputPastTheScrollbackStillMatchesAndCountsAsCut(t *testing.T) {
	t.Parallel()
	onEachDevice(t, "", func(t *testing.T, open opener) {
		terminal := open(t, Options{}, `echo DONE; read l; yes '' | head -300000; echo DONE; read l`)
		if outcome := play(t, terminal, say("x", "DONE")); outcome.Failure != "" {
			t.Fatal(outcome.Failure)
		}
		if state, err := terminal.State(); err != nil || !state.Truncated {
			t.Fatalf("cut %v, %v", state.Truncated, err)
		}
	})
}

func TestAMatchFoundInAFloodLeavesWhatFollowsIt(t *testing.T) {
	t.Parallel()
	terminal := openTmux(t, Options{}, `echo one two; echo three`)
	terminal.Wait(t.Context())
	one := regexp.MustCompile("one")
	if !terminal.searchFlood(t.Context(), one, position{}, time.Minute) {
		t.Fatal("the raw output did not match")
	}
	now, err := terminal.device.capture(nil)
	if err != nil || !terminal.matcher.consumeMatch(one, now, terminal.output, true) {
		t.Fatal(err)
	}
	if outcome := play(t, terminal, wait("two"), wait("three"), wait("one")); outcome.Failure == "" {
		t.Fatal("it matched twice")
	}
}

func TestATurnThatRunsOutSaysWhatItPassedOver(t *testing.T) {
	t.Parallel()
	onEachDevice(t, "", func(t *testing.T, open opener) {
		terminal := open(t, Options{}, `echo OLD; read l; read l`)
		turn := say("x", "OLD")
		turn.Timeout = 300 * time.Millisecond
		want := "no new output matched `OLD` within 300ms (what matches on the screen is the echo of the prompt, or older output)"
		if outcome := play(t, terminal, wait("OLD"), turn); outcome.Failure != want {
			t.Fatal(outcome.Failure)
		}
	})
}

func TestHangingUpReachesAShellAndItsJob(t *testing.T) {
	t.Parallel()
	onEachDevice(t, "", func(t *testing.T, open opener) {
		terminal := open(t, Options{}, shell)
		play(t, terminal, say(`sh -c 'echo up; exec sleep 100'`, "^up"))
		if err := terminal.HangUp(); err != nil {
			t.Fatal(err)
		}
		if state, err := terminal.State(); err != nil || state.Exit.Code != 128+int(syscall.SIGHUP) {
			t.Fatalf("exit %+v, %v", state.Exit, err)
		}
	})
}

func TestKillEndsWhatDetachedItself(t *testing.T) {
	t.Parallel()
	terminal := openTmux(t, Options{}, `trap '' HUP; set -m; (sleep 100 &); echo ready; sleep 100`)
	play(t, terminal, wait("ready"), wait(""))
	if len(terminal.device.processes()) < 2 {
		t.Fatal("the detached process is not counted as the terminal's")
	}
	if err := terminal.Kill(); err != nil || len(terminal.device.processes()) > 0 {
		t.Fatalf("%v, left %v", err, terminal.device.processes())
	}
}

func TestTheRecordingIsAsciicastOfTheOutputAlone(t *testing.T) {
	t.Parallel()
	onEachDevice(t, "", func(t *testing.T, open opener) {
		var cast bytes.Buffer
		terminal := open(t, Options{Cols: 33, Rows: 7, Recording: &cast}, `read -s l; printf '\e[1m\\ \xe6\x97'; sleep 0.1; printf '\xa5\n'`)
		play(t, terminal, say("password", "日"))
		terminal.Wait(t.Context())
		terminal.StopRecording()
		lines := bufio.NewScanner(&cast)
		var header castHeader
		if lines.Scan(); json.Unmarshal(lines.Bytes(), &header) != nil || header.Version != 2 || header.Width != 33 || header.Height != 7 {
			t.Fatalf("header %s", lines.Text())
		}
		output, last := "", 0.0
		for lines.Scan() {
			var event [3]any
			if err := json.Unmarshal(lines.Bytes(), &event); err != nil || event[1] != "o" || event[0].(float64) < last {
				t.Fatalf("event %s: %v", lines.Text(), err)
			}
			output, last = output+event[2].(string), event[0].(float64)
		}
		if output != "\x1b[1m\\ 日\r\n" {
			t.Errorf("recorded %q", output)
		}
	})
}
