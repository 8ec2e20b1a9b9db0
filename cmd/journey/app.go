package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/host/process"
)

// app is what all commands share.
type app struct {
	dir            string // -C
	stdout, stderr io.Writer

	abort    context.Context     // ends at the second signal
	signal   atomic.Int32        // the number of the first signal, or 0
	maskText func(string) string // hides secrets; nil until a session is open
}

// mask hides the secrets in text.
func (a *app) mask(text string) string {
	if a.maskText == nil {
		return text
	}
	return a.maskText(text)
}

// maskedWriter writes to standard error with secrets hidden. Each write must be a whole message,
// because a secret that is split between two writes is not found.
type maskedWriter struct{ *app }

func (m maskedWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(m.stderr, m.mask(string(p)))
	return len(p), err
}

// load reads the catalogue, and any other journeys among files.
func (a *app) load(files ...string) (*catalogue.Catalogue, error) {
	return catalogue.Load(catalogue.Options{Dir: a.dir, Paths: files})
}

// session opens an engine session on the catalogue, calls use, and closes the session.
func (a *app) session(cat *catalogue.Catalogue, opts engine.Options, use func(*engine.Session) error) error {
	opts.Abort = a.abort
	opts.Version = version()
	opts.Dir = a.dir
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

// resolvePath returns a path from the command line as if journey had been started in the folder of -C.
func (a *app) resolvePath(path string) string { return paths.Resolve(a.dir, path) }

// runRows makes the engine call that runs a command's rows. Meanwhile it slows the Go runtime's monitor
// thread, to save processor time. That affects the whole process, so the engine leaves it to the program.
func runRows[Report any](call func() (Report, error)) (Report, error) {
	restore := process.CalmMonitor()
	defer restore()
	return call()
}

// displayPath returns an absolute path as the user would type it.
func (a *app) displayPath(path string) string {
	if dir, err := filepath.Abs(a.dir); err == nil {
		if rel, err := filepath.Rel(dir, path); err == nil {
			return filepath.Join(a.dir, rel)
		}
	}
	return path
}

// stateRoot returns the folder that has .journey: the project's root, or the current folder if there is no project.
func (a *app) stateRoot() string {
	root, err := catalogue.FindRoot(a.dir)
	if err != nil {
		root, _ = filepath.Abs(a.dir) // without a current folder, nothing is found
	}
	return root
}
