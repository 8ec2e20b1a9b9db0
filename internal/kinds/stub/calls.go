package stub

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/result"
)

const (
	callSuffix  = ".call"
	stdinSuffix = ".stdin"
)

// record is what is stored of a call, beside its input.
type record struct {
	Args       []string
	Cwd, Path  string
	Ended      bool
	Returncode int
}

// call is a call under way. Each has files of its own, so concurrent ones need no lock.
// What is written to it is the program's input.
type call struct {
	record
	stem  string
	stdin *os.File
	room  int
}

// begin records the call before it runs: one that never ends was still made.
func begin(dir, path string) (*call, error) {
	c := &call{
		record: record{Args: os.Args[1:], Path: path},
		stem:   filepath.Join(dir, fmt.Sprintf("%020d-%d", time.Now().UnixNano(), os.Getpid())),
		room:   result.TextLimit + 1, // one byte more shows that it was cut
	}
	c.Cwd, _ = os.Getwd() // a folder that was deleted has no name
	var err error
	if c.stdin, err = os.OpenFile(c.stem+stdinSuffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return nil, err
	}
	return c, store(c.stem+callSuffix, c.record)
}

func (c *call) Write(p []byte) (int, error) {
	n, err := c.stdin.Write(p[:min(len(p), c.room)])
	c.room -= n
	return len(p), err
}

func (c *call) end(code int) error {
	c.Ended, c.Returncode = true, code
	return store(c.stem+callSuffix, c.record)
}

// Calls gives the calls of program in the order that they began, as the ran assertion sees them.
// One that has not ended has a nil returncode, and input that was cut is left out.
func (d Dir) Calls(program string) ([]map[string]any, error) {
	entries, err := os.ReadDir(d.calls(program))
	if err != nil {
		return nil, err
	}
	var calls []map[string]any
	for _, entry := range entries {
		stem, isCall := strings.CutSuffix(filepath.Join(d.calls(program), entry.Name()), callSuffix)
		if !isCall {
			continue
		}
		var r record
		if err := load(stem+callSuffix, &r); err != nil {
			return nil, err
		}
		stdin, err := os.ReadFile(stem + stdinSuffix)
		if err != nil {
			return nil, err
		}
		argv := make([]any, len(r.Args))
		for i, arg := range r.Args {
			argv[i] = arg
		}
		seen := map[string]any{"argv": argv, "cwd": r.Cwd, "path": r.Path, "returncode": nil}
		if r.Ended {
			seen["returncode"] = int64(r.Returncode)
		}
		if len(stdin) <= result.TextLimit {
			seen["stdin"] = string(stdin)
		}
		calls = append(calls, seen)
	}
	return calls, nil
}
