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

// The limits of one archive, unpacked.
const (
	maxTarBytes   = 4 << 30
	maxTarEntries = 1_000_000
	maxTarDepth   = 128 // each entry costs a call for each folder above it
)

// userAttr begins the PAX records of the extended attributes that archives carry.
const (
	attrRecord = "SCHILY.xattr."
	userAttr   = attrRecord + "user."
)

// tarLimits counts an archive's entries against its limits.
type tarLimits struct{ bytes, entries int64 }

func (b *tarLimits) count(h *tar.Header) error {
	if b.entries++; b.entries > maxTarEntries {
		return fmt.Errorf("an archive may have at most %d entries", maxTarEntries)
	}
	if len(h.Name) > maxPath || strings.Count(h.Name, "/") > maxTarDepth {
		return fmt.Errorf("a path may be no longer than %d bytes, and no deeper than %d folders", maxPath, maxTarDepth)
	}
	size := int64(len(h.Name) + len(h.Linkname))
	for key, value := range h.PAXRecords {
		size += int64(len(key) + len(value))
	}
	if b.bytes += size + min(h.Size, maxTarBytes); b.bytes > maxTarBytes {
		return fmt.Errorf("an archive may unpack to at most %d GiB", maxTarBytes>>30)
	}
	return nil
}

// WriteTar writes the box at root as a tar archive, not compressed, with no owners, sockets, pipes or devices.
// skip, which may be nil, leaves out an entry and all under it, by its path under root.
func WriteTar(ctx context.Context, w io.Writer, root string, skip func(rel string, d fs.DirEntry) bool) error {
	t, err := readTree(ctx, root, func(rel string, d fs.DirEntry) bool {
		return d.Type() == fs.ModeNamedPipe || skip != nil && skip(rel, d)
	})
	if err != nil {
		return err
	}
	defer t.close()
	archive := tar.NewWriter(w)
	var limits tarLimits
	for i := 1; i < len(t.entries); i++ {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := t.archive(archive, i, &limits); err != nil {
			return fmt.Errorf("archiving %s: %w", t.paths[i], err)
		}
	}
	return archive.Close()
}

func (t *tree) archive(archive *tar.Writer, i int, limits *tarLimits) error {
	e, content := &t.entries[i], &t.entries[first(t.entries, i)]
	h := &tar.Header{
		Format: tar.FormatPAX, Name: t.paths[i], Mode: int64(content.Mode), Size: e.Size,
		ModTime: time.Unix(content.Seconds, content.Nanos), PAXRecords: map[string]string{},
		// With the ctime, ExtractTar can tell which files git found clean, also behind a filter.
		ChangeTime: time.Unix(t.stamps[i].ctime.Unix()),
	}
	for _, a := range e.Attrs {
		if strings.HasPrefix(attrRecord+a.Name, userAttr) {
			h.PAXRecords[attrRecord+a.Name] = string(a.Value)
		}
	}
	switch e.Kind {
	case folder:
		h.Typeflag, h.Name = tar.TypeDir, h.Name+"/"
	case symlink:
		h.Typeflag, h.Linkname = tar.TypeSymlink, e.Target
	case hardLink:
		h.Typeflag, h.Linkname = tar.TypeLink, t.paths[e.Link]
	}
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
