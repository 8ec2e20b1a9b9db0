package keys

import (
	"testing"
)

func FuzzDurationsAndModesAreInRange(f *testing.F) {
	for _, seed := range []string{"1m30s", "0755", "1e-12", "NaN"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var d Duration
		if d.UnmarshalTOML(text) == nil && d < 0 {
			t.Errorf("the duration is %d", d)
		}
		var m Mode
		if m.UnmarshalTOML(text) == nil && m.Bits != m.Bits.Perm() {
			t.Errorf("the mode is %v", m.Bits)
		}
	})
}
