package terminal

import "golang.org/x/sys/unix"

const (
	getTermios = unix.TIOCGETA
	setTermios = unix.TIOCSETA
	rssUnit    = 1
	lineLimit  = 1023
)

func adoptOrphans() {}

// threadInspector returns nil, because macOS does not say what threads are doing. Only a quiet screen shows
// there that a program is ready.
func threadInspector() func(pid int, tty string) threads { return nil }
