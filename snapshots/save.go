package snapshots

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// SaveOptions are the options of Save.
type SaveOptions struct {
	// Parent is the digest of a snapshot in the same store. Content that it has is not stored again.
	Parent string
	// Skip, if set, reports whether to leave an entry out.
	Skip func(rel string, d fs.DirEntry) bool
	// Inspect, if set, is called for each entry before anything is stored. r holds the entry's
	// path, link target, extended attributes and content. An error from it ends the save.
	Inspect func(rel string, r io.Reader) error
}

// Save takes a snapshot of the folder roots.Box, and returns its digest. It returns the same warnings as Warnings.
func (s Store) Save(ctx context.Context, roots Roots, o SaveOptions) (digest string, warnings []string, err error) {
	t, err := readTree(ctx, roots.Box, o.Skip)
	if err != nil {
		return "", nil, err
	}
	defer t.restoreModes()
	if o.Inspect != nil {
		if err := t.inspect(ctx, o.Inspect); err != nil {
			return "", nil, err
		}
	}
	parent, _, err := s.readManifest(o.Parent)
	if err != nil {
		parent = &manifest{} // Without a readable parent, everything is stored.
	}
	m := &manifest{Version: Version, Roots: roots, Entries: t.entries}
	packer, err := newPacker(s, m, parent)
	if err != nil {
		return "", nil, err
	}
	defer packer.file.Discard()
	found, err := t.scan(ctx, roots, func(e *entry, data []byte, buf *buffers) error {
		number, err := packer.add(data, buf)
		e.Chunks = append(e.Chunks, number)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	m.Indexes = found.indexes
	if err := packer.commit(); err != nil {
		return "", nil, err
	}
	if err := m.validate(); err != nil {
		return "", nil, fmt.Errorf("the box is past a snapshot's limits: %w", err)
	}
	data, err := m.encode()
	if err != nil {
		return "", nil, err
	}
	digest, err = s.writeManifest(data)
	return digest, found.warnings, err
}

// inspect calls SaveOptions.Inspect for every entry.
func (t *tree) inspect(ctx context.Context, inspect func(string, io.Reader) error) error {
	for i := range t.entries {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := t.inspectOne(i, inspect); err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) inspectOne(i int, inspect func(string, io.Reader) error) error {
	e := &t.entries[i]
	metadata := t.paths[i] + "\x00" + e.Target + "\x00"
	for _, a := range e.Attrs {
		metadata += a.Name + "\x00" + string(a.Value) + "\x00"
	}
	if e.Kind != regular {
		return inspect(t.paths[i], strings.NewReader(metadata))
	}
	f, err := os.Open(t.abs(i))
	if err != nil {
		return err
	}
	defer f.Close()
	return inspect(t.paths[i], io.MultiReader(strings.NewReader(metadata), f))
}
