package standin

import (
	"io"
	"slices"
	"strings"
)

const punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

// garbleByte returns another character of the same class. White space and control characters stay,
// and so does the number of lines and of words.
func garbleByte(c byte) byte {
	switch {
	case c >= 'a' && c <= 'z':
		return 'a' + (c-'a'+13)%26
	case c >= 'A' && c <= 'Z':
		return 'A' + (c-'A'+13)%26
	case c >= '0' && c <= '9':
		return '0' + (c-'0'+5)%10
	case c >= 0x80 && c < 0xc0: // UTF-8 stays valid.
		return c ^ 1
	case c > ' ' && c <= '~':
		return punctuation[(strings.IndexByte(punctuation, c)+1)%len(punctuation)]
	}
	return c
}

func garble(data []byte) {
	for i, c := range data {
		data[i] = garbleByte(c)
	}
}

// CanGarble reports whether Garble would change data.
func CanGarble(data []byte) bool {
	return slices.ContainsFunc(data, func(c byte) bool { return garbleByte(c) != c })
}

// Garble returns a writer that passes on a text of the same shape, in which every word is wrong.
func Garble(w io.Writer) io.Writer { return garbler{w} }

type garbler struct{ to io.Writer }

func (g garbler) Write(p []byte) (int, error) {
	wrong := slices.Clone(p)
	garble(wrong)
	return g.to.Write(wrong)
}
