package result

import (
	"testing"

	"github.com/journey/journey/internal/base/warning"
)

func TestOnlyWholeLinesMayBeExpectedBeforeJSON(t *testing.T) {
	for text, want := range map[string]int{"DEBUG x\n  {}": 0, "DEBUG x\nresult: {}": 1, "x\n" + `{"a":1,"a":2}`: 1} {
		got := 0
		r := &Result{Stdout: Text(text), ProseFirst: true}
		r.WarnOfJSON(warning.WithReceiver(t.Context(), func(warning.Warning) { got++ }))
		if got != want {
			t.Errorf("%q gives %d warnings, want %d", text, got, want)
		}
	}
}
