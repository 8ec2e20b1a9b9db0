package stub

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/journey/journey/internal/base/result"
)

const (
	callSuffix  = ".call"
	stdinSuffix = ".stdin"
)

// These members of a call are true or absent. Their names keep them from an expression.
const (
	// OnTerminalKey marks a call whose stdin is empty only because a spy cannot record a terminal.
	OnTerminalKey = "on a terminal"
	// InputOpenKey marks a call of a fake that stopped waiting for more input.
	InputOpenKey = "input still open"
	// KilledKey marks a call that is over, though it could not record how it ended.
	KilledKey = "was killed"
)

// record is the stored form of a call. Its standard input is in a second file.
type record struct {
	Args       []string
	Cwd, Path  string
	PID        int
	OnTerminal bool // its standard input is a terminal
	Ended      bool
	Returncode int
	// InputMissed means that the program may have read input which is not in that file.
	InputMissed bool
	InputOpen   bool // see InputOpenKey
}

// call is a call in progress. Each has its own files, so concurrent calls need no lock. Writing to a call
// records the program's standard input.
type call struct {
	record
	basePath    string // the path of its files, without the suffix
	stdin       *os.File
	stdinBudget int // how many more bytes of input to record
}

// beginCall records a call before it runs, so that a call that never ends is still listed.
func beginCall(dir, path string) (*call, error) {
	c := &call{
		record:      record{Args: os.Args[1:], Path: path, PID: os.Getpid(), OnTerminal: path != "" && term.IsTerminal(0)},
		basePath:    filepath.Join(dir, fmt.Sprintf("%020d-%d", time.Now().UnixNano(), os.Getpid())),
		stdinBudget: result.TextLimit + 1, // the extra byte shows that the input was truncated
	}
	c.Cwd, _ = os.Getwd() // empty if the folder was deleted
	stdin, err := os.OpenFile(c.basePath+stdinSuffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	c.stdin = stdin
	return c, writeGob(c.basePath+callSuffix, c.record)
}

func (c *call) Write(p []byte) (int, error) {
	n, err := c.stdin.Write(p[:min(len(p), c.stdinBudget)])
	c.stdinBudget -= n
	return len(p), err
}

func (c *call) missInput() error {
	c.InputMissed = true
	return writeGob(c.basePath+callSuffix, c.record)
}

func (c *call) end(code int) error {
	c.Ended = true
	c.Returncode = code
	return writeGob(c.basePath+callSuffix, c.record)
}

// Calls returns the calls of program, oldest first, in the form that the "ran" assertion reads. A call that
// has not ended has a nil returncode. A call whose input was truncated or missed has no stdin.
func (d Dir) Calls(program string) ([]map[string]any, error) {
	entries, err := os.ReadDir(d.callsDir(program))
	if err != nil {
		return nil, err
	}
	var calls []map[string]any
	for _, entry := range entries {
		basePath, isCall := strings.CutSuffix(filepath.Join(d.callsDir(program), entry.Name()), callSuffix)
		if !isCall {
			continue
		}
		var r record
		if err := readGob(basePath+callSuffix, &r); err != nil {
			return nil, err
		}
		stdin, err := os.ReadFile(basePath + stdinSuffix)
		if err != nil {
			return nil, err
		}
		argv := make([]any, len(r.Args))
		for i, arg := range r.Args {
			argv[i] = arg
		}
		fields := map[string]any{"argv": argv, "cwd": r.Cwd, "path": r.Path, "returncode": nil}
		if r.Ended {
			fields["returncode"] = int64(r.Returncode)
		} else if errors.Is(syscall.Kill(r.PID, 0), syscall.ESRCH) {
			fields[KilledKey] = true
		}
		if r.InputOpen {
			fields[InputOpenKey] = true
		}
		if r.OnTerminal {
			fields[OnTerminalKey] = true
		}
		if len(stdin) <= result.TextLimit && !r.InputMissed {
			fields["stdin"] = string(stdin)
		}
		calls = append(calls, fields)
	}
	return calls, nil
}
