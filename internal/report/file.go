package report

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Writable says why WriteFile would fail, as far as that can be told without changing anything.
func Writable(path string) error {
	const mayWrite = 2 // W_OK of access(2)
	for at := path; ; at = filepath.Dir(at) {
		info, err := os.Stat(at)
		switch {
		case errors.Is(err, fs.ErrNotExist) && at != filepath.Dir(at):
			continue
		case err != nil:
			return err
		case at == path && info.IsDir():
			return fmt.Errorf("%s is a folder", path)
		}
		if err := syscall.Access(at, mayWrite); err != nil {
			return &fs.PathError{Op: "write", Path: at, Err: err}
		}
		return nil
	}
}

// WriteFile writes one rendering of the document to a file, and makes its folder.
func WriteFile(path string, doc *Document, render func(io.Writer, *Document) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(render(file, doc), file.Close())
}
