package box

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/host/process"
)

const ledgerPrefix = ".journey-worker-"

// ledger is a file that lists a live worker's boxes and processes, so that Sweep
// can clean up if the worker dies. A box is listed before it is made. The file is
// beside the boxes, where a step that empties its own box cannot remove it. The
// worker holds a lock on it, so a ledger that can be locked belongs to a dead worker.
type ledger struct {
	mu      sync.Mutex
	file    *os.File
	entries ledgerEntries
}

// ledgerEntries is the JSON content of a ledger.
type ledgerEntries struct {
	Version   int            `json:"version"`
	Boot      string         `json:"boot"`
	Boxes     []string       `json:"boxes"`
	Processes []process.Info `json:"processes"`
}

// bootID identifies this boot and pid namespace. A pid and a start time name one process only within those.
func bootID() string {
	if !platform.Current().Proc {
		return "" // the start times of macOS are absolute
	}
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return strings.TrimSpace(string(id)) + namespace
}

// newLedger creates and locks an empty ledger in dir.
func newLedger(dir string) (*ledger, error) {
	for {
		file, err := os.CreateTemp(dir, ledgerPrefix)
		if err != nil {
			return nil, err
		}
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
			file.Close()
			return nil, errors.Join(err, os.Remove(file.Name()))
		}
		// A sweep may have taken it for a dead worker's before it was locked.
		if _, err := os.Stat(file.Name()); err == nil {
			return &ledger{file: file, entries: ledgerEntries{Version: 1, Boot: bootID()}}, nil
		}
		file.Close()
	}
}

// change applies edit and rewrites the file in place. It need not truncate, since a reader stops after the first JSON value.
func (l *ledger) change(edit func(*ledgerEntries)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit(&l.entries)
	data, err := json.Marshal(&l.entries)
	if err == nil {
		_, err = l.file.WriteAt(data, 0)
	}
	return err
}

// claim lists a box that is about to be made.
func (l *ledger) claim(id string) error {
	return l.change(func(e *ledgerEntries) { e.Boxes = append(e.Boxes, id) })
}

// release drops a box that was removed or kept, and writes the file.
func (l *ledger) release(id string) error {
	l.forget(id)
	return l.change(func(*ledgerEntries) {})
}

// forget drops a box without writing the file. That is safe for a box whose folder is gone.
func (l *ledger) forget(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries.Boxes = slices.DeleteFunc(l.entries.Boxes, func(other string) bool { return other == id })
}

func (l *ledger) setProcesses(all []process.Info) {
	_ = l.change(func(e *ledgerEntries) { e.Processes = all }) // a full disk must not stop the reaper
}

// close removes the file. If a box could not be removed, the file stays for a later Sweep.
func (l *ledger) close() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.entries.Boxes) == 0 {
		err = os.Remove(l.file.Name())
	}
	return errors.Join(err, l.file.Close())
}

// Sweep ends the processes and removes the boxes that dead workers left in dir. It returns the number of boxes.
func Sweep(dir string) (swept int, err error) {
	names, err := readNames(dir)
	for _, name := range names {
		if strings.HasPrefix(name, ledgerPrefix) {
			n, sweepErr := sweepLedger(dir, filepath.Join(dir, name))
			swept += n
			err = errors.Join(err, sweepErr)
		}
	}
	return swept, err
}

// sweepLedger cleans up after the worker of one ledger, if that worker is dead.
func sweepLedger(dir, path string) (swept int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, nil // it is gone by now, or is another user's
	}
	defer file.Close()
	if !lockAbandoned(file) {
		return 0, nil
	}
	var entries ledgerEntries
	_ = json.NewDecoder(file).Decode(&entries) // an empty one is from a worker that made nothing
	if entries.Boot == bootID() {
		process.EndRecorded(entries.Processes)
	}
	for _, id := range entries.Boxes {
		root := filepath.Join(dir, id)
		if !isID(id) || !existsWithoutMarker(root) {
			continue
		}
		// The ledger's list of processes is up to a quarter of a second old. Newer ones are found by their environment.
		process.EndWithEnv(process.BoxVariable + "=" + id)
		swept++
		err = errors.Join(err, removeTree(root))
	}
	if err != nil {
		return swept, err
	}
	return swept, os.Remove(path)
}

// lockAbandoned tries to lock a ledger, and reports whether it is that of a dead worker of this user.
func lockAbandoned(file *os.File) bool {
	fd := int(file.Fd())
	if syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return false
	}
	var stat syscall.Stat_t
	if syscall.Fstat(fd, &stat) != nil {
		return false
	}
	removedMeanwhile := stat.Nlink == 0
	return int(stat.Uid) == os.Getuid() && !removedMeanwhile
}

// existsWithoutMarker reports whether root is there and is not a kept box.
func existsWithoutMarker(root string) bool {
	if _, err := os.Lstat(root); err != nil {
		return false
	}
	_, err := ReadMarker(root)
	return err != nil
}
