package drivers

import (
	"testing"
)

func FuzzALabelIsReadAsItWasWritten(f *testing.F) {
	f.Add(ownLabel().withRun("/a b/&c=%").String())
	f.Fuzz(func(t *testing.T, text string) {
		l, ours := parseLabel(text)
		again, stillOurs := parseLabel(l.String())
		if ours && (!stillOurs || again != l) {
			t.Errorf("%+v became %+v", l, again)
		}
	})
}
