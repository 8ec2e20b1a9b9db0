//go:build !linux

package stub

import (
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// countUnread is the request FIONREAD, which package unix does not name.
const countUnread = 0x4004667f

// relayStdin reports false. Only Linux can peek into a pipe, so elsewhere a spy passes it on unrecorded.
func relayStdin(io.Writer) (programInput, bool) { return programInput{}, false }

func peekStream(record io.Writer) (ended bool) { return consumeStream(record) }

// raise sends sig to this process with its default action, for the signals where Go allows that.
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

func isIgnored(sig os.Signal) bool { return signal.Ignored(sig) }

func diesWithParent() *syscall.SysProcAttr { return nil }
