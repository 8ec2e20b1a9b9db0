package row

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/lang/tomlfile"
)

// fromRoot returns the path of a file of the catalogue as reports show it.
func fromRoot(cat *catalogue.Catalogue, file string) string {
	return strings.TrimPrefix(filepath.Join(cat.Dir, file), cat.Root+"/")
}

// readCassette returns the text of a cassette. file is its path in the catalogue.
func readCassette(cat *catalogue.Catalogue, file string, canRecord bool) ([]byte, error) {
	path, name := filepath.Join(cat.Dir, file), fromRoot(cat, file)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if canRecord {
			return nil, fmt.Errorf("there is no %s: record it by running a journey with --update-cassettes", name)
		}
		return nil, fmt.Errorf("there is no %s: to record it, add upstream and run with --update-cassettes", name)
	}
	text, problem := tomlfile.Read(path, name)
	if problem != nil {
		return nil, problem
	}
	return text, nil
}

// Recorder writes the cassettes of a run with --update-cassettes. It is safe for concurrent use.
type Recorder struct {
	cat *catalogue.Catalogue

	mu      sync.Mutex
	owners  map[string]string // the row that records each file
	written []string
}

// NewRecorder returns a recorder for a catalogue's cassettes.
func NewRecorder(cat *catalogue.Catalogue) *Recorder {
	return &Recorder{cat: cat, owners: map[string]string{}}
}

// claim lets a row record a file. It fails, before any money is spent, if the result could not be kept.
func (r *Recorder) claim(file, row string) error {
	for below := file; below != "."; below = filepath.Dir(below) {
		info, err := os.Lstat(filepath.Join(r.cat.Dir, below))
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a symlink, and --update-cassettes never writes through one: put a real file or folder there", fromRoot(r.cat, below))
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if owner, taken := r.owners[file]; taken && owner != row {
		return fmt.Errorf("the row %s records %s too: give each row its own cassette, or record with one row alone", owner, fromRoot(r.cat, file))
	}
	r.owners[file] = row
	return nil
}

// write replaces a file at once, so that an interrupted run keeps the recordings that it has paid for.
func (r *Recorder) write(file, text string) error {
	path, name := filepath.Join(r.cat.Dir, file), fromRoot(r.cat, file)
	if err := durable.WriteFile(filepath.Dir(path), path, []byte(text)); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.written = append(r.written, name)
	return nil
}

// Written returns the files that were written, by their paths from the repository's root. A nil Recorder has none.
func (r *Recorder) Written() []string {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(r.written)))
}
