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

	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/host/box"
)

// scanResult is what scan learns about a tree, besides what it sets in the entries.
type scanResult struct {
	*repositories
	warnings []string
}

// chunkFunc is called with each chunk of a file in order. Calls for different files may be concurrent.
type chunkFunc func(e *entry, data []byte, buf *buffers) error

// scan reads every file once, and sets Size, Rewrite and Rename in the entries. It passes
// the content to keep, unless that is nil.
func (t *tree) scan(ctx context.Context, roots Roots, keep chunkFunc) (*scanResult, error) {
	repos, err := t.repositories(roots.Box, t.root)
	if err != nil {
		return nil, err
	}
	s := &scanner{
		tree:             t,
		repos:            repos,
		keep:             keep,
		boxRoot:          []byte(roots.Box),
		inContent:        roots.contentRewriter(roots),
		inName:           roots.nameRewriter(roots),
		binaryNamingRoot: make([]bool, len(t.entries)),
		namesMovingRoot:  make([]bool, len(t.entries)),
	}
	s.moving = s.inContent
	if s.rootIsFixed() {
		others := Roots{Stage: roots.Stage, Repo: roots.Repo}
		s.moving = others.contentRewriter(others)
	}
	scanFile := func(i int, buf *buffers) error { return s.scanFile(ctx, i, buf) }
	if err := inParallel(ctx, t.ofKind(regular), scanFile); err != nil {
		return nil, err
	}
	// An index can name the root in its cache of untracked files, but git drops that cache in another root.
	for _, index := range repos.indexes {
		s.binaryNamingRoot[index.Entry] = false
	}
	binary, committed := s.decideRewrites()
	warnings := slices.Concat(
		warning("binary files name the box's root, and forks do not rewrite them", binary),
		warning("files committed to git name the box's root, {stage} or {repo_root}, and forks do not rewrite them", committed),
		warning("devices are left out", t.devices),
	)
	return &scanResult{repositories: repos, warnings: warnings}, nil
}

// scanner is the state of one call of scan.
type scanner struct {
	*tree
	repos            *repositories
	keep             chunkFunc
	boxRoot          []byte
	inContent        *rewrite.Rewriter // finds the roots in content; it is never used to rewrite
	inName           *rewrite.Rewriter // the same for names
	binaryNamingRoot []bool            // for each entry: it names the box's root, but is binary and cannot be rewritten
	moving           *rewrite.Rewriter // finds those of the roots that differ between forks on this driver
	namesMovingRoot  []bool            // for each entry: moving found one in its text or its target
}

// rootIsFixed reports whether the box is in a sandbox, where every fork has the same root.
func (s *scanner) rootIsFixed() bool { return string(s.boxRoot) == box.FixedRoot }

// scanFile reads the regular file that is entry i. A file is binary if it has a zero byte anywhere.
func (s *scanner) scanFile(ctx context.Context, i int, buf *buffers) error {
	e := &s.entries[i]
	content, err := s.openFile(i)
	if err != nil {
		return err
	}
	defer content.Close()
	var isBinary, namesAnyRoot, namesBoxRoot bool
	e.Size, err = eachChunk(ctx, content, s.inContent.Longest(), buf, func(window, data []byte) error {
		isBinary = isBinary || bytes.IndexByte(data, 0) >= 0
		if !isBinary && !namesAnyRoot {
			namesAnyRoot = s.inContent.Finds(window)
		}
		if !isBinary && namesAnyRoot && !s.namesMovingRoot[i] {
			s.namesMovingRoot[i] = s.moving.Finds(window)
		}
		// After a full chunk of text, a later chunk may still make the file binary.
		mayBeBinary := isBinary || len(data) == chunkSize
		if mayBeBinary && !namesBoxRoot && len(s.boxRoot) > 1 {
			namesBoxRoot = bytes.Contains(window, s.boxRoot)
		}
		if s.keep == nil {
			return nil
		}
		return s.keep(e, data, buf)
	})
	e.Rewrite = namesAnyRoot && !isBinary
	s.binaryNamingRoot[i] = namesBoxRoot && isBinary
	return err
}

// decideRewrites sets the final values of Rewrite and Rename. It returns the paths
// of the entries that name a root but must stay as they are, by the reason for that.
func (s *scanner) decideRewrites() (binary, committed []string) {
	for i := 1; i < len(s.entries); i++ {
		e := &s.entries[i]
		if e.Kind == symlink {
			e.Rewrite = s.inContent.Finds([]byte(e.Target))
			s.namesMovingRoot[i] = s.moving.Finds([]byte(e.Target))
		}
		e.Rename = s.inName.Finds([]byte(e.Name))
		// Rewriting what git tracks would make the work tree dirty.
		keepContent := e.Rewrite && s.repos.tracked[i]
		keepName := e.Rename && s.repos.named[i]
		e.Rewrite = e.Rewrite && !keepContent
		e.Rename = e.Rename && !keepName
		switch {
		case keepContent && s.namesMovingRoot[i] || keepName && !s.rootIsFixed():
			committed = append(committed, s.paths[i])
		case s.binaryNamingRoot[i] && !s.rootIsFixed():
			binary = append(binary, s.paths[i])
		}
	}
	return binary, committed
}

// openFile returns the content that entry i has in a snapshot, which for a split git index is the whole index.
func (s *scanner) openFile(i int) (io.ReadCloser, error) {
	if joined, ok := s.repos.joined[i]; ok {
		return io.NopCloser(bytes.NewReader(joined)), nil
	}
	return os.Open(s.abs(i))
}

// eachChunk calls visit with each chunk of r as data, and returns the total size. window is the
// chunk with the overlap bytes before it, so that a search finds text that spans two chunks.
func eachChunk(ctx context.Context, r io.Reader, overlap int, buf *buffers, visit func(window, data []byte) error) (size int64, err error) {
	if len(buf.plain) < overlap+chunkSize {
		buf.plain = make([]byte, overlap+chunkSize)
	}
	start := overlap // The first chunk has nothing before it.
	for ctx.Err() == nil {
		n, err := io.ReadFull(r, buf.plain[overlap:overlap+chunkSize])
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return size, err
		}
		size += int64(n)
		if n > 0 {
			if err := visit(buf.plain[start:overlap+n], buf.plain[overlap:overlap+n]); err != nil {
				return size, err
			}
		}
		if n < chunkSize {
			return size, nil
		}
		copy(buf.plain, buf.plain[chunkSize:])
		start = 0
	}
	return size, context.Cause(ctx)
}

// warning returns one message that names a problem and the first few paths that have it, or none if no path has it.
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

// Warnings returns messages about the files in roots.Box that name one of the roots and that a
// fork would not rewrite, and about devices. skip is as for WriteTar.
func Warnings(ctx context.Context, roots Roots, skip func(rel string, d fs.DirEntry) bool) ([]string, error) {
	t, err := readTree(ctx, roots.Box, skip)
	if err != nil {
		return nil, err
	}
	defer t.restoreModes()
	s, err := t.scan(ctx, roots, nil)
	if err != nil {
		return nil, err
	}
	return s.warnings, nil
}
