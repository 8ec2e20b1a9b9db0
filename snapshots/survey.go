package snapshots

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// survey is a tree whose entries say what must be rewritten when it moves.
type survey struct {
	*tree
	*repositories
	warnings []string
}

// keepChunk is given each chunk of each file, from several goroutines.
type keepChunk func(e *entry, data []byte, buf *buffers) error

// survey reads every file once, to find those that name one of the roots.
func (t *tree) survey(ctx context.Context, roots Roots, keep keepChunk) (*survey, error) {
	repos, err := t.repositories(roots.Box, t.root)
	if err != nil {
		return nil, err
	}
	paths, names, boxRoot := roots.paths(roots), roots.names(roots), []byte(roots.Box)
	stuck := make([]bool, len(t.entries)) // binary, and names the box
	err = inParallel(ctx, t.ofKind(regular), func(i int, buf *buffers) error {
		e := &t.entries[i]
		content, err := t.open(i, repos)
		if err != nil {
			return err
		}
		defer content.Close()
		var binary, namesBox bool
		e.Size, err = eachChunk(ctx, content, paths.Longest(), buf, func(window, data []byte) error {
			binary = binary || bytes.IndexByte(data, 0) >= 0
			e.Rewrite = !binary && (e.Rewrite || paths.Finds(window))
			namesBox = namesBox || (binary || len(data) == chunkSize) && len(boxRoot) > 1 && bytes.Contains(window, boxRoot)
			if keep == nil {
				return nil
			}
			return keep(e, data, buf)
		})
		stuck[i] = binary && namesBox
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, index := range repos.indexes {
		stuck[index.Entry] = false // git drops the cache in it that names another root
	}
	var binary, committed []string
	for i := 1; i < len(t.entries); i++ {
		e := &t.entries[i]
		e.Rewrite = e.Rewrite || e.Kind == symlink && paths.Finds([]byte(e.Target))
		e.Rename = names.Finds([]byte(e.Name))
		if e.Rewrite && repos.tracked[i] || e.Rename && repos.named[i] {
			e.Rewrite, e.Rename = e.Rewrite && !repos.tracked[i], e.Rename && !repos.named[i]
			committed = append(committed, t.paths[i])
		} else if stuck[i] {
			binary = append(binary, t.paths[i])
		}
	}
	return &survey{t, repos, slices.Concat(
		warning("binary files name the box's root, and forks do not rewrite them", binary),
		warning("files committed to git name the box's root, {stage} or {repo_root}, and forks do not rewrite them", committed),
		warning("devices are left out", t.devices),
	)}, nil
}

func (t *tree) open(i int, repos *repositories) (io.ReadCloser, error) {
	if joined, ok := repos.joined[i]; ok {
		return io.NopCloser(bytes.NewReader(joined)), nil
	}
	return os.Open(t.abs(i))
}

// eachChunk gives visit each chunk, and a window that also has the overlap bytes before it.
func eachChunk(ctx context.Context, r io.Reader, overlap int, buf *buffers, visit func(window, data []byte) error) (size int64, err error) {
	if len(buf.plain) < overlap+chunkSize {
		buf.plain = make([]byte, overlap+chunkSize)
	}
	for start := overlap; ctx.Err() == nil; start = 0 {
		n, err := io.ReadFull(r, buf.plain[overlap:overlap+chunkSize])
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return size, err
		}
		if size += int64(n); n > 0 {
			if err := visit(buf.plain[start:overlap+n], buf.plain[overlap:overlap+n]); err != nil {
				return size, err
			}
		}
		if n < chunkSize {
			return size, nil
		}
		copy(buf.plain, buf.plain[chunkSize:])
	}
	return size, context.Cause(ctx)
}

func warning(problem string, paths []string) []string {
	const shown = 5
	if len(paths) == 0 {
		return nil
	}
	text := problem + ": " + strings.Join(paths[:min(len(paths), shown)], ", ")
	if len(paths) > shown {
		text += fmt.Sprintf(" and %d more", len(paths)-shown)
	}
	return []string{text}
}

// Warnings tells of the files in roots.Box that name a root and would not be rewritten. skip is as for WriteTar.
func Warnings(ctx context.Context, roots Roots, skip func(rel string, d fs.DirEntry) bool) ([]string, error) {
	t, err := readTree(ctx, roots.Box, skip)
	if err != nil {
		return nil, err
	}
	defer t.close()
	s, err := t.survey(ctx, roots, nil)
	if err != nil {
		return nil, err
	}
	return s.warnings, nil
}
