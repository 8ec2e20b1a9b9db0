package snapshots

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/journey/journey/internal/host/box"
)

// Version is that of the store's format. It belongs in every cache key.
const Version = 1

// The limits of one snapshot.
const (
	maxEntries      = 2_000_000
	maxBytes        = 256 << 30
	maxManifestSize = 512 << 20
	maxPath         = 4096
)

// manifest is a snapshot's tree, with the places of its content.
type manifest struct {
	Version int
	Roots   Roots   // of the box that it was taken from
	Entries []entry // the root first, and every folder before what it holds
	Chunks  []chunk
	Packs   []pack
	Indexes []gitIndex
}

type kind uint8

const (
	folder kind = iota
	regular
	symlink
	hardLink
	pipe
)

type entry struct {
	_       struct{} `cbor:",toarray"`
	Parent  int
	Name    string
	Kind    kind
	Mode    uint32 // as chmod takes it
	Seconds int64  // the time of the last modification
	Nanos   int64
	Size    int64
	Chunks  []int  // each chunkSize long but the last
	Target  string // a symlink's
	Link    int    // a hard link's first name
	Attrs   []attr
	Rewrite bool // its content or target names a root
	Rename  bool // its name spells the box's root
}

// attr is an extended attribute.
type attr struct {
	_     struct{} `cbor:",toarray"`
	Name  string
	Value []byte
}

// hole is in an entry's Chunks in place of a whole chunk of zeros.
const hole = -1

// chunk is a piece of a file: one zstd frame in a pack.
type chunk struct {
	_      struct{} `cbor:",toarray"`
	Sum    [sha256.Size]byte
	Pack   int
	Offset int64
	Length int
}

type pack struct {
	_      struct{} `cbor:",toarray"`
	Digest string
	Size   int64
}

// gitIndex is an index file, with the files that it found clean.
type gitIndex struct {
	Entry    int
	HashSize int
	Clean    []tracked
}

type tracked struct {
	_      struct{} `cbor:",toarray"`
	Entry  int
	Offset int // of its stat data in the index
}

func (m *manifest) encode() ([]byte, error) {
	plain, err := cbor.Marshal(m)
	if err != nil {
		return nil, err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(plain, nil), nil
}

// decodeManifest trusts nothing in data: it may come from a guest or a shared folder.
func decodeManifest(data []byte) (*manifest, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxManifestSize), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	plain, err := decoder.DecodeAll(data, nil)
	if err != nil {
		return nil, err
	}
	mode, err := cbor.DecOptions{MaxArrayElements: 2 * maxEntries, UTF8: cbor.UTF8DecodeInvalid}.DecMode()
	if err != nil {
		return nil, err
	}
	var m manifest
	if err := mode.Unmarshal(plain, &m); err != nil {
		return nil, err
	}
	return &m, m.validate()
}

// validate makes sure that forking m stays inside the box, and inside its own tables.
func (m *manifest) validate() error {
	if m.Version != Version {
		return fmt.Errorf("its format is version %d, and this journey reads version %d", m.Version, Version)
	}
	if len(m.Entries) == 0 || m.Entries[0].Kind != folder || m.Entries[0].Parent != 0 || m.Entries[0].Rename {
		return errors.New("it has no root")
	}
	if len(m.Entries) > maxEntries {
		return fmt.Errorf("it has more than %d files", maxEntries)
	}
	var packed, total int64
	for _, p := range m.Packs {
		if packed += p.Size; !isDigest(p.Digest) || p.Size < 0 || p.Size > maxBytes || packed > maxBytes {
			return fmt.Errorf("it names the pack %q of %d bytes", p.Digest, p.Size)
		}
	}
	for _, c := range m.Chunks {
		if !within(c.Pack, m.Packs) || c.Length <= 0 || c.Length > 2*chunkSize || c.Offset < 0 || c.Offset > m.Packs[c.Pack].Size-int64(c.Length) {
			return errors.New("a chunk lies outside its pack")
		}
	}
	lengths := make([]int, len(m.Entries))
	for i := 1; i < len(m.Entries); i++ {
		e := &m.Entries[i]
		if !m.sound(i) {
			return fmt.Errorf("the entry %q is not a file of the box", e.Name)
		}
		if lengths[i] = lengths[e.Parent] + 1 + len(e.Name); lengths[i] > maxPath {
			return fmt.Errorf("a path is longer than %d bytes", maxPath)
		}
		if total += e.Size; total > maxBytes {
			return fmt.Errorf("it holds more than %d GiB", maxBytes>>30)
		}
	}
	for _, index := range m.Indexes {
		if !within(index.Entry, m.Entries) || m.Entries[index.Entry].Kind != regular || m.Entries[index.Entry].Size > maxIndexSize {
			return errors.New("a git index is not a file")
		}
		for _, t := range index.Clean {
			if !within(t.Entry, m.Entries) {
				return errors.New("a git index names no file")
			}
		}
	}
	return nil
}

func (m *manifest) sound(i int) bool {
	e, earlier := &m.Entries[i], m.Entries[:i]
	if !within(e.Parent, earlier) || earlier[e.Parent].Kind != folder || e.Kind > pipe ||
		!isName(e.Name) || e.Parent == 0 && box.Ours(e.Name) {
		return false
	}
	if e.Kind == hardLink && (!within(e.Link, earlier) || earlier[e.Link].Kind == folder || earlier[e.Link].Kind == hardLink) {
		return false
	}
	for _, c := range e.Chunks {
		if c != hole && !within(c, m.Chunks) {
			return false
		}
	}
	return e.Size >= 0 && e.Size <= maxBytes && int64(len(e.Chunks)) == (e.Size+chunkSize-1)/chunkSize
}

func within[T any](i int, list []T) bool { return i >= 0 && i < len(list) }

func isName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.ContainsAny(name, "/\x00")
}

func isDigest(text string) bool {
	return len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}

// first gives the entry that holds the content of entry i: itself, unless it is a hard link.
func first(entries []entry, i int) int {
	if entries[i].Kind == hardLink {
		return entries[i].Link
	}
	return i
}
