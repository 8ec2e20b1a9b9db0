package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/host/process"
)

// release is set by the release build.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(release, "dev")
}

// app is what all commands share.
type app struct {
	dir            string // -C
	stdout, stderr io.Writer

	abort    context.Context // ends at the second signal
	signal   atomic.Int32
	maskText func(string) string
}

// trapSignals gives a context that ends at the first SIGINT, SIGTERM or SIGHUP.
func (a *app) trapSignals() context.Context {
	ctx, interrupt := context.WithCancelCause(context.Background())
	abort, cancel := context.WithCancelCause(context.Background())
	a.abort = abort
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // `journey matrix | head` must still clean up
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		a.signal.Store(int32((<-signals).(syscall.Signal)))
		interrupt(errors.New("the run was interrupted"))
		// timeout(1) and some terminals send one signal twice, which is no wish to hurry.
		for first := time.Now(); time.Since(first) < 500*time.Millisecond; {
			<-signals
		}
		cancel(errors.New("the cleanup was interrupted"))
		signal.Reset() // a third ends us, and the workers then clean up by themselves
	}()
	return ctx
}

// interruption gives the exit code for the signal that came, or 0.
func (a *app) interruption() int {
	if number := a.signal.Load(); number != 0 {
		return 128 + int(number)
	}
	return 0
}

// exitError gives an exit code other than 2. With no err, all has been said.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }

// exitCode prints an error, once, and gives the code to exit with.
func exitCode(w io.Writer, err error) int {
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		if exit = (exitError{2, err}); errors.Is(err, engine.ErrFailed) {
			exit.code = 1
		}
	}
	if _, isInvalid := errors.AsType[*catalogue.InvalidError](exit.err); isInvalid {
		fmt.Fprintln(w, exit.err) // each line starts with file:line, for editors
	} else if exit.err != nil {
		fmt.Fprintln(w, "journey:", exit.err)
	}
	return exit.code
}

func (a *app) mask(text string) string {
	if a.maskText == nil {
		return text
	}
	return a.maskText(text)
}

// maskedWriter is standard error, for whole messages.
type maskedWriter struct{ *app }

func (m maskedWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(m.stderr, m.mask(string(p)))
	return len(p), err
}

func flagError(cmd *cobra.Command, err error) error {
	hint := ""
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		hint = suggest.Hint("--"+unknown.GetSpecifiedName(), names)
	}
	return fmt.Errorf("%w%s: see `%s --help`", err, hint, cmd.CommandPath())
}

// load reads the catalogue, with the journeys that paths name.
func (a *app) load(paths ...string) (*catalogue.Catalogue, error) {
	return catalogue.Load(catalogue.Options{Dir: a.dir, Paths: paths})
}

// session opens a project, and closes it when use returns.
func (a *app) session(cat *catalogue.Catalogue, opts engine.Options, use func(*engine.Session) error) error {
	opts.Abort, opts.Version, opts.Dir = a.abort, version(), a.dir
	s, err := engine.Open(cat, opts)
	if err != nil {
		return err
	}
	a.maskText = s.Mask
	err = use(s)
	if closeErr := s.Close(); closeErr != nil {
		fmt.Fprintln(maskedWriter{a}, "journey: while clearing up:", strings.TrimSpace(closeErr.Error()))
		return cmp.Or(err, error(exitError{code: 1}))
	}
	return err
}

func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// resolvePath returns a path from the command line as if journey had been started in the folder of -C.
func (a *app) resolvePath(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(a.dir, path)
}

// runRows makes the engine call that runs a command's rows. Meanwhile it slows the Go runtime's monitor
// thread, to save processor time. That affects the whole process, so the engine leaves it to the program.
func runRows[Report any](call func() (Report, error)) (Report, error) {
	restore := process.CalmMonitor()
	defer restore()
	return call()
}
