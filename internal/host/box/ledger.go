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

	"github.com/journey/journey/internal/host/process"
)

const ledgerPrefix = ".journey-worker-"

// ledger is the mark on what a live worker has made: its boxes and processes.
// It lies beside the boxes, where a step that empties its own box cannot reach
// it, and names each box before that is made. The worker holds a lock on it, so
// one that can be locked is a dead worker's.
type ledger struct {
	mu      sync.Mutex
	file    *os.File
	entries ledgerEntries
}

type ledgerEntries struct {
	Version   int            `json:"version"`
	Boot      string         `json:"boot"`
	Boxes     []string       `json:"boxes"`
	Processes []process.Info `json:"processes"`
}

// bootID tells one boot and one pid namespace from the next, since pids and start times repeat across them.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // where there is none, start times are absolute
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return strings.TrimSpace(string(id)) + namespace
}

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

// change rewrites the file in place. A reader stops at the end of the first value, so the rest may stay.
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

func (l *ledger) claim(id string) error {
	return l.change(func(e *ledgerEntries) { e.Boxes = append(e.Boxes, id) })
}

func (l *ledger) release(id string) error {
	l.forget(id)
	return l.change(func(*ledgerEntries) {})
}

// forget drops a box that is gone. The file may go on naming it until the next change.
func (l *ledger) forget(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries.Boxes = slices.DeleteFunc(l.entries.Boxes, func(other string) bool { return other == id })
}

func (l *ledger) setProcesses(all []process.Info) {
	_ = l.change(func(e *ledgerEntries) { e.Processes = all }) // a full disk must not stop the reaper
}

// close leaves the file for a later sweep when a box could not be removed.
func (l *ledger) close() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.entries.Boxes) == 0 {
		err = os.Remove(l.file.Name())
	}
	return errors.Join(err, l.file.Close())
}

// Sweep ends the processes and removes the boxes that dead workers left in dir, and counts the boxes.
func Sweep(dir string) (swept int, err error) {
	names, err := readNames(dir)
	for _, name := range names {
		if strings.HasPrefix(name, ledgerPrefix) {
			n, failure := sweepLedger(dir, filepath.Join(dir, name))
			swept, err = swept+n, errors.Join(err, failure)
		}
	}
	return swept, err
}

func sweepLedger(dir, path string) (swept int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, nil // gone meanwhile, or another user's
	}
	defer file.Close()
	var stat syscall.Stat_t
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil ||
		syscall.Fstat(int(file.Fd()), &stat) != nil || int(stat.Uid) != os.Getuid() || stat.Nlink == 0 {
		return 0, nil
	}
	var entries ledgerEntries
	_ = json.NewDecoder(file).Decode(&entries) // an empty one is from a worker that made nothing
	if entries.Boot == bootID() {
		process.EndRecorded(entries.Processes)
	}
	for _, id := range entries.Boxes {
		root := filepath.Join(dir, id)
		if _, statErr := os.Lstat(root); !isID(id) || statErr != nil {
			continue
		}
		if _, unmarked := ReadMarker(root); unmarked != nil {
			// The file lags behind by a quarter of a second, so the youngest are found by the box's own random label.
			process.EndRecorded(process.Labelled("JOURNEY_BOX_ID=" + id))
			swept, err = swept+1, errors.Join(err, RemoveAll(root))
		}
	}
	if err != nil {
		return swept, err
	}
	return swept, os.Remove(path)
}

func isID(id string) bool { return id != "" && filepath.IsLocal(id) && !strings.ContainsAny(id, "/.") }
