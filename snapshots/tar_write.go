package snapshots

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
)

// An archive holds extended attributes in PAX records. Only those in the user namespace are kept.
const (
	attrPrefix     = "SCHILY.xattr."
	userAttrPrefix = attrPrefix + "user."
)

// WriteTar writes the box at root as a tar archive, not compressed, with no owners, sockets, pipes or devices.
// skip may be nil. It gets each entry's path under root, and returns true to leave out the entry and all below it.
func WriteTar(ctx context.Context, w io.Writer, root string, skip func(rel string, d fs.DirEntry) bool) error {
	t, err := readTree(ctx, root, func(rel string, d fs.DirEntry) bool {
		if d.Type() == fs.ModeNamedPipe {
			return true
		}
		return skip != nil && skip(rel, d)
	})
	if err != nil {
		return err
	}
	defer t.restoreModes()
	archive := tar.NewWriter(w)
	var limits tarLimits
	for i := 1; i < len(t.entries); i++ {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := t.writeTarEntry(archive, i, &limits); err != nil {
			return fmt.Errorf("archiving %s: %w", t.paths[i], err)
		}
	}
	return archive.Close()
}

// writeTarEntry writes the header and content of entry i.
func (t *tree) writeTarEntry(archive *tar.Writer, i int, limits *tarLimits) error {
	e := &t.entries[i]
	h := t.tarHeader(i)
	if err := limits.count(h); err != nil {
		return err
	}
	if err := archive.WriteHeader(h); err != nil || e.Kind != regular {
		return err
	}
	f, err := os.Open(t.abs(i))
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.CopyN(archive, f, e.Size)
	return err
}

// tarHeader returns the header for entry i.
func (t *tree) tarHeader(i int) *tar.Header {
	e := &t.entries[i]
	content := &t.entries[contentEntry(t.entries, i)]
	h := &tar.Header{
		Format:     tar.FormatPAX,
		Name:       t.paths[i],
		Mode:       int64(content.Mode),
		Size:       e.Size,
		ModTime:    time.Unix(content.Seconds, content.Nanos),
		PAXRecords: map[string]string{},
		// With the ctime, ExtractTar can tell which files match the git index, even those that git filters.
		ChangeTime: time.Unix(t.stats[i].ctime.Unix()),
	}
	for _, a := range e.Attrs {
		if strings.HasPrefix(attrPrefix+a.Name, userAttrPrefix) {
			h.PAXRecords[attrPrefix+a.Name] = string(a.Value)
		}
	}
	switch e.Kind {
	case folder:
		h.Typeflag = tar.TypeDir
		h.Name += "/"
	case symlink:
		h.Typeflag = tar.TypeSymlink
		h.Linkname = e.Target
	case hardLink:
		h.Typeflag = tar.TypeLink
		h.Linkname = t.paths[e.Link]
	}
	return h
}
