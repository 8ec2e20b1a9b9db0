package values

import (
	"math"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEqualIsTypedAndExact(t *testing.T) {
	for _, c := range []struct {
		a, b any
		want bool
	}{
		{int64(1), 1.0, true},
		{int64(1), "1", false},
		{int64(1), true, false},
		{nil, false, false},
		{int64(1<<53 + 1), float64(1 << 53), false},
		{uint64(math.MaxUint64), int64(-1), false},
		{math.NaN(), math.NaN(), false},
		{[]any{int64(1)}, []any{1.0}, true},
		{[]any{}, map[string]any{}, false},
		{map[string]any{"a": nil}, map[string]any{"b": nil}, false},
	} {
		if Equal(c.a, c.b) != c.want || Equal(c.b, c.a) != c.want {
			t.Errorf("Equal(%#v, %#v) is not %v", c.a, c.b, c.want)
		}
	}
}

func TestLongValuesAndDiffsAreCutShort(t *testing.T) {
	if got := Shorten("a" + strings.Repeat("é", 1000) + "z"); len(got) > 700 || !utf8.ValidString(got) || !strings.HasSuffix(got, "z (2002 bytes)") {
		t.Errorf("got %s", got)
	}
	if got := Mask(nil).Show(strings.Repeat("\x80", 1000)); !strings.HasSuffix(got, `\x80" (1000 bytes)`) {
		t.Errorf("got %s", got)
	}
	diff := Mask(nil).Diff("old", "new", strings.Repeat("a\n", 1000), strings.Repeat("b\n", 1000))
	if strings.Count(diff, "\n") != diffLines+1 || !strings.HasSuffix(diff, "more lines\n") {
		t.Errorf("got %s", diff)
	}
}
