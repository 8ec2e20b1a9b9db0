package values

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"math/big"
	"slices"
)

// Equal reports whether two values have the same type and content. All numbers count
// as one type: 1 equals 1.0, but not "1" or true.
func Equal(a, b any) bool {
	if order, ok := Compare(a, b); ok {
		return order == 0
	}
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	}
	return a == b
}

// Compare returns -1, 0 or 1 as a is less than, equal to or greater than b. It is exact,
// even where a float64 could not tell them apart. ok is false unless both are numbers
// other than NaN.
func Compare(a, b any) (order int, ok bool) {
	if a, ok := a.(int64); ok {
		if b, ok := b.(int64); ok {
			return cmp.Compare(a, b), true
		}
	}
	_, aIsWide := a.(json.Number)
	_, bIsWide := b.(json.Number)
	if aIsWide || bIsWide {
		return compareDecimals(a, b)
	}
	x, y := toBigFloat(a), toBigFloat(b)
	if x == nil || y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

// toBigFloat returns v without rounding, or nil if it is NaN or not a number.
func toBigFloat(v any) *big.Float {
	switch v := v.(type) {
	case int64:
		return new(big.Float).SetInt64(v)
	case uint64:
		return new(big.Float).SetUint64(v)
	case float64:
		if !math.IsNaN(v) {
			return big.NewFloat(v)
		}
	}
	return nil
}
