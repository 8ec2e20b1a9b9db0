package process

import (
	"slices"
	"time"
)

const (
	// idleLooks is how many times in a row a program must be seen waiting. One look could fall
	// between a child's exit and its parent's waking, or in the short sleeps of a Go panic.
	idleLooks    = 3
	idleInterval = 2 * time.Millisecond
)

// AwaitIdle waits until the process has ended, or it and all in its session wait for something, or limit has passed.
// A program that is on its way to a crash is not waiting, however slow the machine is.
func (p *Process) AwaitIdle(limit time.Duration) {
	deadline := time.Now().Add(limit)
	inSession := func(i Info) bool { return i.Session == p.PID }
	for looks := 0; !p.Ended() && time.Now().Before(deadline); time.Sleep(idleInterval) {
		family := withDescendants(Descendants(), inSession)
		looks++
		// If it is not listed, it has exited and is about to be collected.
		isListed := slices.ContainsFunc(family, func(i Info) bool { return i.PID == p.PID })
		if !isListed || slices.ContainsFunc(family, system().isBusy) {
			looks = 0
		}
		if looks == idleLooks {
			return
		}
	}
}
