package report

import (
	"bytes"
	"testing"
)

func FuzzAReportThatIsReadCanBeWrittenAndReadAgain(f *testing.F) {
	var seed bytes.Buffer
	if err := WriteJSON(&seed, document(passing("a", 0), failing(), flaky())); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := decode(data)
		if err != nil {
			return
		}
		var written bytes.Buffer
		if err := WriteJSON(&written, doc); err != nil {
			t.Fatal(err)
		}
		again, err := decode(written.Bytes())
		if err != nil || again.Verdict != doc.Verdict || len(again.Rows) != len(doc.Rows) {
			t.Errorf("got %+v, %v", again, err)
		}
	})
}
