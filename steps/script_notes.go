package steps

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/shellscript"
	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/scriptcheck"
)

// trackedScript is a script that notes each line that it comes to, and the statuses that its shell throws away.
type trackedScript struct {
	text                string
	watch               *scriptcheck.Watch // may be nil
	lineFile, watchFile string             // "" if there are no such notes
}

// track prepares the script of a step that waits for its end.
func (c *call) track(script, shell string) (*trackedScript, error) {
	return c.addNotes(script, scriptcheck.Options{Shell: shell, MayFail: c.OwnCodes || c.Refusal})
}

// stepScript is a step's id, and its script before notes were added.
type stepScript struct{ id, script string }

// backgroundScripts returns the watched scripts that may outlive their steps.
func backgroundScripts(b *box.Box) map[stepScript]*trackedScript {
	return box.State(b, "watched scripts", func() map[stepScript]*trackedScript { return map[stepScript]*trackedScript{} })
}

// watchInBackground returns the text to run for a script that may outlive its step. The box warns of the failures that it throws away.
// Only a strict project gets this, since it puts a subshell between the script and a program that steps may look for.
func (c *call) watchInBackground(script, shell string) (string, error) {
	if !c.Strict {
		return script, nil
	}
	key := stepScript{c.ID, script}
	if t := backgroundScripts(c.Box)[key]; t != nil {
		if c.Retries { // Only the last try counts.
			t.finish(nil)
		}
		return t.text, nil
	}
	t, err := c.addNotes(script, scriptcheck.Options{Shell: shell, Background: true})
	if err != nil || t.watch == nil {
		return script, err
	}
	backgroundScripts(c.Box)[key] = t
	var ignored []warning.Warning // finish returns each note only once
	c.Box.OnWarn(func() []warning.Warning {
		ignored = append(ignored, t.finish(nil).ignored...)
		return ignored
	})
	return t.text, nil
}

// withoutNotes returns a command line with its script as it was before watchInBackground.
func withoutNotes(b *box.Box, argv []string) []string {
	for key, t := range backgroundScripts(b) {
		if last := len(argv) - 1; last >= 0 && argv[last] == t.text {
			return append(slices.Clone(argv[:last]), key.script)
		}
	}
	return argv
}

func (c *call) addNotes(script string, options scriptcheck.Options) (*trackedScript, error) {
	const noteLine, noteStatus = "_journey_line", "_journey_status"
	options.Product, options.Function = c.Box.Product, noteStatus
	t := &trackedScript{text: script, watch: scriptcheck.NewWatch(script, options)}
	if t.watch != nil {
		t.text = t.watch.Script
	}
	marked := ""
	if !options.Background { // Only a step that waits reports the line at which it failed.
		marked = shellscript.MarkLines(t.text, noteLine)
	}
	if marked == "" && t.watch == nil {
		return t, nil
	}
	dir, err := c.Box.PrivateDir("scripts")
	if err != nil {
		return nil, err
	}
	t.text = cmp.Or(marked, t.text)
	if marked != "" {
		t.lineFile = filepath.Join(dir, box.NewID())
		t.text = fmt.Sprintf(`%s() { command echo "$2" 2>/dev/null >>%s || :; return "$1"; }; `, noteLine, shellword.Join(t.lineFile)) + t.text
	}
	if t.watch != nil {
		t.watchFile = filepath.Join(dir, box.NewID())
		t.text = fmt.Sprintf(`%s() { command echo "$1" "$2" 2>/dev/null >>%s || :; return "$2"; }; `, noteStatus, shellword.Join(t.watchFile)) + t.text
	}
	return t, nil
}

// scriptNotes is what a script noted as it ran. A line is 0 if it is not known.
type scriptNotes struct {
	line      int // the last line that it came to
	unreached int // the line of its last command, if it ended before that
	ignored   []warning.Warning
}

func (t *trackedScript) finish(stderr []byte) (notes scriptNotes) {
	lines := takeNotes(t.lineFile)
	notes.line, _ = strconv.Atoi(lines[strings.LastIndexByte(lines, '\n')+1:])
	if t.watch != nil {
		statuses := takeNotes(t.watchFile)
		notes.ignored, notes.unreached = t.watch.Warnings(statuses, stderr), t.watch.Unreached(statuses)
	}
	return notes
}

func takeNotes(path string) string {
	if path == "" {
		return ""
	}
	data, _ := os.ReadFile(path) // the step stands without its notes
	_ = os.Remove(path)
	return strings.TrimSpace(string(data))
}
