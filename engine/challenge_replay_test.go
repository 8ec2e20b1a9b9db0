package engine

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSwapsAreFoundAcrossReadsAndNotInsideNumbers(t *testing.T) {
	adjust := newSwaps(map[string]string{"/b/one": "/b/second", "/b/one/home": "~", "4000": "5", "5": "4000"})
	pieces := [][2]string{
		{"/b/one ", "/b/second "}, {"/b/one/home ", "~ "}, {":4000 ", ":5 "}, {"5 ", "4000 "},
		{"14000 ", "14000 "}, {"40001 ", "40001 "}, {"/b/o ", "/b/o "}, {"\x00", "\x00"},
	}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var in, want strings.Builder
		for range random.IntN(20_000) {
			piece := pieces[random.IntN(len(pieces))]
			in.WriteString(piece[0])
			want.WriteString(piece[1])
		}
		if adjust.text(in.String()+"4000") != want.String()+"5" {
			t.Fatalf("seed %d gives another text", seed)
		}
	}
}
