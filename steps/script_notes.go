package steps

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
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

func (c *call) track(script, shell string) (*trackedScript, error) {
	const noteLine, noteStatus = "_journey_line", "_journey_status"
	options := scriptcheck.Options{Shell: shell, Product: c.Box.Product, Function: noteStatus, MayFail: c.OwnCodes || c.Refusal}
	t := &trackedScript{text: script, watch: scriptcheck.NewWatch(script, options)}
	if t.watch != nil {
		t.text = t.watch.Script
	}
	marked := shellscript.MarkLines(t.text, noteLine)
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

func (t *trackedScript) finish() (notes scriptNotes) {
	lines := takeNotes(t.lineFile)
	notes.line, _ = strconv.Atoi(lines[strings.LastIndexByte(lines, '\n')+1:])
	if t.watch != nil {
		statuses := takeNotes(t.watchFile)
		notes.ignored, notes.unreached = t.watch.Warnings(statuses), t.watch.Unreached(statuses)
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
