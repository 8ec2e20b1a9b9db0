package values

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"strconv"
)

// Set holds values, and finds one that is Equal in constant time. The zero value is empty.
type Set struct {
	seed    maphash.Seed
	buckets map[uint64][]any
}

// Add adds v, and reports whether it is new.
func (s *Set) Add(v any) bool {
	if s.buckets == nil {
		s.seed, s.buckets = maphash.MakeSeed(), map[uint64][]any{}
	}
	if s.Has(v) {
		return false
	}
	key := s.hash(v)
	s.buckets[key] = append(s.buckets[key], v)
	return true
}

// Has reports whether the set has a value that is equal to v.
func (s *Set) Has(v any) bool {
	return s.buckets != nil && slices.ContainsFunc(s.buckets[s.hash(v)], func(member any) bool { return Equal(member, v) })
}

// hash returns the same number for equal values.
func (s *Set) hash(v any) (sum uint64) {
	switch v := v.(type) {
	case []any:
		for _, member := range v {
			sum = maphash.Comparable(s.seed, [2]uint64{sum, s.hash(member)})
		}
		return sum
	case map[string]any:
		for name, member := range v {
			sum += maphash.Comparable(s.seed, [2]uint64{maphash.String(s.seed, name), s.hash(member)})
		}
		return sum
	case float64:
		if -1<<63 <= v && v < 1<<64 && v == math.Trunc(v) {
			d, _ := parseDecimal(strconv.FormatFloat(v, 'f', 0, 64)) // All its digits, as the equal integer has them.
			return maphash.Comparable(s.seed, d)
		}
	case int64, uint64, json.Number:
	default:
		return maphash.String(s.seed, fmt.Sprint(v))
	}
	d, _ := toDecimal(v)
	return maphash.Comparable(s.seed, d)
}
