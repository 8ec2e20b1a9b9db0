package terminal

import "golang.org/x/sys/unix"

const (
	getTermios = unix.TIOCGETA
	setTermios = unix.TIOCSETA
	rssUnit    = 1
	lineLimit  = 1023
)

func adoptOrphans() {}

// observe knows nothing here, so only a quiet screen says that a program is ready.
func observe(int, string) (busy, reading bool) { return false, false }
