//go:build !linux

package snapshots

// watcher is never made here, since only Linux has a sandbox.
type watcher struct{}

func shareOfWatches() int { return 0 }

func newWatcher(*fork, int) *watcher { return nil }
func (*watcher) findSuspects(*fork)  {}
func (*watcher) update(*fork) bool   { return false }
func (*watcher) forgetEvents() bool  { return false }
func (*watcher) close()              {}
