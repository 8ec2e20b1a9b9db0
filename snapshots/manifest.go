package snapshots

import (
	"crypto/sha256"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/zstd"
)

// Version is the version of the store's format. Every cache key must include it.
const Version = 1

// The limits of one snapshot.
const (
	maxEntries      = 2_000_000
	maxBytes        = 256 << 30
	maxManifestSize = 512 << 20
	maxPath         = 4096
)

// manifest lists a snapshot's tree, and where the content of each file is. It is stored as
// compressed CBOR. Entries, chunks and packs refer to each other by their index in these lists.
type manifest struct {
	Version int
	Roots   Roots   // of the box that it was taken from
	Entries []entry // the root first, and every folder before what it holds
	Chunks  []chunk
	Packs   []pack
	Indexes []gitIndex
}

// kind is the type of an entry. The numbers are stored, so their order is fixed.
type kind uint8

const (
	folder kind = iota
	regular
	symlink
	hardLink
	pipe
)

// entry is one file, folder, link or pipe of a tree.
type entry struct {
	_       struct{} `cbor:",toarray"`
	Parent  int      // the entry of its folder
	Name    string
	Kind    kind
	Mode    uint32 // as chmod takes it
	Seconds int64  // with Nanos, the time of the last modification
	Nanos   int64
	Size    int64
	Chunks  []int  // a file's content; all chunks but the last are chunkSize long
	Target  string // a symlink's target
	Link    int    // for a hard link, the earlier entry for the same file
	Attrs   []attr
	Rewrite bool // its content or target names one of the roots, so a fork rewrites it
	Rename  bool // its name holds the box's root, so a fork rewrites it
}

// chunkLength returns the length of the nth chunk of the entry's content.
func (e *entry) chunkLength(n int) int {
	return int(min(chunkSize, e.Size-int64(n)*chunkSize))
}

// ownerCanList reports whether a folder's mode lets its owner list and enter it.
func (e *entry) ownerCanList() bool { return e.Mode&0o500 == 0o500 }

// attr is an extended attribute.
type attr struct {
	_     struct{} `cbor:",toarray"`
	Name  string
	Value []byte
}

// hole stands in an entry's Chunks for a whole chunk of zeros, which is not stored.
const hole = -1

// chunk is a piece of a file: one zstd frame in a pack.
type chunk struct {
	_      struct{} `cbor:",toarray"`
	Sum    [sha256.Size]byte
	Pack   int
	Offset int64
	Length int
}

// pack is a file of the store that holds compressed chunks, one after another.
type pack struct {
	_      struct{} `cbor:",toarray"`
	Digest string
	Size   int64
}

// gitIndex is the entry of a git index file, with the files whose content matches what it records.
type gitIndex struct {
	Entry    int
	HashSize int
	Clean    []tracked
}

// tracked is a file that a git index lists.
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

// decodeManifest decodes and validates a manifest. It trusts nothing in data, which may come from a guest or a shared folder.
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

// contentEntry returns the entry that holds the content of entry i. That is i itself, unless it is a hard link.
func contentEntry(entries []entry, i int) int {
	if entries[i].Kind == hardLink {
		return entries[i].Link
	}
	return i
}
