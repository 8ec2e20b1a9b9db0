package snapshots

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// watchModes are the two ways to watch a snapshot: every entry, or with too few watches for that, its folders.
func watchModes(snap *Snapshot) map[string]watchPolicy {
	limited := func(watches int) watchPolicy { return watchPolicy{maxWatches: func() int { return watches }} }
	count := len(snap.manifest.Entries)
	return map[string]watchPolicy{"files": limited(count), "folders": limited(count - 1)}
}

// watchedTree is a box whose forks are watched.
type watchedTree struct {
	t        *testing.T
	snap     *Snapshot
	roots    Roots
	policy   watchPolicy
	baseline *Baseline
}

func newWatchedTree(t *testing.T, snap *Snapshot, roots Roots, policy watchPolicy) *watchedTree {
	w := &watchedTree{t: t, snap: snap, roots: roots, policy: policy}
	must(t, os.Mkdir(roots.Box+"/run", 0o700))
	t.Cleanup(func() { w.baseline.Close() })
	w.fork()
	w.fork()
	return w
}

func (w *watchedTree) fork() {
	w.t.Helper()
	recycled := w.baseline != nil
	next, err := w.snap.forkWith(w.t.Context(), w.roots, w.baseline, w.policy)
	must(w.t, err)
	if w.baseline = next; recycled && next.watcher == nil {
		w.t.Fatal("the tree is not watched")
	}
}

// look is as the function, without the runtime folder, which a fork leaves alone.
func (w *watchedTree) look() map[string]string {
	sh(w.t, w.roots, "chmod -R u+rwx run; find run -mindepth 1 -delete")
	seen := look(w.t, w.roots.Box)
	delete(seen, "run")
	return seen
}

func leadsThroughSymlink(path string) bool {
	resolved, _ := filepath.EvalSymlinks(filepath.Dir(path))
	return resolved != filepath.Dir(path)
}

func TestAWatchedBoxEqualsAFreshFork(t *testing.T) {
	t.Parallel()
	dir := scratch(t)
	snap, outside := everyKindToRecycle(t, dir)
	// A mount of its own rules this out.
	all := slices.DeleteFunc(changes(), func(c change) bool { return c.name == "hard link from outside" })
	for mode, policy := range watchModes(snap) {
		w := newWatchedTree(t, snap, newRoots(t, dir, mode), policy)
		must(t, os.Remove(w.roots.Box+"/run"))
		fresh := look(t, w.roots.Box)
		// Listing the box before each change would tell the watcher of every folder.
		paths := pathsBelow(w.roots.Box)
		list := func() []string { return slices.DeleteFunc(slices.Clone(paths), leadsThroughSymlink) }
		random, applied := rand.New(rand.NewPCG(uint64(os.Getuid()), 1)), map[string]bool{}
		for round := range testkit.Rounds(60, 1000) {
			w.fork() // Looking at a box opens all of it, which would make every entry a suspect.
			done := changeAtRandom(random, all, list, outside, applied)
			w.fork()
			wantSame(t, look(t, w.roots.Box), fresh, mode, ", round ", round, " after:\n", strings.Join(done, "\n"))
		}
		if 2*len(applied) < len(all) {
			t.Errorf("%s: only %d of %d kinds of change were made", mode, len(applied), len(all))
		}
	}
	alsoNotRoot(t)
}

// suspects returns the names of the entries that the next fork would compare, or "all". It uses up the events.
func (w *watchedTree) suspects() string {
	f := &fork{Snapshot: w.snap, entries: w.snap.manifest.Entries, root: w.roots.Box}
	w.baseline.watcher.findSuspects(f)
	if f.suspects == nil {
		return "all"
	}
	var names []string
	for i := 1; i < len(f.entries); i++ {
		if f.suspects[i] {
			names = append(names, f.entries[i].Name)
		}
	}
	return strings.Join(names, " ")
}

func TestAWatchedForkComparesWhatWasTouchedOrElseAll(t *testing.T) {
	t.Parallel()
	dir := scratch(t)
	store, origin := Store{scratch(t)}, newRoots(t, dir, "origin")
	sh(t, origin, "mkdir a b; echo 1 >a/one; echo 2 >a/two; echo 3 >b/three")
	digest, _ := save(t, store, origin, "")
	snap := open(t, store, digest)
	queue, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	must(t, err)
	overflow := "n=0; while [ $n -le " + strings.TrimSpace(string(queue)) + " ]; do : <a/one; : <a/two; n=$((n+2)); done; echo x >>b/three"

	for n, c := range []struct{ script, files, folders string }{
		{":", "", ""},
		{"echo x >>a/one", "a one", "a one"},
		{"rm a/two; echo new >b/new", "a two b", "a two b"},
		{"mkdir b/new", "b", "all"},
		{"ln a/one b/link; echo x >>b/link", "a one b", "all"},
		{"ln a/one b/link; echo x >>b/link; rm b/link; : >b/link", "a one b", "all"},
		{"ln a/one run/link; echo x >>run/link", "a one", "all"},
		{overflow, "all", "all"},
	} {
		for mode, policy := range watchModes(snap) {
			seen := newWatchedTree(t, snap, newRoots(t, dir, mode+strconv.Itoa(n)), policy)
			sh(t, seen.roots, c.script)
			if got, want := seen.suspects(), map[string]string{"files": c.files, "folders": c.folders}[mode]; got != want {
				t.Errorf("watching %s, after %s: want %q, got %q", mode, c.script, want, got)
			}

			w := newWatchedTree(t, snap, newRoots(t, dir, "again-"+mode+strconv.Itoa(n)), policy)
			fresh := w.look()
			w.fork()
			sh(t, w.roots, c.script)
			w.fork()
			wantSame(t, w.look(), fresh, "watching ", mode, ", after ", c.script)
		}
	}
}
