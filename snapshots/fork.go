package snapshots

import (
	"context"
	"errors"
	"slices"

	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/host/box"
)

// Baseline records what a fork left on the disk. With it, the next fork into the same tree restores only what has changed.
type Baseline struct {
	manifest *manifest
	roots    Roots
	stats    []fileStat // for each entry
	// forkTime is the file system's time when the fork ended, in nanoseconds. A ctime advances in
	// ticks, so a file whose ctime is not older than this could have changed and kept its ctime.
	forkTime int64

	watcher     *watcher // nil if the tree is not watched
	cannotWatch bool     // it was tried
}

// fork is the state of one call of Fork. Entries are known by their index in the
// manifest, and each slice here has one item for each of them.
type fork struct {
	*Snapshot
	entries         []entry
	root            string
	contentRewriter *rewrite.Rewriter
	nameRewriter    *rewrite.Rewriter
	rootsChanged    bool // the roots are not the baseline's, so whatever names them must be made again
	detection       changeDetection
	rootFlags       uint32 // the flags that a new folder inherits

	stats    []fileStat // the baseline's, updated as entries are made
	forkTime int64      // the baseline's, until finish sets it
	missing  []bool     // the entry has to be made
	writable []bool     // the folder has the mode 0700 for now, and finish must restore its metadata
	suspects []bool     // it, or something below it, may have changed; nil if anything may have
}

// Fork makes the folder to.Box a faithful copy of the snapshot, whatever it holds now. No
// process may be using it. previous is the result of the last fork into that tree, or nil.
// The tree may have been renamed since. previous cannot be used again.
func (s *Snapshot) Fork(ctx context.Context, to Roots, previous *Baseline) (*Baseline, error) {
	return s.forkWith(ctx, to, previous, policyFor(to.Box))
}

func (s *Snapshot) forkWith(ctx context.Context, to Roots, previous *Baseline, policy watchPolicy) (*Baseline, error) {
	m := s.manifest
	count := len(m.Entries)
	recycled := previous != nil && previous.manifest == m
	if previous != nil {
		defer previous.Close()
	}
	if !recycled {
		// A worker recycles no tree that had a mount, so only a first fork has to look.
		if err := box.CheckNoMounts(to.Box); err != nil {
			return nil, err
		}
		previous = &Baseline{stats: make([]fileStat, count)}
	}
	previous.manifest = nil // Its stats are about to be overwritten.
	f := &fork{
		Snapshot:        s,
		entries:         m.Entries,
		root:            to.Box,
		contentRewriter: m.Roots.contentRewriter(to),
		nameRewriter:    m.Roots.nameRewriter(to),
		rootsChanged:    previous.roots != to,
		detection:       detectionFor(to.Box),
		stats:           previous.stats,
		forkTime:        previous.forkTime,
		missing:         make([]bool, count),
		writable:        make([]bool, count),
	}
	f.rootFlags, _ = box.FolderFlags(f.root) // removeChanged reports a root that cannot be used
	next := &Baseline{manifest: m, roots: to, stats: f.stats, cannotWatch: previous.cannotWatch}
	switch {
	case !recycled || f.rootsChanged || f.detection == detectNothing:
		// Many trees are forked only once, so watching starts with the second fork.
	case previous.watcher != nil:
		next.watcher, previous.watcher = previous.watcher, nil
		next.watcher.findSuspects(f)
	case policy.maxWatches != nil && count >= policy.minEntries && !previous.cannotWatch:
		next.watcher = newWatcher(f, policy.maxWatches())
		next.cannotWatch = next.watcher == nil
	}
	if err := f.restore(ctx, next); err != nil {
		return nil, errors.Join(err, next.Close())
	}
	next.forkTime = f.forkTime
	return next, nil
}

// restore makes the tree equal to the snapshot, and brings the watcher of next up to date if it has one.
func (f *fork) restore(ctx context.Context, next *Baseline) error {
	if err := f.removeChanged(ctx); err != nil {
		return err
	}
	if err := f.createMissing(ctx); err != nil {
		return err
	}
	if err := f.refreshGitIndexes(); err != nil {
		return err
	}
	// The watches are added while every folder can still be entered.
	watching := next.watcher != nil && next.watcher.update(f)
	if err := f.finish(); err != nil {
		return err
	}
	if next.watcher == nil || watching && next.watcher.forgetEvents() {
		return nil
	}
	next.cannotWatch = true
	return next.Close()
}

// name returns the name that entry i has in this fork.
func (f *fork) name(i int) string {
	if f.entries[i].Rename {
		return f.nameRewriter.String(f.entries[i].Name)
	}
	return f.entries[i].Name
}

// abs returns the absolute path that entry i has in this fork.
func (f *fork) abs(i int) string {
	if i == 0 {
		return f.root
	}
	return f.abs(f.entries[i].Parent) + "/" + f.name(i)
}

// updateStat records the stat of the file at path as that of entry i.
func (f *fork) updateStat(i int, path string) (err error) {
	f.stats[i], err = lstat(path)
	return err
}

// refreshGitIndexes updates each git index that was made again, or that lists a file that was.
func (f *fork) refreshGitIndexes() error {
	wasRemade := func(t tracked) bool { return f.missing[t.Entry] }
	for n := range f.manifest.Indexes {
		index := &f.manifest.Indexes[n]
		if !f.missing[index.Entry] && !slices.ContainsFunc(index.Clean, wasRemade) {
			continue
		}
		path := f.abs(index.Entry)
		if err := index.refresh(path, &f.entries[index.Entry], f.stats); err != nil {
			return err
		}
		if err := f.updateStat(index.Entry, path); err != nil {
			return err
		}
	}
	return nil
}

// finish restores the metadata of the folders that were made writable, deepest first, and sets forkTime.
func (f *fork) finish() error {
	for i := len(f.entries) - 1; i > 0; i-- {
		if !f.writable[i] {
			continue
		}
		path := f.abs(i)
		if err := setMetadata(path, &f.entries[i]); err != nil {
			return err
		}
		if err := f.updateStat(i, path); err != nil {
			return err
		}
	}
	root := f.entries[0]
	root.Mode |= 0o700
	// Since Linux 6.13, a change that follows a stat gets a more precise time than the clock's tick.
	// Doing this twice therefore makes forkTime later than the ctime of every entry.
	for range 2 {
		if err := setMetadata(f.root, &root); err != nil {
			return err
		}
		if err := f.updateStat(0, f.root); err != nil {
			return err
		}
	}
	f.forkTime = f.stats[0].ctime.Nano()
	return nil
}
