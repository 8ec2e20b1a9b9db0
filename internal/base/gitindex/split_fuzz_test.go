package gitindex

import (
	"bytes"
	"testing"
)

func FuzzBitmap(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x40\x00\x00\x00\x02"+"\x00\x00\x00\x02\x00\x00\x00\x03"+"\x00\x00\x00\x00\x00\x00\x00\x05"+"\x00\x00\x00\x00rest"), uint16(100))
	f.Fuzz(func(t *testing.T, data []byte, n uint16) {
		bits, rest := readBitmap(data, int(n))
		if len(bits) != int(n) || !bytes.HasSuffix(data, rest) {
			t.Errorf("got %d bits of %d, and then %q", len(bits), n, rest)
		}
	})
}
