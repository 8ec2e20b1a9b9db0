package row

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/journey/journey/internal/host/box"
)

// Evidence is the files that steps leave for a person, such as logs, recordings and
// screenshots. It is copied from the box into the run's folder when the box closes.

// maxEvidenceSize bounds one file, so that a guest cannot fill the host's disk.
const maxEvidenceSize = 256 << 20

// EvidencePath returns where a file of the box's evidence belongs, relative to the run's folder.
func (e *Execution) EvidencePath(name string) string { return e.evidencePath(e.box, name) }

func (e *Execution) evidencePath(b *openBox, name string) string {
	if b != nil && b.name != "" {
		name = b.name + "-" + name
	}
	return path.Join("evidence", e.box.spec.ID, box.EvidenceName(e.mask(name)))
}

// collectedPaths returns the paths in the run's folder of those of a step's files that were collected.
func (e *Execution) collectedPaths(b *openBox, names []string) []string {
	var paths []string
	for _, name := range names {
		collected := e.evidencePath(b, path.Base(box.EvidenceName(name)))
		if slices.Contains(e.evidence, collected) {
			paths = append(paths, collected)
		}
	}
	return paths
}

// collectEvidence copies a box's evidence into the run's folder, masked, except that of sensitive steps.
func (e *Execution) collectEvidence(ctx context.Context, b *openBox, files []string) error {
	if e.deps.RunDir == "" || e.box == nil {
		return nil
	}
	for _, from := range files {
		name := path.Base(from)
		if slices.ContainsFunc(e.sensitiveEvidence, func(other string) bool { return box.EvidenceName(other) == name }) {
			continue
		}
		to := e.evidencePath(b, name)
		if err := e.copyEvidence(b.Files(ctx), from, filepath.Join(e.deps.RunDir, to)); err != nil {
			return fmt.Errorf("collecting the evidence: %w", err)
		}
		e.evidence = append(e.evidence, to)
	}
	return nil
}

func (e *Execution) copyEvidence(files box.Files, from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	reader, writer := io.Pipe()
	readDone := make(chan struct{})
	go func() {
		writer.CloseWithError(files.Read(from, writer))
		close(readDone)
	}()
	limited := io.LimitReader(reader, maxEvidenceSize)
	switch filepath.Ext(to) {
	case ".cast":
		err = e.deps.Project.Secrets.MaskCast(file, limited)
	case ".png":
		_, err = io.Copy(file, limited)
	default:
		masked := e.deps.Project.Secrets.Writer(file)
		_, err = io.Copy(masked, limited)
		err = errors.Join(err, masked.Close())
	}
	reader.Close()
	<-readDone
	return errors.Join(err, file.Close())
}
