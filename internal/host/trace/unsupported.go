//go:build !linux || !(amd64 || arm64)

package trace

import (
	"errors"
	"runtime"
	"syscall"
)

var errUnsupported = errors.New("processes cannot be traced on " + runtime.GOOS + "/" + runtime.GOARCH)

type task struct{}

// Probe returns an error, because this system has no tracing.
func Probe(string) error { return errUnsupported }

// Launch is never started on this system.
func Launch([]string) int { return 2 }

// Start returns an error, because this system has no tracing.
func (*Tracer) Start(string, []string, *syscall.ProcAttr) (int, <-chan Exit, error) {
	return 0, nil, errUnsupported
}

func isPlain(string) bool { return false }
