package snapshots

import "github.com/journey/journey/internal/host/box"

// minWatched is the number of entries below which a stat of each costs less than watching them.
const minWatched = 500

// watchPolicy says how much of a tree may be watched for changes. The zero value allows nothing.
type watchPolicy struct {
	minEntries int
	maxWatches func() int
}

// policyFor returns the policy for a box's root. Only a sandbox's box is watched, since that is a mount
// of its own: elsewhere a step can link to a file from outside the box, and write to it with no event.
func policyFor(root string) watchPolicy {
	if root != box.FixedRoot {
		return watchPolicy{}
	}
	return watchPolicy{minEntries: minWatched, maxWatches: shareOfWatches}
}

// Close stops watching the tree. A baseline that is passed to Fork needs no Close.
func (b *Baseline) Close() error {
	b.watcher.close()
	b.watcher = nil
	return nil
}

// suspect marks an entry, and the folders above it, as one that may have changed.
func (f *fork) suspect(i int) {
	for ; !f.suspects[i]; i = f.entries[i].Parent {
		f.suspects[i] = true
	}
}

// isSuspect reports whether entry i, or anything below it, may have changed.
func (f *fork) isSuspect(i int) bool { return f.suspects == nil || f.suspects[i] }
