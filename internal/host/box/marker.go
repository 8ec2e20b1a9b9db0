package box

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Marker is in the root of every box that outlives its worker.
type Marker struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Run is the folder of the run that kept the box, which goes when that does. A person's box has none.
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

// ReadMarker refuses a folder that is not one of our boxes.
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
	if _, err := ReadMarker(root); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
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

// RemoveStrays removes the boxes in dir that were kept by runs which are gone, and counts them.
func RemoveStrays(dir string) (removed int, err error) {
	names, err := readNames(dir)
	for _, name := range names {
		root := filepath.Join(dir, name)
		if m, unmarked := ReadMarker(root); unmarked == nil && m.Run != "" {
			if _, statErr := os.Stat(m.Run); errors.Is(statErr, fs.ErrNotExist) {
				removed, err = removed+1, errors.Join(err, Remove(root))
			}
		}
	}
	return removed, err
}
