// Package values compares and formats the data in variables, JSON and expressions.
//
// A value is a string, bool, int64, uint64 (only above the largest int64), float64,
// json.Number (only for a number that none of those can hold), nil, []any or map[string]any.
// [Normalize] converts other Go data to that form, and the other
// functions expect it. [Mask] formats values for failure messages, with secrets hidden.
package values

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Normalize converts v to a value, whatever Go types hold its numbers, lists and tables.
// It returns an error for data that has no such form, such as a struct.
func Normalize(v any) (any, error) {
	if isNormal(v) {
		return v, nil
	}
	switch v := v.(type) {
	case []byte:
		return string(v), nil
	case time.Time:
		return v.Format(time.RFC3339Nano), nil
	case time.Duration:
		return v.String(), nil
	case *big.Int: // A uint64 arrives from a worker as this.
		if v.IsUint64() {
			return Normalize(v.Uint64())
		}
		return json.Number(v.String()), nil
	}
	r := reflect.ValueOf(v)
	switch {
	case r.CanInt():
		return r.Int(), nil
	case r.CanUint() && r.Uint() <= math.MaxInt64:
		return int64(r.Uint()), nil
	case r.CanUint():
		return r.Uint(), nil
	case r.CanFloat():
		return r.Float(), nil
	case r.Kind() == reflect.String:
		return r.String(), nil
	case r.Kind() == reflect.Slice || r.Kind() == reflect.Array:
		list := make([]any, r.Len())
		for i := range list {
			member, err := Normalize(r.Index(i).Interface())
			if err != nil {
				return nil, err
			}
			list[i] = member
		}
		return list, nil
	case r.Kind() == reflect.Map:
		table := make(map[string]any, r.Len())
		for entry := r.MapRange(); entry.Next(); {
			member, err := Normalize(entry.Value().Interface())
			if err != nil {
				return nil, err
			}
			table[fmt.Sprint(entry.Key())] = member
		}
		return table, nil
	}
	return nil, fmt.Errorf("a %T is not a value: name one of its members", v)
}

// isNormal reports whether v needs no conversion, so that Normalize need not copy it.
func isNormal(v any) bool {
	switch v := v.(type) {
	case nil, string, bool, int64, float64, json.Number:
		return true
	case uint64:
		return v > math.MaxInt64
	case []any:
		return !slices.ContainsFunc(v, func(member any) bool { return !isNormal(member) })
	case map[string]any:
		for _, member := range v {
			if !isNormal(member) {
				return false
			}
		}
		return true
	}
	return false
}

// Kind names the type of a value, for a message.
func Kind(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case string:
		return "text"
	case bool:
		return "a boolean"
	case int, int64, uint64, float64, json.Number:
		return "a number"
	case []any:
		return "a list"
	}
	return "an object"
}

// MissingError is the error for a member that the value In does not have.
type MissingError struct {
	Member string
	In     any
}

func (e *MissingError) Error() string {
	switch in := e.In.(type) {
	case map[string]any:
		if len(in) == 0 {
			return fmt.Sprintf("no member %q in an empty object", e.Member)
		}
		names := slices.Sorted(maps.Keys(in))
		if len(names) > 20 {
			names = append(names[:20], "…")
		}
		return fmt.Sprintf("no member %q among %s", e.Member, strings.Join(names, ", "))
	case []any:
		return fmt.Sprintf("no member %s in a list of %d", e.Member, len(in))
	}
	return fmt.Sprintf("no member %q in %s", e.Member, Kind(e.In))
}

// Member returns a member of an object by its name, or of a list by its index.
// A negative index counts from the end.
func Member(v any, name string) (any, error) {
	switch v := v.(type) {
	case map[string]any:
		if member, ok := v[name]; ok {
			return member, nil
		}
	case []any:
		i, err := strconv.Atoi(name)
		if i < 0 {
			i += len(v)
		}
		if err == nil && 0 <= i && i < len(v) {
			return v[i], nil
		}
	}
	return nil, &MissingError{Member: name, In: v}
}

// At returns the value at a dotted path such as items.-1.id. The empty path is v itself.
func At(v any, path string) (_ any, err error) {
	if path == "" {
		return v, nil
	}
	for name := range strings.SplitSeq(path, ".") {
		if v, err = Member(v, name); err != nil {
			return nil, err
		}
	}
	return v, nil
}
