package engine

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

// maxEvidence bounds one file, so that a guest cannot fill the host's disk.
const maxEvidence = 256 << 20

// evidenceName gives where a file of a box's evidence goes, below the run's folder.
func (t *trial) evidenceName(b *openBox, name string) string {
	if b != nil && b.name != "" {
		name = b.name + "-" + name
	}
	return path.Join("evidence", t.box.spec.ID, box.EvidenceName(t.s.Mask(name)))
}

// collectEvidence copies a box's evidence into the run's folder, masked.
func (t *trial) collectEvidence(ctx context.Context, b *openBox, paths []string) error {
	if t.s.run == nil || t.box == nil {
		return nil
	}
	for _, from := range paths {
		name := path.Base(from)
		if slices.ContainsFunc(t.withheld, func(other string) bool { return box.EvidenceName(other) == name }) {
			continue
		}
		name = t.evidenceName(b, name)
		if err := t.copyEvidence(b.worker.Files(ctx), from, filepath.Join(t.s.run.dir, name)); err != nil {
			return fmt.Errorf("collecting the evidence: %w", err)
		}
		t.evidence = append(t.evidence, name)
	}
	return nil
}

func (t *trial) copyEvidence(files box.Files, from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	reader, writer := io.Pipe()
	read := make(chan struct{})
	go func() {
		writer.CloseWithError(files.Read(from, writer))
		close(read)
	}()
	limited := io.LimitReader(reader, maxEvidence)
	switch filepath.Ext(to) {
	case ".cast":
		err = t.s.secrets.MaskCast(file, limited)
	case ".png":
		_, err = io.Copy(file, limited)
	default:
		masked := t.s.secrets.Writer(file)
		_, err = io.Copy(masked, limited)
		err = errors.Join(err, masked.Close())
	}
	reader.Close()
	<-read
	return errors.Join(err, file.Close())
}
