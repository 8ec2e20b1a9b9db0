// Package durable writes files that are whole or absent, even after a crash or a power cut.
//
// A file is written under a temporary name in a scratch folder, synced, and renamed
// into place. Use [WriteFile], or [Create] with [File.Commit] and a deferred [File.Discard].
package durable

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
)

const suffix = ".journey-tmp"

// IsTemporary reports whether name is that of a file which Create made and nobody committed.
func IsTemporary(name string) bool { return filepath.Ext(name) == suffix }

// File is written under a temporary name until Commit.
type File struct{ *os.File }

// Create starts a file in the folder scratch, which it makes. Unlike os.CreateTemp
// it leaves the mode to the umask, so that a folder can be shared between users.
func Create(scratch string) (*File, error) {
	if err := os.MkdirAll(scratch, 0o777); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(filepath.Join(scratch, rand.Text()+suffix), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &File{f}, nil
}

// Commit syncs the file and renames it to path, which must be on the same file system.
func (f *File) Commit(path string) error {
	dir := filepath.Dir(path)
	if err := errors.Join(f.Sync(), f.Close(), os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	// Some file systems cannot sync a folder. The file is whole either way.
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync()
		d.Close()
	}
	return nil
}

// Discard removes the file unless it was committed.
func (f *File) Discard() {
	f.Close()
	os.Remove(f.Name())
}

// WriteFile writes data to a temporary file in scratch, and commits it to path.
func WriteFile(scratch, path string, data []byte) error {
	f, err := Create(scratch)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit(path)
}
