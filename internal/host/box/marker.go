package box

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Marker is a file in the root of every box that outlives its worker. It proves that journey made the folder.
type Marker struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Run is the folder of the run that kept the box. RemoveStrays removes the box once that
	// folder is gone. It is empty for a box that a person started.
	Run string `json:"run,omitempty"`
}

func (m Marker) write(root string) error {
	m.Version = 1
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	path := filepath.Join(root, markerName)
	if err := RemoveAll(path); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// ReadMarker returns the marker of a kept box, or an error for any other folder.
func ReadMarker(root string) (m Marker, err error) {
	if _, err := os.Lstat(root); err != nil {
		return m, fmt.Errorf("the box is gone: %w", err)
	}
	data, err := os.ReadFile(filepath.Join(root, markerName))
	if err != nil || json.Unmarshal(data, &m) != nil || m.ID != filepath.Base(root) {
		return m, fmt.Errorf("%s lacks our marker, so it is left alone", root)
	}
	return m, nil
}

// Remove removes a box that has our marker. One that is gone already is no error.
func Remove(root string) error {
	_, err := ReadMarker(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !isRealDir(root) {
		return RemoveAll(root)
	}
	if err := unmountAll(root); err != nil {
		return err
	}
	unprotectAt(unix.AT_FDCWD, root)
	// The marker goes last, so that a removal that was cut short can be done again.
	names, err := readNames(root)
	for _, name := range names {
		if name != markerName {
			err = errors.Join(err, RemoveAll(filepath.Join(root, name)))
		}
	}
	if err != nil {
		return err
	}
	return RemoveAll(root)
}

// RemoveStrays removes the kept boxes in dir whose run folder is gone, and returns their number.
func RemoveStrays(dir string) (removed int, err error) {
	names, err := readNames(dir)
	for _, name := range names {
		root := filepath.Join(dir, name)
		if isStray(root) {
			removed++
			err = errors.Join(err, Remove(root))
		}
	}
	return removed, err
}

func isStray(root string) bool {
	marker, err := ReadMarker(root)
	if err != nil || marker.Run == "" {
		return false
	}
	_, err = os.Stat(marker.Run)
	return errors.Is(err, fs.ErrNotExist)
}
