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
	t := &trackedScript{text: script, watch: scriptcheck.NewWatch(script, shell, c.Box.Product, noteStatus)}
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
		t.text = fmt.Sprintf(`%s() { command echo "$1" "$2" >>%s; }; `, noteStatus, shellword.Join(t.watchFile)) + t.text
	}
	return t, nil
}

// finish returns the last line that the script came to, or 0 if that is not known, and the failures that it ignored.
func (t *trackedScript) finish() (line int, ignored []warning.Warning) {
	lines := takeNotes(t.lineFile)
	line, _ = strconv.Atoi(lines[strings.LastIndexByte(lines, '\n')+1:])
	if t.watch != nil {
		ignored = t.watch.Warnings(takeNotes(t.watchFile))
	}
	return line, ignored
}

func takeNotes(path string) string {
	if path == "" {
		return ""
	}
	data, _ := os.ReadFile(path) // the step stands without its notes
	_ = os.Remove(path)
	return strings.TrimSpace(string(data))
}
