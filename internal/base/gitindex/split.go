package gitindex

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
)

func (x *Index) link() []byte {
	for _, extension := range x.extensions {
		if string(extension[:4]) == "link" && len(extension) >= 8+x.HashSize {
			return extension[8:]
		}
	}
	return nil
}

// Shared gives the name of the file beside a split index that holds most of its entries, else "".
func (x *Index) Shared() string {
	link := x.link()
	if link == nil || unsummed(link[:x.HashSize], x.HashSize) {
		return ""
	}
	return "sharedindex." + hex.EncodeToString(link[:x.HashSize])
}

// Join gives the bytes of one whole index that means the same as a split one and its shared part.
// The shared part is named by its checksum, so it cannot be refreshed where it is.
func (x *Index) Join(shared *Index) ([]byte, error) {
	if shared.HashSize != x.HashSize {
		return nil, errFormat
	}
	deleted, rest := bitmap(x.link()[x.HashSize:], len(shared.Entries))
	replaced, _ := bitmap(rest, len(shared.Entries))
	own := x.Entries
	var entries []Entry
	for i, e := range shared.Entries {
		if replaced[i] {
			if len(own) == 0 {
				return nil, errFormat
			}
			e.fixed, e.flags, own = own[0].fixed, own[0].flags, own[1:]
		}
		if !deleted[i] {
			entries = append(entries, e)
		}
	}
	order := func(a, b Entry) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.flags&stageMask, b.flags&stageMask))
	}
	entries = slices.Concat(own, entries)
	slices.SortStableFunc(entries, order)
	return x.encode(slices.CompactFunc(entries, func(a, b Entry) bool { return order(a, b) == 0 })), nil
}

func (x *Index) encode(entries []Entry) []byte {
	out := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x03"), uint32(len(entries)))
	for _, e := range entries {
		start := len(out)
		out = append(append(out, e.fixed...), e.Path...)
		binary.BigEndian.PutUint16(out[start+statSize+x.HashSize:], e.flags&^nameMask|uint16(min(len(e.Path), nameMask)))
		out = append(out, make([]byte, 8-(len(out)-start)%8)...)
	}
	for _, extension := range x.extensions {
		// These speak of places in the old file.
		if !slices.Contains([]string{"link", "EOIE", "IEOT", "FSMN"}, string(extension[:4])) {
			out = append(out, extension...)
		}
	}
	out = append(out, make([]byte, x.HashSize)...)
	copy(out[len(out)-x.HashSize:], checksum(out, x.HashSize))
	return out
}

// bitmap reads the first n bits of an EWAH bitmap, and gives the bytes that follow it.
func bitmap(data []byte, n int) (bits []bool, rest []byte) {
	bits = make([]bool, n)
	if len(data) < 12 {
		return bits, nil
	}
	end := 8 + 8*int(binary.BigEndian.Uint32(data[4:]))
	if end+4 > len(data) {
		return bits, nil
	}
	at, literals := 0, uint64(0)
	for words := data[8:end]; len(words) > 0 && at < n; words = words[8:] {
		word := binary.BigEndian.Uint64(words)
		if literals > 0 {
			for i := range min(64, n-at) {
				bits[at+i] = word>>i&1 == 1
			}
			at, literals = at+64, literals-1
			continue
		}
		for run := min(64*int(uint32(word>>1)), n-at); run > 0; run-- {
			bits[at] = word&1 == 1
			at++
		}
		literals = word >> 33
	}
	return bits, data[end+4:]
}
