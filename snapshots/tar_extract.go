package snapshots

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/host/box"
)

// extraction is one ExtractTar at work. Its maps are by path under the root.
type extraction struct {
	root    *os.Root // a second guard behind the checks here
	names   *rewrite.Rewriter
	headers map[string]*tar.Header
	folders map[string]fs.FileMode // those known to be real folders, with the mode that they had
}

// ExtractTar unpacks a tar archive, not compressed, over the box at root, and moves what
// it brought from the roots from to the roots to, as a fork does. It refuses an archive
// that reaches outside the box, holds a device, or unpacks to more than 4 GiB or a
// million entries. Files lose their setuid and setgid bits.
func ExtractTar(ctx context.Context, r io.Reader, root string, from, to Roots) error {
	dir, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer dir.Close()
	x := &extraction{root: dir, names: from.names(to), headers: map[string]*tar.Header{}, folders: map[string]fs.FileMode{}}
	archive := tar.NewReader(r)
	var spent budget
	for ctx.Err() == nil {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return x.settle(ctx, from, to)
		}
		if err != nil {
			return fmt.Errorf("reading the archive: %w", err)
		}
		if err = spent.spend(h); err == nil {
			err = x.extract(h, archive)
		}
		if err != nil {
			return fmt.Errorf("the archive's entry %.200q is refused: %w", h.Name, err)
		}
	}
	return context.Cause(ctx)
}

// local gives the place in the box of a name in the archive.
func (x *extraction) local(name string) (string, error) {
	if !filepath.IsLocal(name) || slices.Contains(strings.Split(name, "/"), "..") {
		return "", errors.New("it names a path outside the box")
	}
	rel := x.names.String(path.Clean(name))
	if top, _, _ := strings.Cut(rel, "/"); box.Ours(strings.ToLower(top)) {
		return "", errors.New("it names one of journey's own files in the box")
	}
	return rel, nil
}

func (x *extraction) extract(h *tar.Header, content io.Reader) error {
	if h.Typeflag == tar.TypeXGlobalHeader { // git archive writes one
		return nil
	}
	rel, err := x.local(h.Name)
	if err != nil {
		return err
	}
	if _, isFolder := x.folders[rel]; h.Typeflag != tar.TypeDir && (isFolder || rel == ".") ||
		x.headers[rel] != nil && !isFolder {
		return errors.New("its name is taken by an earlier entry")
	}
	if err := x.enter(path.Dir(rel), false); err != nil {
		return err
	}
	switch h.Typeflag {
	case tar.TypeDir:
		err = x.enter(rel, true)
	case tar.TypeReg, tar.TypeGNUSparse:
		err = x.replace(rel, func() error { return x.write(rel, content) })
	case tar.TypeSymlink:
		err = x.replace(rel, func() error { return x.root.Symlink(h.Linkname, rel) })
	case tar.TypeLink:
		source, _ := x.local(h.Linkname)
		if h = x.headers[source]; h == nil || h.Typeflag == tar.TypeDir {
			return errors.New("it is a hard link to something that is not an earlier file of the archive")
		}
		err = x.replace(rel, func() error { return x.root.Link(source, rel) })
	default:
		err = errors.New("it is a device or a pipe, not a file, a folder or a link")
	}
	if rel != "." {
		x.headers[rel] = h
	}
	return err
}

// enter makes sure that rel is a folder that can be written to, with no symlink on the way.
// Only a folder that the archive names may take the place of something else.
func (x *extraction) enter(rel string, named bool) error {
	if _, known := x.folders[rel]; known || rel == "." {
		return nil
	}
	if err := x.enter(path.Dir(rel), false); err != nil {
		return err
	}
	if len(x.folders) > maxTarEntries {
		return fmt.Errorf("an archive may have at most %d folders", maxTarEntries)
	}
	info, err := x.root.Lstat(rel)
	switch {
	case err == nil && info.IsDir():
		x.folders[rel] = info.Mode()
		return x.root.Chmod(rel, info.Mode()|0o700)
	case err == nil && !named:
		return fmt.Errorf("it would be written through %s, which is a symlink or a file", rel)
	}
	x.folders[rel] = 0o755
	return x.replace(rel, func() error { return x.root.Mkdir(rel, 0o700) })
}

// replace calls create, again after removing what was in its way: that may be a link to another file.
func (x *extraction) replace(rel string, create func() error) error {
	if err := create(); !errors.Is(err, fs.ErrExist) {
		return err
	}
	// Through the root first: where names ignore case, a symlink may have replaced a folder that was entered.
	if _, err := x.root.Lstat(rel); err != nil {
		return err
	}
	if err := box.RemoveAll(filepath.Join(x.root.Name(), rel)); err != nil {
		return err
	}
	return create()
}

func (x *extraction) write(rel string, content io.Reader) error {
	f, err := x.root.OpenFile(rel, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}
