package assertions

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/journey/journey/internal/lang/values"
)

// Goldens is the golden files of one run. It is safe for concurrent use.
type Goldens struct {
	dir    string
	update bool

	mu        sync.Mutex
	proposals map[string][]proposal // by file: its first text, and the first that differs from it
}

type proposal struct{ text, row string }

// NewGoldens gives the golden files in dir, the catalogue's golden/. With update, golden
// assertions do not compare: they note what Finish is to write.
func NewGoldens(dir string, update bool) *Goldens {
	return &Goldens{dir: dir, update: update, proposals: map[string][]proposal{}}
}

func (g *Goldens) read(file string) (string, error) {
	root, err := os.OpenRoot(g.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	data, err := root.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("reading a golden file: %w", err)
	}
	text, _, err := transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), string(data))
	return plainText(text), err
}

func (g *Goldens) propose(file, text, row string) error {
	if err := g.refuseSymlinks(file); err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if earlier := g.proposals[file]; len(earlier) == 0 || len(earlier) == 1 && earlier[0].text != text {
		g.proposals[file] = append(earlier, proposal{text, row})
	}
	return nil
}

func (g *Goldens) refuseSymlinks(file string) error {
	path := g.dir
	for _, name := range append([]string{"."}, strings.Split(file, "/")...) {
		path = filepath.Join(path, name)
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a symlink, and --update never writes through one: put a real file or folder there", path)
		}
	}
	return nil
}

// Finish is called once, when the last row has ended. Under update it writes the files that
// differ, and gives their paths relative to the folder, sorted. A file over which rows
// disagree is an error, and stays as it was.
func (g *Goldens) Finish() (updated []string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, file := range slices.Sorted(maps.Keys(g.proposals)) {
		first := g.proposals[file][0]
		if others := g.proposals[file][1:]; len(others) > 0 {
			diff := values.Mask(nil).Diff(first.row, others[0].row, first.text, others[0].text) // both were masked
			err = errors.Join(err, fmt.Errorf("golden/%s was not written, as the rows that share it disagree: give each its own file, or scrub what differs\n%s",
				file, strings.TrimSuffix(diff, "\n")))
			continue
		}
		if old, readErr := g.read(file); readErr == nil && old == first.text {
			continue
		}
		if writeErr := g.write(file, first.text); writeErr != nil {
			err = errors.Join(err, fmt.Errorf("writing golden/%s: %w", file, writeErr))
			continue
		}
		updated = append(updated, file)
	}
	return updated, err
}

func (g *Goldens) write(file, text string) error {
	if err := g.refuseSymlinks(file); err != nil {
		return err
	}
	if err := os.MkdirAll(g.dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(g.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(file), "."+rand.Text())
	out, err := root.Create(temporary)
	if err != nil {
		return err
	}
	_, err = out.WriteString(text)
	if err = errors.Join(err, out.Sync(), out.Close()); err == nil {
		err = root.Rename(temporary, file)
	}
	if err != nil {
		_ = root.Remove(temporary) // the first error is the one to tell
	}
	return err
}
