package snapshots

import (
	"crypto/sha256"
	"errors"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
)

// Snapshot is a snapshot that is open for forking, by one fork at a time. It keeps its
// packs open, so it still works after they are removed from the store.
type Snapshot struct {
	manifest *manifest
	children [][]int // for each entry, the entries that it contains
	links    []int   // the entries that are hard links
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
		if m.Entries[i].Kind == hardLink {
			snap.links = append(snap.links, i)
		}
	}
	snap.decoder, err = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(chunkSize), zstd.WithDecoderConcurrency(0))
	if err != nil {
		return nil, err
	}
	for _, p := range m.Packs {
		f, err := openStored(s.packPath(p.Digest))
		if err != nil {
			snap.Close()
			return nil, err
		}
		snap.packs = append(snap.packs, f)
	}
	return snap, nil
}

// Close closes the snapshot's files.
func (s *Snapshot) Close() {
	for _, f := range s.packs {
		f.Close()
	}
	s.decoder.Close()
	s.clones.close()
}

// readChunk returns the content of a chunk, after verifying it. The result is valid until buf is used again.
func (s *Snapshot) readChunk(number, size int, buf *buffers) ([]byte, error) {
	if number == hole {
		return make([]byte, size), nil
	}
	c := &s.manifest.Chunks[number]
	file := s.packs[c.Pack]
	if cap(buf.packed) < c.Length {
		buf.packed = make([]byte, 2*c.Length)
	}
	packed := buf.packed[:c.Length]
	_, err := file.ReadAt(packed, c.Offset)
	if errors.Is(err, io.EOF) {
		return nil, damaged("%s is too short", file.Name())
	}
	if err != nil {
		return nil, err
	}
	buf.plain, err = s.decoder.DecodeAll(packed, buf.plain[:0])
	if err != nil || len(buf.plain) != size || sha256.Sum256(buf.plain) != c.Sum {
		return nil, damaged("%s does not match its digest at byte %d", file.Name(), c.Offset)
	}
	return buf.plain, nil
}
