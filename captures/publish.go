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

// writeLock returns the lock on parent, a catalogue's folder of captures. Writers share it
// for as long as they have a staging folder there, and Sweep needs it alone.
func writeLock(parent string) *flock.Flock { return flock.New(parent, flock.SetFlag(os.O_RDONLY)) }

// Sweep removes the staging folders that killed writers left in parent, a catalogue's folder
// of captures. It does nothing while a capture is being written there.
func Sweep(parent string) (err error) {
	entries, _ := os.ReadDir(parent) // Most catalogues have no such folder.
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

// makeStagingDir makes a folder beside dir in which to write a capture. release removes it.
func makeStagingDir(dir string) (staging string, release func(), err error) {
	parent := filepath.Dir(dir)
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", nil, err
	}
	_ = Sweep(parent) // Leftovers that cannot be removed do no harm.
	lock := writeLock(parent)
	_ = lock.RLock() // If the folder cannot be locked, Sweep cannot lock it either.
	staging, err = os.MkdirTemp(parent, stagingPrefix)
	if err != nil {
		return "", nil, errors.Join(err, lock.Close())
	}
	release = func() {
		os.RemoveAll(staging)
		lock.Close()
	}
	return staging, release, nil
}

// writeSynced creates a file, lets fill write it, and flushes it to the disk.
func writeSynced(name string, fill func(io.Writer) error) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	err = fill(file)
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// publish moves the capture in staging to dir, in one atomic step where it can. Other files in dir stay.
func publish(staging, dir string) error {
	if err := os.Chmod(staging, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return os.Rename(staging, dir)
	}
	if err == nil && swapFolders(staging, dir, entries) == nil {
		return nil
	}
	// The swap fails if dir holds a folder, or on a file system such as NFS. A crash between
	// these two renames leaves a capture that is refused as damaged, never one that is wrong.
	if err := os.Rename(filepath.Join(staging, archiveName), filepath.Join(dir, archiveName)); err != nil {
		return err
	}
	return os.Rename(filepath.Join(staging, metadataName), filepath.Join(dir, metadataName))
}

// swapFolders links those of dir's entries that are not part of the capture into staging, and then swaps the two folders.
func swapFolders(staging, dir string, entries []fs.DirEntry) error {
	for _, entry := range entries {
		name := entry.Name()
		if name == archiveName || name == metadataName {
			continue
		}
		if err := os.Link(filepath.Join(dir, name), filepath.Join(staging, name)); err != nil {
			return err
		}
	}
	return exchange(staging, dir)
}
