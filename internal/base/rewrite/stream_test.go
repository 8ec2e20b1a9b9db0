package rewrite

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

func TestMatchesAreFoundAcrossReadsAndNotInsideNumbers(t *testing.T) {
	var r Rewriter
	r.Text("/b/one", "/b/second")
	r.Text("/b/one/home", "~")
	r.Text("4000", "5")
	r.Text("5", "4000")
	r.Text("two\nlines", "")
	r.Text("", "ignored")
	r.Path("/work", "/new")
	pieces := [][2]string{
		{"/b/one ", "/b/second "}, {"/b/one/home ", "~ "}, {":4000 ", ":5 "}, {"5 ", "4000 "},
		{"14000 ", "14000 "}, {"40001 ", "40001 "}, {"/b/o ", "/b/o "}, {"\x00", "\x00"},
		{"x/b/ones ", "x/b/seconds "}, {"two\nlines", ""},
		{" -I/work ", " -I/new "}, {"/mnt/work ", "/mnt/work "}, {"/work...x ", "/work...x "},
	}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var in, want strings.Builder
		for range random.IntN(20_000) {
			piece := pieces[random.IntN(len(pieces))]
			in.WriteString(piece[0])
			want.WriteString(piece[1])
		}
		in.WriteString("4000")
		want.WriteString("5")
		if r.String(in.String()) != want.String() {
			t.Fatalf("seed %d: String returns another text", seed)
		}
		var src io.Reader = strings.NewReader(in.String())
		if seed%2 == 0 {
			src = iotest.OneByteReader(src)
		}
		var out strings.Builder
		if err := r.Copy(&out, src); err != nil || out.String() != want.String() {
			t.Fatalf("seed %d: Copy writes another text, or fails: %v", seed, err)
		}
	}
}

func TestALongLineIsNotHeldInMemory(t *testing.T) {
	const size = 1 << 20
	var out bytes.Buffer
	if _, err := moved().Writer(&out).Write(make([]byte, size)); err != nil {
		t.Fatal(err)
	}
	if held := size - out.Len(); held > 2*minBatch {
		t.Errorf("%d bytes are held back", held)
	}
}

func TestCopyReportsErrorsOfBothSides(t *testing.T) {
	broken := errors.New("broken")
	if err := moved().Copy(io.Discard, iotest.ErrReader(broken)); !errors.Is(err, broken) {
		t.Errorf("a failed read returns %v", err)
	}
	r, w := io.Pipe()
	r.CloseWithError(broken)
	if err := moved().Copy(w, strings.NewReader("text")); !errors.Is(err, broken) {
		t.Errorf("a failed write returns %v", err)
	}
}
