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
	maxPath    = 4096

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

func checksum(data []byte, size int) []byte {
	h := newHash(size)
	h.Write(data[:len(data)-size])
	return h.Sum(nil)
}

// unsummed says that the repository has index.skipHash set.
func unsummed(data []byte, size int) bool {
	return bytes.Equal(data[len(data)-size:], make([]byte, size))
}

// Parse reads an index of a SHA-1 or a SHA-256 repository.
func Parse(data []byte) (*Index, error) {
	for _, size := range []int{sha1.Size, sha256.Size} {
		if len(data) < headerSize+size || string(data[:4]) != "DIRC" {
			break
		}
		if unsummed(data, size) || bytes.HasSuffix(data, checksum(data, size)) {
			if index, ok := parse(data[:len(data)-size], size); ok {
				return index, nil
			}
		}
	}
	return nil, errFormat
}

func parse(data []byte, hashSize int) (*Index, bool) {
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return nil, false
	}
	index := &Index{HashSize: hashSize}
	at, previous := headerSize, ""
	for range count {
		e := Entry{Offset: at}
		if at += statSize + hashSize + 2; at+2 > len(data) {
			return nil, false
		}
		e.id, e.flags = data[e.Offset+statSize:at-2], binary.BigEndian.Uint16(data[at-2:])
		if e.flags&extendedFlag != 0 {
			at += 2
		}
		e.fixed = data[e.Offset:at]
		if version == 4 {
			drop, n := varint(data[at:])
			if n == 0 || drop > len(previous) {
				return nil, false
			}
			e.Path, at = previous[:len(previous)-drop], at+n
		}
		length := bytes.IndexByte(data[at:], 0)
		if length < 0 || len(e.Path)+length > maxPath {
			return nil, false
		}
		e.Path += string(data[at : at+length])
		if at += length + 1; version < 4 {
			at = e.Offset + (at-e.Offset+7)&^7
		}
		index.Entries, previous = append(index.Entries, e), e.Path
	}
	for at+8 <= len(data) {
		end := at + 8 + int(binary.BigEndian.Uint32(data[at+4:]))
		if end > len(data) {
			return nil, false
		}
		index.extensions, at = append(index.extensions, data[at:end]), end
	}
	return index, at == len(data)
}

// varint reads git's offset encoding, of a number no larger than a path is long.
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

// Plain says that the entry is neither a side of a conflict, nor skipped in the work tree, nor only intended.
func (e Entry) Plain() bool { return e.flags&(stageMask|extendedFlag) == 0 }

// Saw says whether git last saw the file with these times and this size.
func (e Entry) Saw(s Stat) bool {
	word := func(i int) uint32 { return binary.BigEndian.Uint32(e.fixed[4*i:]) }
	return s.CTime == [2]uint32{word(0), word(1)} && s.MTime == [2]uint32{word(2), word(3)} && s.Size == word(9)
}

// Holds says whether the entry's blob is this content.
func (e Entry) Holds(content io.Reader, size int64) (bool, error) {
	h := newHash(len(e.id))
	fmt.Fprintf(h, "blob %d\x00", size)
	_, err := io.Copy(h, content)
	return bytes.Equal(h.Sum(nil), e.id), err
}

// Refresh sets, in an index file's bytes, the stat data of n entries, and then the checksum.
func Refresh(data []byte, hashSize, n int, entry func(i int) (offset int, s Stat)) error {
	if hashSize != sha1.Size && hashSize != sha256.Size || len(data) < headerSize+hashSize {
		return errFormat
	}
	for i := range n {
		offset, s := entry(i)
		if offset < headerSize || offset > len(data)-hashSize-statSize {
			return errFormat
		}
		mode := binary.BigEndian.Uint32(data[offset+24:])
		for j, word := range [...]uint32{s.CTime[0], s.CTime[1], s.MTime[0], s.MTime[1], s.Dev, s.Ino, mode, s.UID, s.GID, s.Size} {
			binary.BigEndian.PutUint32(data[offset+4*j:], word)
		}
	}
	if !unsummed(data, hashSize) {
		copy(data[len(data)-hashSize:], checksum(data, hashSize))
	}
	return nil
}
