package observe

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"

	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/authoring/scaffold"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/terminal"
)

// stopKeys are Ctrl-], which ends a demonstration, as each keyboard protocol sends it.
var stopKeys = []string{"\x1d", "\x1b[93;5u", "\x1b[27;5;93~"}

// Person is the terminal of someone who shows how the product is used.
type Person struct {
	// Begin is called once the box is ready. It puts the terminal in raw mode, and returns what is typed.
	Begin   func() (input <-chan string, err error)
	Screen  io.Writer
	Size    terminal.Size
	Resizes <-chan terminal.Size
}

// Demonstrate gives a person the product in a fresh fork, and returns what they did with it.
func Demonstrate(ctx context.Context, s *run.Session, c Call, person Person) (*scaffold.Shown, error) {
	e, err := fork(ctx, s, c)
	if err != nil {
		return nil, err
	}
	shown, err := demonstrateIn(ctx, s, e, c, person)
	_, closeErr := e.Close(ctx, row.CloseOptions{})
	return shown, run.MarkFailed(errors.Join(err, closeErr))
}

func demonstrateIn(ctx context.Context, s *run.Session, e *row.Execution, c Call, person Person) (*scaffold.Shown, error) {
	seen, args, err := describeCall(ctx, s, e, c)
	if err != nil {
		return nil, err
	}
	prepared, err := run.PrepareShell(ctx, e, slices.Concat(e.Product(), args), map[string]string{"TERM": terminal.Type})
	if err != nil {
		return nil, err
	}
	cmd, err := e.Command(true, box.ShellMode, prepared.Path)
	if err != nil {
		return nil, err
	}
	demonstration := terminal.NewDemonstration(person.Size)
	stopped, err := relay(ctx, cmd, person, demonstration)
	if err != nil {
		return nil, err
	}
	seen.Returncode = process.Code(cmd.ProcessState)
	seen.Values = volatileValues(ctx, s, e)
	return &scaffold.Shown{
		Seen:    *seen,
		Size:    person.Size,
		Turns:   demonstration.Turns(),
		Exited:  !stopped,
		Conceal: terminal.NewConcealer(s.Project.Secrets.Values()).Text,
	}, nil
}

func windowOf(size terminal.Size) *pty.Winsize {
	return &pty.Winsize{Cols: uint16(size.Cols), Rows: uint16(size.Rows)}
}

// relay runs cmd on a pseudo-terminal between the person and the demonstration, until it exits. It reports whether
// the person stopped it.
func relay(ctx context.Context, cmd *exec.Cmd, person Person, demonstration *terminal.Demonstration) (stopped bool, err error) {
	input, err := person.Begin()
	if err != nil {
		return false, err
	}
	master, err := pty.StartWithAttrs(cmd, windowOf(person.Size), &syscall.SysProcAttr{Setsid: true, Setctty: true})
	if err != nil {
		return false, err
	}
	defer master.Close()
	output := make(chan string)
	go readAll(master, output)
	// A write waits while the product does not read, and its output must be taken meanwhile.
	typed := make(chan string, 1<<12)
	defer close(typed)
	go func() {
		for data := range typed {
			_, _ = master.WriteString(data) // the product may have exited
		}
	}()
	stop := func() {
		stopped, input = true, nil
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have exited
	}
	for interrupted := ctx.Done(); ; {
		select {
		case data, open := <-output:
			if !open {
				if err := cmd.Wait(); cmd.ProcessState == nil {
					return stopped, err
				}
				return stopped, context.Cause(ctx)
			}
			_, _ = io.WriteString(person.Screen, data) // a terminal that has gone also ends the input
			if !stopped {
				demonstration.Output(data)
			}
		case data, open := <-input:
			if !open || slices.ContainsFunc(stopKeys, func(key string) bool { return strings.HasPrefix(data, key) }) {
				stop()
				continue
			}
			demonstration.Input(data, time.Now())
			typed <- data
		case size := <-person.Resizes:
			demonstration.Resize(size)
			_ = pty.Setsize(master, windowOf(size)) // the product may have exited
		case <-interrupted:
			interrupted = nil
			stop()
		}
	}
}

// readAll sends each read of a file to pieces, and closes that at the file's end.
func readAll(file *os.File, pieces chan<- string) {
	defer close(pieces)
	buffer := make([]byte, 32<<10)
	for {
		n, err := file.Read(buffer)
		if err != nil {
			return
		}
		pieces <- string(buffer[:n])
	}
}
