package steps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/kinds/terminal"
	"github.com/journey/journey/internal/lang/keys"
)

// redirects are the keys that connect a process to files of the box.
type redirects struct {
	StdinFile *string `toml:"stdin_file" as:"path" help:"A file to read standard input from. A relative path is under the project."`
	StdoutTo  *string `toml:"stdout_to" as:"path" help:"A file that gets a copy of standard output. A relative path is under the project."`
	TTYFile   *string `toml:"tty_file" as:"path" help:"A file to type, all at once, into a terminal that the process gets as /dev/tty. What the terminal shows is the result's tty."`
	TTYStdin  bool    `toml:"tty_stdin" help:"That terminal is standard input too."`
}

func (r redirects) validate() error {
	if r.TTYStdin && r.TTYFile == nil {
		return keys.Invalid("tty_stdin", "tty_stdin needs a terminal: name the file to type as tty_file")
	}
	return nil
}

// Defines adds the terminal's output to the result's fields.
func (r redirects) Defines(string) (variables, fields []string) {
	if r.TTYFile == nil {
		return nil, nil
	}
	return nil, []string{"tty"}
}

// runRedirected is like run, with the files that r names.
func (c *call) runRedirected(ctx context.Context, argv []string, r redirects) (*result.Result, error) {
	if r.TTYFile == nil {
		return c.runWithFiles(ctx, argv, r)
	}
	input, err := openRegular(c.Box.PathToRead(*r.TTYFile), os.O_RDONLY)
	if err != nil {
		return withoutInput(argv, "tty_file", err), nil
	}
	defer input.Close()
	shown := c.Box.NewOutput()
	var typed strings.Builder
	tty, err := terminal.TypeAhead(io.TeeReader(input, &typed), shown)
	if err != nil {
		return nil, err
	}
	c.terminal = tty.Device
	if r.TTYStdin {
		c.stdinFile = tty.Device
	}
	res, err := c.runWithFiles(ctx, argv, r)
	tty.Close()
	text, readErr := shown.Output().Whole()
	if res != nil {
		res.Fields = map[string]any{"tty": strings.ToValidUTF8(text, "\uFFFD")}
		res.Echoed = echoAtStart(text, typed.String())
	}
	return res, errors.Join(err, readErr)
}

// withoutInput returns the result of a step whose input could not be opened. It is no error,
// since an earlier step may have had to write that file, and so the product can be to blame.
func withoutInput(argv []string, key string, err error) *result.Result {
	return &result.Result{Argv: argv, Returncode: 1, Failure: key + ": " + err.Error(), FailedEarly: "its " + key + " could not be opened: correct that name"}
}

// echoAtStart returns the echo of typed if a terminal showed it first, and "" if the program had turned that off.
func echoAtStart(shown, typed string) string {
	echo := strings.ReplaceAll(typed, "\n", "\r\n")
	if !strings.HasPrefix(shown, echo) {
		return ""
	}
	return strings.ToValidUTF8(echo, "\uFFFD")
}

func (c *call) runWithFiles(ctx context.Context, argv []string, r redirects) (*result.Result, error) {
	if r.StdinFile != nil {
		input, err := openRegular(c.Box.PathToRead(*r.StdinFile), os.O_RDONLY)
		if err != nil {
			return withoutInput(argv, "stdin_file", err), nil
		}
		defer input.Close()
		c.stdinFile = input
	}
	if r.StdoutTo == nil {
		return c.run(ctx, argv)
	}
	output, err := c.createOutput(c.Box.Path(*r.StdoutTo))
	if err != nil {
		return nil, fmt.Errorf("stdout_to: %w", err)
	}
	c.stdoutCopy = &fileCopy{file: output}
	res, err := c.run(ctx, argv)
	if copyErr := errors.Join(c.stdoutCopy.err, output.Close()); copyErr != nil && err == nil {
		err = fmt.Errorf("stdout_to: %w", copyErr)
	}
	return res, err
}

func (c *call) createOutput(path string) (*os.File, error) {
	if !c.Box.CanWrite(path) {
		return nil, fmt.Errorf("%s is outside the box, where nothing would remove it: write under {project}, {home} or {tmp}", path)
	}
	if existing, err := os.Stat(path); err == nil && c.stdinFile != nil {
		if input, err := c.stdinFile.Stat(); err == nil && os.SameFile(input, existing) {
			return nil, fmt.Errorf("%s is the step's stdin_file too, and would be emptied before it is read: write to another file", path)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	if err := breakHardLink(path); err != nil {
		return nil, err
	}
	return openRegular(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
}

func openRegular(path string, flags int) (*os.File, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for its other end.
	file, err := os.OpenFile(path, flags|syscall.O_NONBLOCK, 0o644)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return file, nil
}

// fileCopy writes to a file and keeps the first error, so that a full disk does not cut the step's own output.
type fileCopy struct {
	file *os.File
	err  error
}

func (f *fileCopy) Write(p []byte) (int, error) {
	if f.err == nil {
		_, f.err = f.file.Write(p)
	}
	return len(p), nil
}
