package process

import (
	"sync"

	"github.com/journey/journey/internal/base/platform"
)

// BoxVariable is the environment variable that holds the id of a process's box.
const BoxVariable = "JOURNEY_BOX_ID"

// family is how a system lets this process keep track of its descendants.
type family interface {
	// adopt makes this process the parent of their orphans, if the system can.
	adopt() error
	// started is told of each child, which may lead a new session.
	started(pid int, env []string)
	// forget is told that all of them have been ended.
	forget()
	// mayHaveChildren reports false only if there is no descendant.
	mayHaveChildren() bool
	// hasZombie reports whether an orphan has exited and must be reaped.
	hasZombie() bool
	// orphanParent returns the pid that becomes the parent of an orphan.
	orphanParent() int
	// below returns the descendants of root, zombies included, parents first.
	below(root int) []Info
	// isBusy reports whether a thread of the process runs, is ready to, or waits for a disk.
	isBusy(Info) bool
}

// system returns this process's family. Like children, it is one for the whole program.
var system = sync.OnceValue(func() family {
	if platform.Current().Subreaper {
		return nativeFamily()
	}
	return newSessions()
})
