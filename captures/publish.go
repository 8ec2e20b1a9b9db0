package captures

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// stagingPrefix starts the name of a folder in which a capture is being written.
const stagingPrefix = ".journey-writing-"

// stage makes a folder beside dir to write in. One refresh at a time writes
// among a catalogue's captures, so any other such folder is a killed one's, and goes.
func stage(dir string) (staging string, release func(), err error) {
	parent := filepath.Dir(dir)
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", nil, err
	}
	lock := flock.New(parent, flock.SetFlag(os.O_RDONLY))
	if lock.Lock() == nil { // NFS locks no folder, and then nothing is swept
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), stagingPrefix) {
				os.RemoveAll(filepath.Join(parent, entry.Name()))
			}
		}
	}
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
