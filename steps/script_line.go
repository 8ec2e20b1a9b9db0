package steps

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/shellscript"
	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/host/box"
)

// trackLines returns a script that notes each line that it comes to, and a function
// to call after it, which returns the last such line, or 0 if that is not known.
func (c *call) trackLines(script string) (tracked string, lastLine func() int, err error) {
	const function = "_journey_line"
	marked := shellscript.MarkLines(script, function)
	if marked == "" {
		return script, func() int { return 0 }, nil
	}
	dir, err := c.Box.PrivateDir("scripts")
	if err != nil {
		return "", nil, err
	}
	path := filepath.Join(dir, box.NewID())
	definition := fmt.Sprintf(`%s() { command echo "$2" 2>/dev/null >>%s || :; return "$1"; }; `, function, shellword.Join(path))
	return definition + marked, func() int {
		data, _ := os.ReadFile(path) // the step stands without its line
		_ = os.Remove(path)
		notes := strings.TrimSpace(string(data))
		line, _ := strconv.Atoi(notes[strings.LastIndexByte(notes, '\n')+1:])
		return line
	}, nil
}
