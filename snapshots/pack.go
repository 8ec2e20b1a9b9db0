package snapshots

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/journey/journey/internal/base/durable"
)

// chunkSize is the size of the pieces that files are stored in. It bounds the memory that a
// file needs, and lets a large file that changed a little share its other chunks with the parent.
const chunkSize = 1 << 20

type sum = [sha256.Size]byte

// buffers is the memory that one goroutine reuses for a chunk, before and after compression.
type buffers struct{ plain, packed []byte }

// packer writes the chunks of a new snapshot into one new pack, and lists them in
// its manifest. It does not write a chunk that the parent has. It is safe for concurrent use.
type packer struct {
	store        Store
	encoder      *zstd.Encoder
	parent       *manifest
	parentChunks map[sum]chunk

	mu           sync.Mutex // guards the fields below
	into         *manifest
	chunkNumbers map[sum]int    // indexes into into.Chunks
	packNumbers  map[string]int // indexes into into.Packs, by digest; the new pack's is "" for now
	file         *durable.File  // the new pack
	out          *bufio.Writer  // writes to file and hash
	hash         hash.Hash
}

func newPacker(store Store, into, parent *manifest) (*packer, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(chunkSize))
	if err != nil {
		return nil, err
	}
	file, err := durable.Create(store.Scratch())
	if err != nil {
		return nil, err
	}
	p := &packer{
		store:        store,
		encoder:      encoder,
		parent:       parent,
		parentChunks: map[sum]chunk{},
		into:         into,
		chunkNumbers: map[sum]int{},
		packNumbers:  map[string]int{},
		file:         file,
		hash:         sha256.New(),
	}
	p.out = bufio.NewWriterSize(io.MultiWriter(p.hash, file), 256<<10)
	for _, c := range parent.Chunks {
		p.parentChunks[c.Sum] = c
	}
	return p, nil
}

// add stores a chunk unless it is already stored, and returns its number in the manifest.
func (p *packer) add(data []byte, buf *buffers) (int, error) {
	if isHole(data) {
		return hole, nil
	}
	key := sha256.Sum256(data)
	c, inParent := p.parentChunks[key]
	if !inParent {
		buf.packed = p.encoder.EncodeAll(data, buf.packed[:0])
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if number, ok := p.chunkNumbers[key]; ok {
		return number, nil
	}
	if inParent {
		c.Pack = p.packNumber(p.parent.Packs[c.Pack])
	} else {
		newPack := p.packNumber(pack{})
		c = chunk{Sum: key, Pack: newPack, Offset: p.into.Packs[newPack].Size, Length: len(buf.packed)}
		p.into.Packs[newPack].Size += int64(c.Length)
		if _, err := p.out.Write(buf.packed); err != nil {
			return 0, err
		}
	}
	p.chunkNumbers[key] = len(p.into.Chunks)
	p.into.Chunks = append(p.into.Chunks, c)
	return p.chunkNumbers[key], nil
}

// packNumber returns a pack's number in the manifest, adding it there if need be.
func (p *packer) packNumber(of pack) int {
	if _, ok := p.packNumbers[of.Digest]; !ok {
		p.packNumbers[of.Digest] = len(p.into.Packs)
		p.into.Packs = append(p.into.Packs, of)
	}
	return p.packNumbers[of.Digest]
}

// isHole reports whether data is a whole chunk of zeros.
func isHole(data []byte) bool {
	// Comparing the data with itself, shifted by one byte, is much faster than a loop.
	return len(data) == chunkSize && data[0] == 0 && bytes.Equal(data[1:], data[:chunkSize-1])
}

// commit puts the new pack in the store, if anything was new.
func (p *packer) commit() error {
	newPack, ok := p.packNumbers[""]
	if !ok {
		return nil
	}
	if err := p.out.Flush(); err != nil {
		return err
	}
	p.into.Packs[newPack].Digest = hex.EncodeToString(p.hash.Sum(nil))
	return p.file.Commit(p.store.packPath(p.into.Packs[newPack].Digest))
}
