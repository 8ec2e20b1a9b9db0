package values

import (
	"encoding/json"
	"math/big"
	"strings"
	"testing"
)

func TestNumbersOfAnySizeAreOrdered(t *testing.T) {
	// The members of one group are equal.
	ascending := [][]any{
		{json.Number("-1e401")}, {json.Number("-1e400")}, {int64(-1 << 63), float64(-1 << 63)}, {int64(0), 0.0}, {json.Number("1e-400")}, {0.5},
		{int64(1 << 53), float64(1 << 53)}, {int64(1<<53 + 1)}, {uint64(1 << 63), float64(1 << 63)}, {uint64(1<<64 - 1)},
		{1e29, json.Number("100000000000000000000000000000")}, {json.Number("100000000000000000000000000001")},
		{json.Number("1e400"), json.Number("10.0E+399")},
	}
	var set Set
	for i, group := range ascending {
		for n, a := range group {
			if set.Add(a) != (n == 0) {
				t.Errorf("the set is wrong about %v", a)
			}
			for j, other := range ascending {
				for _, b := range other {
					if order, ok := Compare(a, b); !ok || order != max(-1, min(1, i-j)) {
						t.Errorf("%v against %v gives %d, %v", a, b, order, ok)
					}
				}
			}
		}
	}
	if Equal(json.Number("1e400"), "1e400") || set.Has("0") {
		t.Error("a number equals a text")
	}
}

func TestAnIntegerFromAWorkerIsAValue(t *testing.T) {
	if got, err := Normalize(new(big.Int).SetUint64(1<<64 - 1)); got != uint64(1<<64-1) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestADiffOfDeepValuesGrowsWithTheirSize(t *testing.T) {
	var a, b any = "old", "new"
	for range 4500 {
		a, b = []any{a}, []any{b}
	}
	if size := len(Indented(a)); size > 20_000 {
		t.Errorf("it takes %d bytes", size)
	}
	if diff := Mask(nil).DiffValues("a", "b", a, b); !strings.Contains(diff, "\n+ ") {
		t.Errorf("the diff is %.300s", diff)
	}
	shallow := map[string]any{"b": []any{int64(1), []any{}, "<"}, "a": map[string]any{}}
	if got, want := Indented(shallow), "{\n  \"a\": {},\n  \"b\": [\n    1,\n    [],\n    \"<\"\n  ]\n}\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzDecimalsAreOrderedAsFractionsAre(f *testing.F) {
	f.Add("-10.50e1", "0.001")
	f.Fuzz(func(t *testing.T, a, b string) {
		exact := func(text string) *big.Rat {
			_, power, _ := strings.Cut(strings.ToLower(text), "e")
			if !json.Valid([]byte(text)) || len(power) > 3 {
				t.Skip()
			}
			n, ok := new(big.Rat).SetString(text)
			if !ok {
				t.Skip()
			}
			return n
		}
		want := exact(a).Cmp(exact(b))
		if got, ok := Compare(json.Number(a), json.Number(b)); !ok || got != want {
			t.Errorf("got %d, %v; want %d", got, ok, want)
		}
	})
}
