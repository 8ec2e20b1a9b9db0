package box

import (
	"io"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/trace"
)

// Trace observes the processes of b until it is released. It must be called before b has any.
// The error says why this machine cannot trace.
func (h *Host) Trace(b *Box, onlyPrograms bool) error {
	if err := h.canTrace(); err != nil {
		return err
	}
	b.Tracer = trace.New(h.Self, b.Root)
	b.Tracer.OnlyPrograms = onlyPrograms
	process.Trace(b.Tracer)
	return nil
}

// Files returns a reader of the box's files. In a traced box, what it reads is logged like a program's reads.
func (b *Box) Files() Files {
	if b.Tracer == nil {
		return b.Paths.Files()
	}
	return notedFiles{b}
}

// PathToRead is Path for a file that the worker reads itself. In a traced box, it logs that read.
func (b *Box) PathToRead(path string) string {
	path = b.Path(path)
	if b.Tracer != nil {
		b.Tracer.Note(path, trace.Read)
	}
	return path
}

// NoteTree logs that the worker reads a file, or a folder and all that is in it. It does nothing in an untraced box.
func (b *Box) NoteTree(root string) {
	if b.Tracer != nil {
		b.Tracer.NoteTree(root)
	}
}

type notedFiles struct{ box *Box }

func (f notedFiles) Stat(path string) (Info, bool, error) {
	f.box.Tracer.Note(f.box.Path(path), trace.Looked)
	return f.box.Paths.Files().Stat(path)
}

func (f notedFiles) Read(path string, w io.Writer) error {
	f.box.Tracer.Note(f.box.Path(path), trace.Read)
	return f.box.Paths.Files().Read(path, w)
}

func (f notedFiles) Glob(dir, pattern string, filesOnly bool) ([]string, error) {
	base, _ := doublestar.SplitPattern(filepath.Clean(pattern))
	if !filepath.IsAbs(base) {
		base = filepath.Join(f.box.Path(dir), base)
	}
	f.box.NoteTree(base)
	return f.box.Paths.Files().Glob(dir, pattern, filesOnly)
}
