package terminal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"
)

// Typeahead is a pseudo-terminal with no screen, whose whole input is typed without waiting for the program.
type Typeahead struct {
	// Device is the program's end.
	Device *os.File

	master  *os.File
	reading sync.WaitGroup
	typing  sync.WaitGroup
}

// TypeAhead opens a pseudo-terminal, and types input and then Ctrl-D. All that the terminal shows is copied to output.
func TypeAhead(input io.Reader, output io.Writer) (*Typeahead, error) {
	master, device, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("opening a pseudo-terminal: %w", err)
	}
	master, err = nonBlocking(master)
	if err = errors.Join(err, setSize(device, 80, 24)); err != nil {
		return nil, errors.Join(err, master.Close(), device.Close())
	}
	t := &Typeahead{Device: device, master: master}
	// Both copies end in an error when the terminal closes, and a program need not read all of its input.
	t.typing.Go(func() { _, _ = io.Copy(master, io.MultiReader(input, strings.NewReader("\x04"))) })
	t.reading.Go(func() { _, _ = io.Copy(output, master) })
	return t, nil
}

// Close takes the rest of the output, and closes the terminal.
func (t *Typeahead) Close() {
	t.Device.Close()
	// The output ends with the last process that has the terminal open, which may be one left in the background.
	_ = t.master.SetReadDeadline(time.Now().Add(time.Second)) // it fails only once the file is closed
	t.reading.Wait()
	t.master.Close()
	t.typing.Wait()
}
