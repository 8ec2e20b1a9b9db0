//go:build !linux

package stub

import (
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Only Linux can look into a pipe without taking from it, so a spy hands it over unrecorded.
func relayStdin(io.Writer) (input, bool) { return input{}, false }

func glanceAtStream(record io.Writer) { takeStream(record) }

// raise takes the default action of the signals for which Go allows that.
func raise(sig syscall.Signal) {
	switch sig {
	case syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU:
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	case syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL:
		signal.Reset(sig)
		_ = syscall.Kill(os.Getpid(), sig)
		time.Sleep(time.Second) // another thread may be the one that handles it
	}
}

func ignored(sig os.Signal) bool { return signal.Ignored(sig) }

func diesWithParent() *syscall.SysProcAttr { return nil }
