package captures

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// stagingPrefix starts the name of a folder in which a capture is being written.
const stagingPrefix = ".journey-writing-"

// A refresh holds the lock of the catalogue's folder of captures for as long as it writes there.
func writeLock(parent string) *flock.Flock { return flock.New(parent, flock.SetFlag(os.O_RDONLY)) }

// Sweep removes what killed refreshes left in parent, a catalogue's folder of captures.
func Sweep(parent string) (err error) {
	entries, _ := os.ReadDir(parent) // most catalogues have none
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasPrefix(entry.Name(), stagingPrefix) })
	if len(entries) == 0 {
		return nil
	}
	lock := writeLock(parent)
	defer lock.Close()
	if free, _ := lock.TryLock(); !free {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(parent, entry.Name())))
	}
	return err
}

// stage makes a folder beside dir to write in.
func stage(dir string) (staging string, release func(), err error) {
	parent := filepath.Dir(dir)
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", nil, err
	}
	_ = Sweep(parent) // what cannot be removed is not in the way
	lock := writeLock(parent)
	_ = lock.RLock() // where a folder cannot be locked, Sweep spares it too
	if staging, err = os.MkdirTemp(parent, stagingPrefix); err != nil {
		return "", nil, errors.Join(err, lock.Close())
	}
	return staging, func() {
		os.RemoveAll(staging)
		lock.Close()
	}, nil
}

func writeSynced(name string, fill func(io.Writer) error) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	if err = fill(file); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// publish puts the two files of staging into dir in one step. Other files there stay.
func publish(staging, dir string) error {
	if err := os.Chmod(staging, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return os.Rename(staging, dir)
	}
	for _, entry := range entries {
		if name := entry.Name(); err == nil && name != archiveName && name != metadataName {
			err = os.Link(filepath.Join(dir, name), filepath.Join(staging, name))
		}
	}
	if err == nil && exchange(staging, dir) == nil {
		return nil
	}
	// With a folder in it, or on a file system such as NFS, it takes two steps. A crash
	// between them leaves a capture that is refused as damaged, never one that is wrong.
	if err := os.Rename(filepath.Join(staging, archiveName), filepath.Join(dir, archiveName)); err != nil {
		return err
	}
	return os.Rename(filepath.Join(staging, metadataName), filepath.Join(dir, metadataName))
}
