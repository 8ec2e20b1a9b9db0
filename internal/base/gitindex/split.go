package gitindex

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
)

// link returns the body of the "link" extension, or nil if the index is not split. It holds the checksum
// of the shared index, and bitmaps of the shared entries that were deleted and that were replaced.
func (x *Index) link() []byte {
	for _, extension := range x.extensions {
		if string(extension[:4]) == "link" && len(extension) >= extensionHeaderSize+x.HashSize {
			return extension[extensionHeaderSize:]
		}
	}
	return nil
}

// Shared returns the name of the file beside a split index that holds most of its entries, else "".
func (x *Index) Shared() string {
	link := x.link()
	if link == nil || endsInZeroHash(link[:x.HashSize], x.HashSize) {
		return ""
	}
	return "sharedindex." + hex.EncodeToString(link[:x.HashSize])
}

// Join returns the bytes of one whole index that means the same as a split one and its shared part.
// The shared part is named by its checksum, so it cannot be refreshed where it is.
func (x *Index) Join(shared *Index) ([]byte, error) {
	if shared.HashSize != x.HashSize {
		return nil, errFormat
	}
	deleted, rest := readBitmap(x.link()[x.HashSize:], len(shared.Entries))
	replaced, _ := readBitmap(rest, len(shared.Entries))
	// The split index lists the replacements first, in order, and then the added entries.
	own := x.Entries
	var entries []Entry
	for i, e := range shared.Entries {
		if replaced[i] {
			if len(own) == 0 {
				return nil, errFormat
			}
			e.fixed = own[0].fixed
			e.flags = own[0].flags
			own = own[1:]
		}
		if !deleted[i] {
			entries = append(entries, e)
		}
	}
	order := func(a, b Entry) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.flags&stageMask, b.flags&stageMask))
	}
	// An added entry comes first, so that it wins over a shared one of the same path and stage.
	entries = slices.Concat(own, entries)
	slices.SortStableFunc(entries, order)
	return x.encode(slices.CompactFunc(entries, func(a, b Entry) bool { return order(a, b) == 0 })), nil
}

// encode returns an index file of version 3 with these entries and x's extensions.
func (x *Index) encode(entries []Entry) []byte {
	out := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x03"), uint32(len(entries)))
	for _, e := range entries {
		start := len(out)
		out = append(out, e.fixed...)
		out = append(out, e.Path...)
		// The flags include the path's length, which is zero in a replacement.
		flags := e.flags&^nameMask | uint16(min(len(e.Path), nameMask))
		binary.BigEndian.PutUint16(out[start+statSize+x.HashSize:], flags)
		padding := 8 - (len(out)-start)%8 // at least one NUL, which ends the path
		out = append(out, make([]byte, padding)...)
	}
	for _, extension := range x.extensions {
		// These refer to positions in the old file, so they are dropped.
		if !slices.Contains([]string{"link", "EOIE", "IEOT", "FSMN"}, string(extension[:4])) {
			out = append(out, extension...)
		}
	}
	out = append(out, make([]byte, x.HashSize)...)
	copy(out[len(out)-x.HashSize:], checksum(out, x.HashSize))
	return out
}

// readBitmap reads the first n bits of an EWAH bitmap, and returns the bytes that follow it.
//
// A bitmap is a count of bits, a count of 64-bit words, the words, and 4 more bytes. A marker
// word holds a bit (1 bit), how many words of that bit to insert (32 bits), and how many
// literal words follow before the next marker (31 bits).
func readBitmap(data []byte, n int) (bits []bool, rest []byte) {
	const header, trailer = 8, 4
	bits = make([]bool, n)
	if len(data) < header+trailer {
		return bits, nil
	}
	end := header + 8*int(binary.BigEndian.Uint32(data[4:]))
	if end+trailer > len(data) {
		return bits, nil
	}
	at := 0
	var literalsLeft uint64
	for words := data[header:end]; len(words) > 0 && at < n; words = words[8:] {
		word := binary.BigEndian.Uint64(words)
		if literalsLeft > 0 {
			for i := range min(64, n-at) {
				bits[at+i] = word>>i&1 == 1
			}
			at += 64
			literalsLeft--
			continue
		}
		runLength := 64 * int(uint32(word>>1))
		for range min(runLength, n-at) {
			bits[at] = word&1 == 1
			at++
		}
		literalsLeft = word >> 33
	}
	return bits, data[end+trailer:]
}
