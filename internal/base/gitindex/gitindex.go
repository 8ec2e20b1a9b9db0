// Package gitindex reads git's index file and refreshes the stat data in it, as
// `git update-index --refresh` would, without starting git or reading the files.
// The format is in gitformat-index(5).
package gitindex

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
)

const (
	headerSize = 12
	statSize   = 40 // ctime, mtime, dev, ino, mode, uid, gid and size
	modeOffset = 24 // within the stat data
	flagsSize  = 2
	maxPath    = 4096

	extensionHeaderSize = 8 // a signature and a length

	// These are parts of an entry's flags.
	extendedFlag = 0x4000
	stageMask    = 0x3000
	nameMask     = 0x0fff
)

var errFormat = errors.New("not a git index of version 2, 3 or 4")

// Index is a parsed index file.
type Index struct {
	HashSize int
	Entries  []Entry

	extensions [][]byte // each with its header
}

// Entry is one tracked path.
type Entry struct {
	Path   string
	Offset int // of its stat data in the file

	fixed []byte // stat data, object id and flags
	id    []byte
	flags uint16
}

// Stat is what git remembers of a file. It keeps the low 32 bits of each number.
type Stat struct {
	CTime, MTime             [2]uint32 // seconds and nanoseconds
	Dev, Ino, UID, GID, Size uint32
}

func newHash(size int) hash.Hash {
	if size == sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

// checksum returns the hash that belongs in the last size bytes of an index file.
func checksum(data []byte, size int) []byte {
	h := newHash(size)
	h.Write(data[:len(data)-size])
	return h.Sum(nil)
}

// endsInZeroHash reports whether the last size bytes of data are zero. With index.skipHash set, git writes that for a checksum.
func endsInZeroHash(data []byte, size int) bool {
	return bytes.Equal(data[len(data)-size:], make([]byte, size))
}

// Parse reads an index of a SHA-1 or a SHA-256 repository.
func Parse(data []byte) (*Index, error) {
	for _, size := range []int{sha1.Size, sha256.Size} {
		if len(data) < headerSize+size || string(data[:4]) != "DIRC" {
			break
		}
		if endsInZeroHash(data, size) || bytes.HasSuffix(data, checksum(data, size)) {
			if index, ok := parse(data[:len(data)-size], size); ok {
				return index, nil
			}
		}
	}
	return nil, errFormat
}

// parse reads an index without its checksum, and reports whether it is well formed.
func parse(data []byte, hashSize int) (*Index, bool) {
	version := binary.BigEndian.Uint32(data[4:])
	count := binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return nil, false
	}
	index := &Index{HashSize: hashSize}
	at := headerSize
	previousPath := ""
	for range count {
		e, end, ok := parseEntry(data, at, version, hashSize, previousPath)
		if !ok {
			return nil, false
		}
		index.Entries = append(index.Entries, e)
		previousPath = e.Path
		at = end
	}
	for at+extensionHeaderSize <= len(data) {
		end := at + extensionHeaderSize + int(binary.BigEndian.Uint32(data[at+4:]))
		if end > len(data) {
			return nil, false
		}
		index.extensions = append(index.extensions, data[at:end])
		at = end
	}
	return index, at == len(data)
}

// parseEntry reads the entry at offset start, and returns the offset of its end.
func parseEntry(data []byte, start int, version uint32, hashSize int, previousPath string) (e Entry, end int, ok bool) {
	flagsAt := start + statSize + hashSize
	if flagsAt+2*flagsSize > len(data) {
		return Entry{}, 0, false
	}
	e = Entry{Offset: start, id: data[start+statSize : flagsAt], flags: binary.BigEndian.Uint16(data[flagsAt:])}
	at := flagsAt + flagsSize
	if e.flags&extendedFlag != 0 {
		at += flagsSize
	}
	e.fixed = data[start:at]
	if version == 4 {
		// The path is stored as a number of bytes to drop from the previous path, and a new ending.
		drop, n := varint(data[at:])
		if n == 0 || drop > len(previousPath) {
			return Entry{}, 0, false
		}
		e.Path = previousPath[:len(previousPath)-drop]
		at += n
	}
	length := bytes.IndexByte(data[at:], 0)
	if length < 0 || len(e.Path)+length > maxPath {
		return Entry{}, 0, false
	}
	e.Path += string(data[at : at+length])
	end = at + length + 1
	if version < 4 {
		end = start + (end-start+7)&^7 // entries are padded to a multiple of 8 bytes
	}
	return e, end, true
}

// varint reads a number in git's offset encoding. It reads at most 3 bytes, which is enough for
// the length of a path. A length of 0 means that the number is malformed.
func varint(data []byte) (value, length int) {
	for i, b := range data[:min(len(data), 3)] {
		value = value<<7 | int(b&0x7f)
		if b < 0x80 {
			return value, i + 1
		}
		value++
	}
	return 0, 0
}

// Plain reports whether the entry is an ordinary one: not part of a conflict, not skip-worktree and not intent-to-add.
func (e Entry) Plain() bool { return e.flags&(stageMask|extendedFlag) == 0 }

// MatchesStat reports whether git last saw the file with these times and this size.
func (e Entry) MatchesStat(s Stat) bool {
	word := func(i int) uint32 { return binary.BigEndian.Uint32(e.fixed[4*i:]) }
	ctime := [2]uint32{word(0), word(1)}
	mtime := [2]uint32{word(2), word(3)}
	size := word(9)
	return s.CTime == ctime && s.MTime == mtime && s.Size == size
}

// MatchesContent reports whether the entry's object id is that of content, which has size bytes.
func (e Entry) MatchesContent(content io.Reader, size int64) (bool, error) {
	h := newHash(len(e.id))
	fmt.Fprintf(h, "blob %d\x00", size)
	_, err := io.Copy(h, content)
	return bytes.Equal(h.Sum(nil), e.id), err
}

// Refresh overwrites the stat data of n entries in the index file data, and updates its checksum.
// For each i below n, entry returns an Entry.Offset and the new stat data. Modes stay as they are.
func Refresh(data []byte, hashSize, n int, entry func(i int) (offset int, s Stat)) error {
	knownHash := hashSize == sha1.Size || hashSize == sha256.Size
	if !knownHash || len(data) < headerSize+hashSize {
		return errFormat
	}
	for i := range n {
		offset, s := entry(i)
		if offset < headerSize || offset > len(data)-hashSize-statSize {
			return errFormat
		}
		mode := binary.BigEndian.Uint32(data[offset+modeOffset:])
		words := [...]uint32{s.CTime[0], s.CTime[1], s.MTime[0], s.MTime[1], s.Dev, s.Ino, mode, s.UID, s.GID, s.Size}
		for j, word := range words {
			binary.BigEndian.PutUint32(data[offset+4*j:], word)
		}
	}
	if !endsInZeroHash(data, hashSize) {
		copy(data[len(data)-hashSize:], checksum(data, hashSize))
	}
	return nil
}
