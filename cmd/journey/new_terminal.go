package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/authoring/scaffold"
	"github.com/journey/journey/internal/kinds/terminal"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/render"
)

const (
	// replays is how often a recorded journey must pass before it is said to work.
	replays = 2
	// resetModes undoes what a product that was stopped may have left on: the alternate screen, the mouse,
	// bracketed paste, the extended keyboards, a hidden cursor and colours.
	resetModes = "\x1b[<9u\x1b[?1047l\x1b[<9u\x1b[>4m\x1b[?1;1000;1002;1003;1004;1006;2004l\x1b[?25h\x1b[m\r\n"
)

// windowSize returns the size of our terminal, within what a step can ask for.
func windowSize() terminal.Size {
	const maxCells = 1000
	cols, rows, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || cols == 0 || rows == 0 {
		return terminal.Size{Cols: 80, Rows: 24}
	}
	return terminal.Size{Cols: min(cols, maxCells), Rows: min(rows, maxCells)}
}

// checkTerminalFlags returns an error if a session with a person cannot be recorded.
func (f *newFlags) checkTerminalFlags() error {
	switch {
	case f.stdin || f.json:
		return errors.New("--terminal needs our standard input and output for the product: leave --stdin and --json out")
	case !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())):
		return errors.New("--terminal records what you type, so run it in a terminal")
	}
	return nil
}

// demonstrate hands our terminal to the product, and returns what the person did with it.
func demonstrate(ctx context.Context, a *app, s *engine.Session, call engine.Call) (*scaffold.Shown, error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	var cooked *term.State
	defer func() {
		if cooked != nil {
			fmt.Fprint(a.stdout, resetModes)
			_ = term.Restore(int(os.Stdin.Fd()), cooked) // a terminal that has gone needs nothing
		}
	}()
	begin := func() (input <-chan string, err error) {
		fmt.Fprintln(a.stdout, "Recording. Exit the product, or press Ctrl-], when you are done.")
		cooked, err = term.MakeRaw(int(os.Stdin.Fd()))
		// The product starts on a blank screen, as it will in the journey. What was there scrolls off.
		for range windowSize().Rows - 1 {
			fmt.Fprint(a.stdout, "\r\n")
		}
		fmt.Fprint(a.stdout, "\x1b[H")
		return keystrokes(watching), err
	}
	return s.Demonstrate(ctx, call, engine.Person{Begin: begin, Screen: a.stdout, Size: windowSize(), Resizes: resizes(watching)})
}

// keystrokes returns what is typed on our terminal, until ctx ends.
func keystrokes(ctx context.Context) <-chan string {
	typed := make(chan string)
	go func() {
		defer close(typed)
		buffer := make([]byte, 4<<10)
		for ctx.Err() == nil {
			n, err := os.Stdin.Read(buffer)
			if err != nil {
				return
			}
			select {
			case typed <- string(buffer[:n]):
			case <-ctx.Done():
			}
		}
	}()
	return typed
}

// resizes returns each new size of our terminal, until ctx ends.
func resizes(ctx context.Context) <-chan terminal.Size {
	sizes, signals := make(chan terminal.Size), make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGWINCH)
	go func() {
		defer signal.Stop(signals)
		for ctx.Err() == nil {
			select {
			case <-signals:
				select {
				case sizes <- windowSize():
				case <-ctx.Done():
				}
			case <-ctx.Done():
			}
		}
	}()
	return sizes
}

// replay runs a recorded journey until it has passed often enough. It prints the row that does not.
func (f *newFlags) replay(ctx context.Context, a *app, doc *newDocument) error {
	cat, options, err := f.load(a)
	if err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, "Replaying it twice.")
	return a.session(cat, options, func(s *engine.Session) error {
		for try := range replays {
			plan, err := s.Plan(engine.Selection{Names: []string{doc.Journey}})
			if err != nil {
				return err
			}
			run, err := s.Run(ctx, plan)
			if err != nil {
				return err
			}
			if run.Verdict != report.Pass {
				for _, row := range run.Rows {
					render.RowText(a.stdout, row, false)
				}
				return exitError{code: 1, err: fmt.Errorf("replay %d of %s did not pass: make its turns wait for what is the same in every run", try+1, doc.File)}
			}
		}
		_, err := fmt.Fprintln(a.stdout, "It passed both times.")
		return err
	})
}
