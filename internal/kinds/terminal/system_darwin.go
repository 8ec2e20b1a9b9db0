package terminal

import "golang.org/x/sys/unix"

const (
	getTermios = unix.TIOCGETA
	setTermios = unix.TIOCSETA
	rssUnit    = 1
	lineLimit  = 1023
)

func adoptOrphans() {}

// inspectThreads has no information on macOS, so only a quiet screen shows that a program is ready.
func inspectThreads(int, string) (busy, reading bool) { return false, false }
