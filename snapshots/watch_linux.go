package snapshots

import (
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/host/box"
)

const (
	// nameEvents are those that add a name to a folder or take one away.
	nameEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	// folderEvents include every open, because a write through mmap and a change of flags give no event of their own.
	folderEvents = nameEvents | unix.IN_OPEN | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_MOVE_SELF | unix.IN_DELETE_SELF
	// fileEvents add what a file's folder is not told: that the file has got another name.
	fileEvents = unix.IN_ATTRIB
)

// runtimeFolder stands for the entry of the box's runtime folder, which is in no snapshot.
// One watch covers it only because recycling empties it, and nothing writes there before the fork.
const runtimeFolder = -1

// watcher tells with inotify which entries of a tree may have changed since its last fork.
// It only narrows the search: whether an entry has changed is still told by its stat.
//
// A write is reported to the folder of the name that was used for it. So a step could change
// a file unseen by giving it a second name, and removing that again. The watcher therefore
// watches each file too. Where that would take too many watches, it trusts the events only if
// every new name is still there and is the only name of its file.
type watcher struct {
	fd          int
	watchFiles  bool
	started     bool                   // every entry has been watched once
	entryOf     map[int32]int          // by watch
	always      map[int]bool           // the entries that are compared at every fork
	childByName map[int]map[string]int // by folder; filled in as events name them
	buffer      []byte
}

// event is one change, or the opening of a file.
type event struct {
	entry int    // what is watched
	name  string // the name in that folder, or "" if it is about the entry itself
	mask  uint32
}

// shareOfWatches returns how many watches one tree may take. The limit is for all of a
// user's programs, and a run has a worker for each processor.
func shareOfWatches() int {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, _ := strconv.Atoi(strings.TrimSpace(string(text))) // With no limit to read, nothing is watched.
	return limit * 3 / 4 / runtime.NumCPU()
}

// newWatcher returns a watcher for f's tree that watches nothing yet, or nil if there can be none.
func newWatcher(f *fork, maxWatches int) *watcher {
	w := &watcher{
		watchFiles:  len(f.entries) <= maxWatches,
		entryOf:     map[int32]int{},
		always:      map[int]bool{},
		childByName: map[int]map[string]int{},
		buffer:      make([]byte, 64<<10),
	}
	folders := 0
	for i := range f.entries {
		if e := &f.entries[i]; e.Kind == folder {
			folders++
			if !e.ownerCanList() {
				w.always[i] = true // Only a comparison opens it, for whatever must be made below it.
			}
		}
	}
	if folders > maxWatches {
		return nil
	}
	var err error
	if w.fd, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
		return nil
	}
	return w
}

func (w *watcher) close() {
	if w != nil {
		unix.Close(w.fd)
	}
}

// update watches what the fork has made or may have taken over, and reports whether it could.
func (w *watcher) update(f *fork) bool {
	for i, missing := range f.missing {
		if w.started && !missing && !f.writable[i] {
			continue
		}
		var err error
		switch kind := f.entries[i].Kind; {
		case kind == folder:
			err = w.add(f.abs(i), i, folderEvents)
		case kind != hardLink && w.watchFiles:
			if err = w.add(f.abs(i), i, fileEvents); errors.Is(err, unix.EACCES) {
				w.always[i], err = true, nil // A watch needs the right to read.
			}
		}
		if err != nil {
			return false
		}
	}
	w.started = true
	err := w.add(box.RuntimeIn(f.root), runtimeFolder, unix.IN_CREATE)
	return err == nil || errors.Is(err, unix.ENOENT)
}

func (w *watcher) add(path string, entry int, events uint32) error {
	watch, err := unix.InotifyAddWatch(w.fd, path, events|unix.IN_DONT_FOLLOW)
	if err == nil {
		w.entryOf[int32(watch)] = entry
	}
	return err
}

// forgetEvents drops the events so far, which are the fork's own. It reports whether the watcher still works.
func (w *watcher) forgetEvents() bool {
	_, err := w.read(func(event) {})
	return err == nil
}

// read calls visit with each waiting event, and reports whether none was lost.
func (w *watcher) read(visit func(event)) (complete bool, err error) {
	complete = true
	for {
		n, err := unix.Read(w.fd, w.buffer)
		if errors.Is(err, unix.EAGAIN) {
			return complete, nil
		}
		if err != nil {
			return false, err
		}
		// The fields of an event are its watch, its mask, a cookie, and the length of the name that follows.
		for data := w.buffer[:n]; len(data) > 0; {
			watch, mask := int32(binary.NativeEndian.Uint32(data)), binary.NativeEndian.Uint32(data[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(data[12:])
			if entry, known := w.entryOf[watch]; known {
				visit(event{entry: entry, name: unix.ByteSliceToString(data[unix.SizeofInotifyEvent:end]), mask: mask})
			} else {
				complete = false // This is how an overflow shows.
			}
			if mask&unix.IN_IGNORED != 0 {
				delete(w.entryOf, watch)
			}
			data = data[end:]
		}
	}
}

// findSuspects sets f.suspects from the events since the last fork. On any doubt it leaves that nil.
func (w *watcher) findSuspects(f *fork) {
	f.suspects = make([]bool, len(f.entries))
	for i := range w.always {
		f.suspect(i)
	}
	var nameChanges []event
	complete, _ := w.read(func(e event) {
		if e.mask&nameEvents != 0 {
			nameChanges = append(nameChanges, e)
		}
		if e.entry == runtimeFolder {
			return
		}
		f.suspect(e.entry)
		if child, found := w.child(f, e.entry, e.name); found {
			f.suspect(child)
		}
	})
	if !complete || !w.watchFiles && mayHaveLinked(f, nameChanges) {
		f.suspects = nil
	}
}

// child returns the entry with that name in a folder.
func (w *watcher) child(f *fork, dir int, name string) (i int, found bool) {
	if name == "" {
		return 0, false
	}
	if w.childByName[dir] == nil {
		w.childByName[dir] = map[string]int{}
		for _, child := range f.children[dir] {
			w.childByName[dir][f.name(child)] = child
		}
	}
	i, found = w.childByName[dir][name]
	return i, found
}

// mayHaveLinked reports whether these changes of names leave room for a new hard link, even one that is gone again.
func mayHaveLinked(f *fork, changes []event) bool {
	created := map[event]bool{}
	for _, e := range changes {
		// A new folder is not watched, and a moved one is not where its events say.
		newFolder := e.mask&unix.IN_ISDIR != 0 && e.mask&unix.IN_DELETE == 0
		place := event{entry: e.entry, name: e.name}
		if newFolder || e.entry == runtimeFolder || created[place] {
			return true
		}
		created[place] = e.mask&unix.IN_CREATE != 0
	}
	for place, isNew := range created {
		var st unix.Stat_t
		if isNew && (unix.Lstat(f.abs(place.entry)+"/"+place.name, &st) != nil || st.Nlink > 1) {
			return true
		}
	}
	return false
}
