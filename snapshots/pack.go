package snapshots

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/journey/journey/internal/base/durable"
)

// chunkSize bounds the memory that a file needs, and lets a large file that changed a little share the rest.
const chunkSize = 1 << 20

type sum = [sha256.Size]byte

// buffers are one goroutine's.
type buffers struct{ plain, packed []byte }

// packer fills a manifest's chunks and packs. Several goroutines may add to it.
type packer struct {
	store   Store
	encoder *zstd.Encoder
	parent  *manifest
	shared  map[sum]chunk // the parent's

	mu      sync.Mutex
	into    *manifest
	numbers map[sum]int
	packs   map[string]int // by digest; "" is the new one
	file    *durable.File
	out     *bufio.Writer
	hash    hash.Hash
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
		store: store, encoder: encoder, parent: parent, into: into, file: file, hash: sha256.New(),
		shared: map[sum]chunk{}, numbers: map[sum]int{}, packs: map[string]int{},
	}
	p.out = bufio.NewWriterSize(io.MultiWriter(p.hash, file), 256<<10)
	for _, c := range parent.Chunks {
		p.shared[c.Sum] = c
	}
	return p, nil
}

// add stores a chunk unless it is there, and gives its number.
func (p *packer) add(data []byte, buf *buffers) (int, error) {
	if len(data) == chunkSize && data[0] == 0 && bytes.Equal(data[1:], data[:chunkSize-1]) {
		return hole, nil
	}
	key := sha256.Sum256(data)
	c, shared := p.shared[key]
	if !shared {
		buf.packed = p.encoder.EncodeAll(data, buf.packed[:0])
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if number, ok := p.numbers[key]; ok {
		return number, nil
	}
	if shared {
		c.Pack = p.number(p.parent.Packs[c.Pack])
	} else {
		own := p.number(pack{})
		c = chunk{Sum: key, Pack: own, Offset: p.into.Packs[own].Size, Length: len(buf.packed)}
		p.into.Packs[own].Size += int64(c.Length)
		if _, err := p.out.Write(buf.packed); err != nil {
			return 0, err
		}
	}
	p.numbers[key] = len(p.into.Chunks)
	p.into.Chunks = append(p.into.Chunks, c)
	return p.numbers[key], nil
}

func (p *packer) number(of pack) int {
	if _, ok := p.packs[of.Digest]; !ok {
		p.packs[of.Digest] = len(p.into.Packs)
		p.into.Packs = append(p.into.Packs, of)
	}
	return p.packs[of.Digest]
}

// commit puts the new pack in the store, if anything was new.
func (p *packer) commit() error {
	own, ok := p.packs[""]
	if !ok {
		return nil
	}
	if err := p.out.Flush(); err != nil {
		return err
	}
	p.into.Packs[own].Digest = hex.EncodeToString(p.hash.Sum(nil))
	return p.file.Commit(p.store.packPath(p.into.Packs[own].Digest))
}

// Snapshot is open for forks, one at a time. It stays whole when its files leave the store.
type Snapshot struct {
	manifest *manifest
	children [][]int
	packs    []*os.File
	decoder  *zstd.Decoder
	clones   cloner
}

// Open reads a snapshot's manifest. Its content is verified as forks read it.
func (s Store) Open(digest string) (*Snapshot, error) {
	m, _, err := s.readManifest(digest)
	if err != nil {
		return nil, err
	}
	snap := &Snapshot{manifest: m, children: make([][]int, len(m.Entries))}
	for i := 1; i < len(m.Entries); i++ {
		parent := m.Entries[i].Parent
		snap.children[parent] = append(snap.children[parent], i)
	}
	if snap.decoder, err = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(chunkSize), zstd.WithDecoderConcurrency(0)); err != nil {
		return nil, err
	}
	for _, p := range m.Packs {
		f, err := openPart(s.packPath(p.Digest))
		if err != nil {
			snap.Close()
			return nil, err
		}
		snap.packs = append(snap.packs, f)
	}
	return snap, nil
}

// Close lets go of the snapshot's files.
func (s *Snapshot) Close() {
	for _, f := range s.packs {
		f.Close()
	}
	s.decoder.Close()
	s.clones.close()
}

// read gives a chunk, verified, in buf.
func (s *Snapshot) read(number, size int, buf *buffers) ([]byte, error) {
	if number == hole {
		return make([]byte, size), nil
	}
	c := &s.manifest.Chunks[number]
	file := s.packs[c.Pack]
	if cap(buf.packed) < c.Length {
		buf.packed = make([]byte, 2*c.Length)
	}
	packed := buf.packed[:c.Length]
	if _, err := file.ReadAt(packed, c.Offset); errors.Is(err, io.EOF) {
		return nil, damaged("%s is too short", file.Name())
	} else if err != nil {
		return nil, err
	}
	var err error
	if buf.plain, err = s.decoder.DecodeAll(packed, buf.plain[:0]); err != nil || len(buf.plain) != size || sha256.Sum256(buf.plain) != c.Sum {
		return nil, damaged("%s does not match its digest at byte %d", file.Name(), c.Offset)
	}
	return buf.plain, nil
}
