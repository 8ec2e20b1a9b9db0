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

	"github.com/journey/journey/internal/lang/values"
)

// Goldens reads and updates the golden files of one run. It is safe for concurrent use.
type Goldens struct {
	dir    string
	update bool

	mu      sync.Mutex
	pending map[string][]pendingText // for each file, the first text and the first one that differs from it
}

// pendingText is the text that a row wants a golden file to have.
type pendingText struct {
	goldenText
	row string
}

// NewGoldens returns the golden files in dir, which is the catalogue's golden/. If update
// is true, golden assertions do not compare. They queue their text for Finish to write.
func NewGoldens(dir string, update bool) *Goldens {
	return &Goldens{dir: dir, update: update, pending: map[string][]pendingText{}}
}

// read returns a golden file's content.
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
	return string(data), nil
}

// rowJudge is a Subject that learns whether its whole row passes, as the engine's does.
type rowJudge interface{ IfRowPasses(do func()) }

// queueIfRowPasses queues an update once the row has passed. The output of a row that failed is not the right one.
func (g *Goldens) queueIfRowPasses(s Subject, file string, text goldenText) error {
	if err := g.refuseSymlinks(file); err != nil {
		return err
	}
	queue := func() { g.queueUpdate(file, text, s.Row()) }
	if judge, ok := s.(rowJudge); ok {
		judge.IfRowPasses(queue)
	} else {
		queue()
	}
	return nil
}

// queueUpdate records the text that row wants in file. Only one conflicting text is
// kept, which is enough for Finish to show a diff.
func (g *Goldens) queueUpdate(file string, text goldenText, row string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	earlier := g.pending[file]
	switch {
	case len(earlier) == 0, len(earlier) == 1 && earlier[0].text != text.text:
		g.pending[file] = append(earlier, pendingText{goldenText: text, row: row})
	case text.exact:
		earlier[0].exact = true // The file must satisfy the stricter of the two.
	}
}

// refuseSymlinks returns an error if golden/, file or a folder between them is a symlink.
func (g *Goldens) refuseSymlinks(file string) error {
	path := g.dir
	for _, name := range append([]string{"."}, strings.Split(file, "/")...) {
		path = filepath.Join(path, name)
		info, err := os.Lstat(path)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a symlink, and --update never writes through one: put a real file or folder there", path)
		}
	}
	return nil
}

// Finish writes the queued files whose text has changed, and returns their sorted paths
// relative to golden/. Call it once, after the last row. If two rows want different
// texts in one file, it returns an error and leaves that file as it was.
func (g *Goldens) Finish() (updated []string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, file := range slices.Sorted(maps.Keys(g.pending)) {
		first := g.pending[file][0]
		if others := g.pending[file][1:]; len(others) > 0 {
			diff := values.Mask(nil).Diff(first.row, others[0].row, first.text, others[0].text) // Both texts are masked already.
			err = errors.Join(err, fmt.Errorf("golden/%s was not written, as the rows that share it disagree: give each its own file, or scrub what differs\n%s",
				file, strings.TrimSuffix(diff, "\n")))
			continue
		}
		old, readErr := g.read(file)
		if readErr == nil && first.matches(old) {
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

// write replaces a golden file atomically, and never writes outside golden/.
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
	err = errors.Join(err, out.Sync(), out.Close())
	if err == nil {
		err = root.Rename(temporary, file)
	}
	if err != nil {
		_ = root.Remove(temporary) // The first error is the one to report.
	}
	return err
}
